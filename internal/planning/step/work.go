package step

import (
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// Work collects the statements of one step, or of a pass that several share.
// A plan.Block may stand wherever a statement can.
type Work struct {
	*Env
	Changes *Changes
	owner   string
	stage   plan.Block
	writes  plan.Block
	// lastWrites follow all others.
	lastWrites plan.Block
	workTables []sqltext.Table
}

// NewWork starts work that is no node's own. No two may share a owner, nor have a node's name.
func (e *Env) NewWork(owner string) *Work {
	w := &Work{Env: e, owner: owner}
	w.Changes = newChanges(w)
	return w
}

// Var names a variable of this work.
func (w *Work) Var(name string, kind sqltype.Kind) sqltext.Var {
	return sqltext.Var{Owner: w.owner, Name: name, Kind: kind}
}

// Flag names a boolean variable of this work.
func (w *Work) Flag(name string) sqltext.Var { return w.Var(name, sqltype.KindBoolean) }

// WorkTable names a work table, which is dropped when the work ends.
func (w *Work) WorkTable(name string) sqltext.Table {
	table := w.Dialect.WorkTable(w.State.Schema, "_xf_"+w.owner+"__"+name)
	w.workTables = append(w.workTables, table)
	return table
}

// Fill returns the statements that make a work table hold a query's rows.
func (w *Work) Fill(table sqltext.Table, why string, query sqltext.SQL) plan.Block {
	return plan.Block{
		plan.Quiet(plan.LetBool(w.made(table), true)),
		plan.Define(why, table, query, w.Dialect.CreateWorkTable(table, query)),
	}
}

// Stage adds statements that write only variables and work tables.
func (w *Work) Stage(statements ...plan.Statement) { w.stage = append(w.stage, statements...) }

// Write adds durable writes, under the rules of plan.Commit. They are reached
// on every run, so each should stand under the condition that calls for it.
func (w *Work) Write(statements ...plan.Statement) { w.writes = append(w.writes, statements...) }

// WriteLast adds writes that follow all others.
func (w *Work) WriteLast(statements ...plan.Statement) {
	w.lastWrites = append(w.lastWrites, statements...)
}

// Reported returns work that is no node's own as one transaction, of which the
// user hears only if it fails.
func (w *Work) Reported(label string) plan.Block {
	outcome := outcomeOf(w)
	return w.attempt(label, outcome.Message, plan.Block{
		plan.LetText(outcome.Status, plan.StatusFailed), plan.LetText(outcome.Action, plan.ActionUpdate),
		plan.LetBool(plan.Failed, true), plan.Report{Node: label, Outcome: outcome.OutcomeVars},
	})
}

func (w *Work) attempt(label string, failure sqltext.Var, onFailure plan.Block) plan.Block {
	return plan.Block{
		plan.Attempt{
			Label: label, Body: plan.Block{w.stage, plan.Commit{Body: plan.Block{w.writes, w.lastWrites}}}, Error: failure,
			OnFailure: onFailure,
		},
		w.cleanUp(),
	}
}

func (w *Work) made(table sqltext.Table) sqltext.Var {
	return w.Var("made"+table.Name, sqltype.KindBoolean)
}

func (w *Work) cleanUp() plan.Block {
	var drops plan.Block
	for _, table := range w.workTables {
		drops = append(drops,
			plan.When(plan.Is(w.made(table)), plan.Execs("", w.Dialect.DropWorkTables([]sqltext.Table{table}))))
	}
	return plan.Block{plan.Quiet(drops)}
}

// Adopt returns statements after which the work drops, at its end, work tables that another package fills.
func (w *Work) Adopt(tables ...sqltext.Table) plan.Block {
	var marks plan.Block
	for _, table := range tables {
		w.workTables = append(w.workTables, table)
		marks = append(marks, plan.LetBool(w.made(table), true))
	}
	return marks
}
