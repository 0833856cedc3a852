package step

import (
	"fmt"
	"time"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/state"
)

// anyIsStale fails the run only at its end, so that --fail-fast does not stop the dependants.
var anyIsStale = sqltext.Var{Name: "any_is_stale", Kind: sqltype.KindBoolean}

// requireAge refuses freshness where the node has only a cursor that counts.
func (s *Step) requireAge(c checked) error {
	t := s.Node.Transformation
	if s.Node.Freshness == nil || t == nil || t.Cursor == nil || timeColumn(s.Node) != "" {
		return nil
	}
	if cursor, _ := c.Columns.Find(t.Cursor.Column); cursor.Type.IsNumber() {
		return &diag.Diagnostic{
			Position: s.Node.Freshness.Position, Message: "the cursor of " + s.Node.Name + " is a number, which tells no age",
			Hint: "add time: with the column that says when a row happened",
		}
	}
	return nil
}

func timeColumn(node *model.Node) string {
	switch {
	case node.Kind == model.KindActivity, node.Kind == model.KindEvent:
		return "ts"
	case node.Kind == model.KindSubject:
		return "valid_from"
	case node.Transformation != nil:
		return node.Transformation.Time
	}
	return ""
}

// latest selects the time from which the node's age counts. A row of the future shows nothing about the present.
func (s *Step) latest() sqltext.SQL {
	node := s.Node
	if node.Source != nil {
		return sqltext.Expr("select max(snapshot_time) from (\n  {1}\n) as loads where included",
			s.State.Ledger().Loads(node.Name))
	}
	var ways []sqltext.SQL
	if t := node.Transformation; t != nil && t.Cursor != nil {
		ways = append(ways,
			sqltext.Expr("(select cursor_time from {1} where node = {2})", s.State.Nodes(), sqltext.Text(node.Name)))
	}
	if name := timeColumn(node); name != "" {
		c, _ := s.checkedOf(node)
		c.features = nil
		column, _ := c.Column(name, node.Position)
		value, t := sqltext.Ident(column.Name), column.Type
		if !t.IsTime() {
			value, t = s.Dialect.Convert(value, t, sqltype.Timestamp), sqltype.Timestamp
		}
		ways = append(ways, sqltext.Expr("(select {1} from ({2}) as stored where {3} <= {4})",
			s.Dialect.Convert(sqltext.Expr("max({1})", value), t, sqltype.Timestamp), c.stored(), value, plan.Now))
	}
	return sqltext.Expr("select coalesce({1}, null)", sqltext.Join(", ", ways))
}

// judgeFreshness follows the step, however that ended: a node is most likely stale when it cannot run.
func (s *Step) judgeFreshness() plan.Statement {
	limits := s.Node.Freshness
	if limits == nil || s.Mode != Run {
		return nil
	}
	label := s.Node.Name + "." + string(state.OfFreshness)
	w := s.NewWork(label)
	v, o := newVerdict(w, s.Node.Name, state.OfFreshness, string(state.OfFreshness)), outcomeOf(w)
	isOld, isStale, age := w.Flag("is_old"), w.Flag("is_stale"), w.Var("age", sqltype.KindText)
	isPast := func(limit time.Duration) sqltext.SQL {
		if limit == 0 {
			return sqltext.Bool(false)
		}
		return sqltext.Expr("coalesce({1} > {2}, true)", s.Dialect.Microseconds(sqltext.Const("latest"), plan.Now),
			sqltext.Int(limit.Microseconds()))
	}
	measure := plan.Set{Why: "See how old the newest data is.", Vars: []sqltext.Var{isOld, isStale, age}, Query: sqltext.New(`
		select {is_old}, {is_stale}, coalesce('its newest data is from ' || {text}, 'it has no data')
		from (
			{latest}
		) as newest (latest)`, sqltext.Holes{
		"is_old": isPast(limits.WarnAfter), "is_stale": isPast(limits.ErrorAfter), "latest": s.latest(),
		"text": sqltext.Expr("substr({1}, 1, 19)", s.Dialect.Convert(sqltext.Const("latest"), sqltype.Timestamp, sqltype.Text)),
	})}
	past := func(status state.VerdictStatus, key string, limit time.Duration) plan.Block {
		return plan.Block{
			plan.Compute(o.Message, sqltext.Expr("{1} || {2}", age, sqltext.Text(", and "+key+" is "+spellDuration(limit)))),
			v.set(status, plan.Copy(o.Message)),
		}
	}
	// A node that has never been built has nothing to measure.
	unmeasured := plan.When(s.Succeeded(), w.reportFailure(label, state.EventFailure, anyIsStale))
	return plan.When(plan.Is(s.Status),
		plan.Attempt{Label: s.Node.Name, Error: o.Message, OnFailure: plan.Block{unmeasured}, Body: plan.Block{
			readVerdicts(w, v), measure, v.set(state.Passed, plan.Constant{}),
		}},
		plan.Routine("warn, or fail the run, if that is too old",
			plan.If{Condition: plan.Is(isStale), Then: past(state.Failed, "error_after", limits.ErrorAfter), Else: plan.Block{
				plan.When(plan.Is(isOld), past(state.Warned, "warn_after", limits.WarnAfter), plan.Check{
					Position: limits.Position, Message: s.Node.Name + " is not fresh:", Warn: true,
					Query: sqltext.Expr("select {1}", o.Message),
				}),
			}},
			plan.When(plan.Is(isStale), plan.Compute(o.Message, sqltext.Expr("'stale: ' || {1}", o.Message)), plan.If{
				Condition: v.was(state.Failed),
				Then:      w.reportFailure(s.Node.Name, "", anyIsStale),
				Else:      w.reportFailure(s.Node.Name, state.EventStale, anyIsStale),
			}),
			v.compare(), plan.Commit{Body: plan.Block{v.write()}}))
}

func spellDuration(d time.Duration) string {
	for _, unit := range []struct {
		length time.Duration
		name   string
	}{{24 * time.Hour, "d"}, {time.Hour, "h"}, {time.Minute, "m"}} {
		if d%unit.length == 0 {
			return fmt.Sprint(int64(d/unit.length), unit.name)
		}
	}
	return d.String()
}
