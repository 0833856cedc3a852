package update

import (
	"github.com/xform/xform/internal/planning/step"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
)

// noteChangesBehindWindow tells of an incremental node whose own inputs have changed where it no longer looks.
func (u *staging) noteChangesBehindWindow() plan.Statement {
	origins := u.Origins(u.Node)
	if u.Settings.Update != model.Incremental || len(origins.Tables) == 0 || u.Mode != step.Run || u.Warehouse.Offline() {
		return nil
	}
	news, isBehind := u.Follow(origins), u.Flag("changed_behind_window")
	look := u.compareBehindWindow(isBehind)
	if fromLogs, possible := u.searchLogs(news, isBehind); possible {
		look = plan.If{Condition: plan.All{news.IsKnown, plan.Not{Condition: plan.Is(news.Unlogged)}}, Then: fromLogs,
			Else: plan.Block{look}}
	}
	return plan.Routine("add a note if one of xform's own tables has changed behind the window",
		plan.When(plan.Is(u.readFrom), news.Read(),
			plan.When(news.Any(), plan.LetBool(u.Memory.Dirty, true), look,
				plan.When(plan.Is(isBehind), plan.LetText(u.Message,
					"an input has changed behind its window, where incremental does not look: update: auto would follow that")))))
}

// searchLogs is possible where the node's time is an expression of each input's row. A row that
// has only moved into the window is in the logs with both times, and is followed as usual.
func (u *staging) searchLogs(news step.News, isBehind sqltext.Var) (block plan.Block, possible bool) {
	if u.Origins(u.Node).Outside != "" {
		return nil, false
	}
	p := prove(u.Step, u.Spec)
	if len(p.columns) == 0 || p.columns[0].stored.Name != u.Time || len(p.columns[0].Inputs) < len(news.Tables) {
		return nil, false
	}
	for _, table := range news.Tables {
		block = append(block, plan.When(plan.All{plan.Is(news.Of(table.Name)), plan.Not{Condition: plan.Is(isBehind)}},
			plan.Set{Vars: []sqltext.Var{isBehind}, Query: sqltext.Expr(
				"select true from (\n  {1}\n) as touched where value < {2} limit 1",
				p.touches(u.Step, p.columns[0], table.Name, news.Unseen(table.Name)), u.readFrom)}))
	}
	return plan.Block{block, plan.When(plan.Is(isBehind), u.compareBehindWindow(isBehind))}, true
}

// compareBehindWindow reads the whole query, for a row there that the run will leave otherwise than stored.
func (u *staging) compareBehindWindow(isBehind sqltext.Var) plan.Statement {
	read := u.read(u.present(sqltext.And(sqltext.Expr("{1} < {2}", u.ReadTime, u.readFrom), u.isAfterFloor(u.ReadTime))))
	holes := sqltext.Holes{
		"figure": figure(u.Dialect, u.columns), "fresh": u.finish(sqltext.Expr("(\n  {1}\n) as staged", read)), "old": u.Stored,
		"is_behind": sqltext.And(sqltext.Expr("{1} < {2}", old(u.Time), u.readFrom), u.isAfterFloor(old(u.Time))),
		"window":    u.finish(sqltext.Expr("(\n  {1}\n) as staged", u.read(u.present(u.inWindow())))),
		"same_key":  u.sameKey(anyRows, u.key),
	}
	return plan.Set{Why: "Compare the rows behind the window.", Vars: []sqltext.Var{isBehind}, Query: sqltext.New(`
		select (
			select {figure} from (
				{fresh}
			) as fresh
		) <> (
			select {figure} from (
				{old}
			) as _xf_old
			where {is_behind} and not exists (
				select 1 from (
					{window}
				) as fresh
				where {same_key}
			)
		)`, holes)}
}
