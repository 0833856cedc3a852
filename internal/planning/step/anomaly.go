package step

import (
	"strconv"

	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

const (
	// runsBeforeChecking is how many accepted runs must follow a first build or a resync.
	runsBeforeChecking = 3
	runsRemembered     = 10
)

// AnomalyCheck compares a step's change with the node's recent runs.
type AnomalyCheck struct {
	// Measured is the figure that is judged. If the staging leaves it NULL, it is
	// the rows added or the row count, by the node's update type.
	Measured sqltext.Var
	// found describes the anomaly, if there is one.
	found sqltext.Var
	// usual and unit are those of JudgeAgainst.
	usual sqltext.SQL
	unit  string

	env     *Env
	node    *model.Node
	outcome Outcome
	// These are the node's rows before the step, the run that last built it, and whether it was just resumed.
	rows, builtRun, waived sqltext.Var
}

func newAnomalyCheck(w *Work, node *model.Node, memory *Memory, outcome Outcome) AnomalyCheck {
	return AnomalyCheck{
		Measured: w.Var("measured", sqltype.KindBigInt), found: w.Var("anomaly", sqltype.KindText),
		env: w.Env, node: node, outcome: outcome,
		rows: memory.Rows, builtRun: memory.Keep("built_run_id"), waived: memory.recall("accept_next"),
	}
}

// countsNewRows reports whether the node is judged by the rows it adds rather than those it has.
func (a AnomalyCheck) countsNewRows() bool {
	return a.node.Update() == model.Incremental || a.node.Update() == model.InsertMissing
}

func (a AnomalyCheck) rowsAfter() sqltext.SQL {
	if a.env.Mode.Reconciles() {
		return sqltext.Expr("{1} + {2} - case when {4} then 0 else {3} end", a.rows, a.outcome.Added, a.outcome.Removed,
			a.outcome.Unapplied)
	}
	return sqltext.Expr("{1} + {2} - {3}", a.rows, a.outcome.Added, a.outcome.Removed)
}

func (a AnomalyCheck) measure() sqltext.SQL {
	usual := a.rowsAfter()
	if a.countsNewRows() {
		usual = a.outcome.Added.SQL()
	}
	return sqltext.Expr("coalesce({1}, {2})", a.Measured, usual)
}

// check compares the staged change with the node's recent runs.
func (a AnomalyCheck) check() plan.Statement {
	settings := a.node.Anomaly()
	if settings == nil || a.node.Subject != nil || a.env.Mode != Run || a.node.Update() == model.SyncOnce {
		return nil
	}
	var looks plan.Block
	if a.unit != "" {
		looks = append(looks, a.look(a.measure(), a.usual, " "+a.unit))
	} else if !a.countsNewRows() {
		looks = append(looks, a.look(a.measure(), a.medianOf(a.acceptedRuns(runsRemembered)), " rows"))
	}
	switch {
	case a.countsNewRows():
		looks = append(looks, a.look(a.measure(), a.rowsAtRecentRate("measured"), " new rows"))
	case a.node.Update() == model.Auto && (a.node.Kind == model.KindActivity || a.node.Transformation.Time != ""):
		looks = append(looks,
			plan.Unless(plan.Is(a.found), a.look(a.outcome.Added.SQL(), a.rowsAtRecentRate("added"), " new rows")))
	}
	ordinary := plan.Equals{Var: a.outcome.Action, Text: string(usualAction(a.node, a.env.Mode))}
	return plan.When(plan.All{ordinary, plan.Not{Condition: plan.Is(a.waived)}}, looks, a.react())
}

func (a AnomalyCheck) look(actual, expected sqltext.SQL, figure string) plan.Statement {
	settings := a.node.Anomaly()
	threshold := sqltype.TextValue(strconv.FormatFloat(settings.Threshold, 'f', -1, 64))
	return plan.Set{Why: "Look for an anomaly.", Vars: []sqltext.Var{a.found}, Query: sqltext.New(`
			select 'anomaly: ' || cast(actual as varchar) || {figure}
				|| ' where about ' || cast(cast(round(expected) as bigint) as varchar) || ' were expected'
			from (
				select {actual} as actual, expected
				from (
					{expected}
				) as recent
			) as figures
			where abs(actual - expected) > {threshold} * expected and abs(actual - expected) > {min_rows}`, sqltext.Holes{
		"figure": sqltext.Text(figure), "actual": actual, "expected": expected,
		"threshold": dialect.Literal(a.env.Dialect, threshold, sqltype.Double), "min_rows": sqltext.Int(settings.MinRows),
	})}
}

func (a AnomalyCheck) react() plan.Statement {
	if a.node.Anomaly().Action == model.AnomalyPause {
		return plan.When(plan.Is(a.found), a.outcome.pause(a.node, a.found))
	}
	return plan.When(plan.Is(a.found), plan.Let{Var: a.outcome.Warning, Value: plan.Copy(a.found)})
}

// Judge is the check of a kind that has its own measure. Find sets a variable to the anomaly's description, or NULL.
func (a AnomalyCheck) Judge(find func(found sqltext.Var) plan.Statement) plan.Statement {
	if a.node.Anomaly() == nil || a.env.Mode != Run {
		return nil
	}
	return plan.Unless(plan.Is(a.waived), find(a.found), a.react())
}

// acceptedRuns selects the node's latest accepted runs, back to its last build, which is not ordinary.
func (a AnomalyCheck) acceptedRuns(limit int) sqltext.SQL {
	return sqltext.New(`
		select run_id, clock, measured, added, action = {usual} as ordinary
		from {steps}
		where node = {node} and run_id >= {built} and status = {ok} and (action = {usual} or run_id = {built})
		order by run_id desc
		limit {limit}`, sqltext.Holes{
		"steps": a.env.State.Steps(), "node": sqltext.Text(a.node.Name), "built": a.builtRun, "limit": sqltext.Int(limit),
		"ok": sqltext.Text(string(plan.StatusOK)), "usual": sqltext.Text(string(usualAction(a.node, a.env.Mode))),
	})
}

// rowsAtRecentRate reads one run more than it counts, for the time at which the first of them began.
func (a AnomalyCheck) rowsAtRecentRate(column string) sqltext.SQL {
	micros := func(from, to sqltext.Fragment) sqltext.SQL {
		return dialect.Cast(a.env.Dialect, a.env.Dialect.Microseconds(from, to), sqltype.Double)
	}
	latest := sqltext.Const("max(clock)")
	return sqltext.New(`
		select sum(measured) * {since_last} / {covered} as expected
		from (
			select {column} as measured, clock, lag(clock) over (order by run_id) as previous
			from (
				{runs}
			) as accepted
		) as spans
		where previous is not null
		having count(*) >= {enough} and max(clock) > min(previous) and max(clock) <= {now}`, sqltext.Holes{
		"column": sqltext.Spelling(column), "since_last": micros(latest, plan.Now),
		"covered": micros(sqltext.Const("min(previous)"), latest),
		"runs":    a.acceptedRuns(runsRemembered + 1), "enough": sqltext.Int(runsBeforeChecking), "now": plan.Now,
	})
}

// JudgeAgainst has Measured compared with earlier figures that the step selects itself, the latest
// first, in place of those of the node's runs. It returns the SELECT of what is then `expected`.
func (a *AnomalyCheck) JudgeAgainst(unit string, figures sqltext.SQL) sqltext.SQL {
	a.unit, a.usual = unit, a.medianOf(sqltext.Expr("{1}\nlimit {2}", figures, sqltext.Int(runsRemembered)))
	return a.usual
}

func (a AnomalyCheck) medianOf(runs sqltext.SQL) sqltext.SQL {
	return sqltext.New(`
		select avg({measured}) as expected
		from (
			select measured, row_number() over (order by measured) as place, count(*) over () as runs
			from (
				{runs}
			) as accepted
			where ordinary
		) as ranked
		where runs >= {enough} and 2 * place between runs and runs + 2`, sqltext.Holes{
		"measured": dialect.Cast(a.env.Dialect, sqltext.Const("measured"), sqltype.Double),
		"runs":     runs, "enough": sqltext.Int(runsBeforeChecking),
	})
}

// Waive returns a statement after which the step is accepted, whatever its figure.
func (a AnomalyCheck) Waive() plan.Statement {
	if a.node.Anomaly() == nil {
		return nil
	}
	return plan.LetBool(a.waived, true)
}
