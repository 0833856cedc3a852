package update

import (
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

var (
	op       = sqltext.Const(plan.OpColumn)
	opAdd    = sqltext.Text(plan.OpAdd)
	opChange = sqltext.Text(plan.OpChange)
	opRemove = sqltext.Text(plan.OpRemove)
)

// compare finds and counts the change set. In its SQL, "fresh" are the staged rows and "old" the stored ones.
func (u *staging) compare() plan.Block {
	find := plan.Block{u.Fill(u.delta, "Find how they differ from the stored rows.", u.windowComparison().delta()), u.count()}
	if len(u.key) == 0 || u.Time == "" {
		return find
	}
	likelyDiffers := plan.Any{u.glancesFirst(), plan.Is(u.latest())}
	return plan.Block{
		plan.Routine("stop here if the staged rows equal the stored window",
			plan.When(plan.All{plan.Is(u.readFrom), plan.Not{Condition: likelyDiffers}}, u.glance(u.finished()))),
		plan.When(plan.Is(u.differs()),
			plan.Quiet(plan.Let{Var: u.compareFrom(), Value: plan.Copy(u.readFrom)}), find,
			plan.Routine("if a key that seems new is stored with an earlier time, compare again from then on", u.lookBehind(find)),
			plan.Routine("look in the whole query for keys that seem to have left or entered the window, and compare again",
				u.recheck()),
			u.explainFindings()),
	}
}

// recount corrects the recorded number of rows, which is wrong once someone else has written to the table.
func (u *staging) recount() plan.Statement {
	var when plan.Condition = plan.Is(plan.FullRefresh)
	if u.Mode.Reconciles() {
		when = u.FoundChanges()
	}
	return plan.Routine("count the stored rows again", plan.When(when, plan.Set{
		Vars: []sqltext.Var{u.Memory.Rows}, Query: sqltext.Expr("select count(*) from (\n  {1}\n) as old", u.Stored),
	}))
}

func fresh(name string) sqltext.SQL { return sqltext.Column("fresh", name) }

// old has a reserved alias, since on Trino a subquery's own column would hide an outer table of its name.
func old(name string) sqltext.SQL { return sqltext.Column("_xf_old", name) }

func (u *staging) compareFrom() sqltext.Var { return u.Var("compare_from", sqltype.KindTimestamp) }

// lookBehind searches the whole table by key alone, so that the comparison need read whole rows only from
// the oldest match on.
func (u *staging) lookBehind(compare plan.Block) plan.Block {
	oldest := u.Var("oldest_match", sqltype.KindTimestamp)
	search := plan.Set{
		Why: "See whether any of their keys is stored with an earlier time.", Vars: []sqltext.Var{oldest},
		Query: sqltext.New(`
			select {earliest}
			from (
				{old}
			) as _xf_old
			where {time} < {from} and {is_added}`, sqltext.Holes{
			"earliest": dialect.Cast(u.Dialect, sqltext.Expr("min({1})", old(u.Time)), sqltype.Timestamp),
			"time":     old(u.Time), "from": u.readFrom, "old": u.Stored, "is_added": u.hasAddedKey(),
		}),
	}
	return plan.Block{
		plan.Let{Var: u.mayHideKeys(), Value: plan.Is(u.Added)}, u.newKeys.clearOfHiding(u.usable()),
		plan.When(plan.All{plan.Is(u.readFrom), plan.Is(u.mayHideKeys())}, search,
			plan.When(plan.Is(oldest), plan.Let{Var: u.compareFrom(), Value: plan.Copy(oldest)}, compare)),
	}
}

// windowComparison compares the staged rows with the stored ones that the window covers.
func (u *staging) windowComparison() comparison {
	c := comparison{
		dialect: u.Dialect, columns: u.columns, key: u.key, sameKey: u.sameKey(validRows, u.key),
		fresh: u.finished(), old: u.Stored, replaces: u.replaces.SQL(), mayGo: u.mayGo(),
	}
	switch {
	case len(u.key) == 0:
		c.compared, c.mayGo = u.covered(), u.removes.SQL()
	case u.Time != "":
		c.time = u.Time
		c.compared = sqltext.Expr("{1} is null or {2} >= {1}", u.compareFrom(), sqltext.Ident(u.Time))
	}
	return c
}

// replaced selects, from some stored rows, those that a change set removes or replaces.
func (u *staging) replaced(stored, delta sqltext.SQL) sqltext.SQL {
	if len(u.key) == 0 {
		return sqltext.Expr("select * from ({1}) as delta where {2} = {3}", delta, op, opRemove)
	}
	return sqltext.New(`
		select * from (
			{stored}
		) as _xf_old
		where exists (select 1 from ({delta}) as fresh where {op} <> {add} and {same_key})`,
		sqltext.Holes{"stored": stored, "delta": delta, "op": op, "add": opAdd, "same_key": u.sameKey(changedRows, u.key)})
}

func (u *staging) count() plan.Statement {
	counted := func(condition sqltext.SQL) sqltext.SQL {
		return sqltext.Expr("count(case when {1} then 1 end)", condition)
	}
	set := plan.Set{Vars: []sqltext.Var{u.Added, u.Changed, u.Removed}}
	var figures []sqltext.SQL
	for _, value := range []sqltext.SQL{opAdd, opChange, opRemove} {
		figures = append(figures, counted(sqltext.Expr("{1} = {2}", op, value)))
	}
	if len(u.key) > 0 && u.Time != "" && u.Settings.Update != model.Auto {
		set.Vars, figures = append(set.Vars, u.suspects()), append(figures, counted(u.isSuspect()))
	}
	figures = u.noteWholeKeys(changedRows, &set, figures)
	set.Query = sqltext.Expr("select {1}\nfrom {2}", sqltext.Join(",\n  ", figures), u.delta)
	return plan.Routine("count the rows to add, change and remove", set)
}

func (u *staging) explainFindings() plan.Statement {
	if !u.Mode.Reconciles() {
		return nil
	}
	return plan.When(plan.All{plan.Is(u.Unapplied), plan.Any{plan.Is(u.Changed), plan.Is(u.Removed)}},
		plan.Compute(u.Message, sqltext.Expr(
			"cast({1} as varchar) || ' changed and ' || cast({2} as varchar) || ' gone at the source, left as they are: "+
				"--repair follows them'",
			u.Changed, u.Removed)))
}
