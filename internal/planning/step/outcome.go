package step

import (
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// Outcome is how a step ends. The staging sets Added, Changed and Removed, which
// start at 0. It may also set Message and Warning.
type Outcome struct {
	plan.OutcomeVars
	// Unapplied is true when Changed and Removed count rows that were left alone.
	Unapplied sqltext.Var
}

func outcomeOf(w *Work) Outcome {
	return Outcome{Unapplied: w.Flag("report_only"), OutcomeVars: plan.OutcomeVars{
		Status: w.Var("status", sqltype.KindText), Action: w.Var("action", sqltype.KindText),
		Way: w.Var("way", sqltype.KindText), WayReason: w.Var("way_reason", sqltype.KindText),
		Message: w.Var("message", sqltype.KindText), Warning: w.Var("warning", sqltype.KindText),
		Added: w.Var("added", sqltype.KindBigInt), Changed: w.Var("changed", sqltype.KindBigInt),
		Removed:   w.Var("removed", sqltype.KindBigInt),
		StartedAt: w.Var("started_at", sqltype.KindTimestamp), FinishedAt: w.Var("finished_at", sqltype.KindTimestamp),
	}}
}

// FoundChanges holds once the staging has counted any row.
func (o Outcome) FoundChanges() plan.Condition {
	return plan.Any{plan.Is(o.Added), plan.Is(o.Changed), plan.Is(o.Removed)}
}

// Succeeded holds while the step has started and has not failed, paused or been skipped.
func (o Outcome) Succeeded() plan.Condition { return o.hasStatus(plan.StatusOK) }

func (o Outcome) hasStatus(status plan.Status) plan.Condition {
	return plan.Equals{Var: o.Status, Text: string(status)}
}

func (o Outcome) clearCounts() plan.Block {
	return plan.Block{plan.LetInt(o.Added, 0), plan.LetInt(o.Changed, 0), plan.LetInt(o.Removed, 0)}
}

func (o Outcome) skip(message string) plan.Block {
	return plan.Block{plan.LetText(o.Status, plan.StatusSkipped), plan.LetText(o.Message, message)}
}

// start begins a node's turn, which ends at once if what it follows did not succeed.
func (o Outcome) start(node *model.Node) plan.Block {
	skip := func(when plan.Condition, message string) plan.Statement {
		return plan.When(when, o.skip(message), plan.LetBool(blocks(node), true))
	}
	start := plan.Block{
		plan.Let{Var: o.StartedAt, Value: plan.Clock{}},
		plan.LetText(o.Status, plan.StatusOK), plan.LetText(o.Action, plan.ActionNone), o.clearCounts(),
		skip(plan.All{plan.Is(plan.FailFast), plan.Is(plan.Failed)}, "an earlier node failed, under --fail-fast"),
	}
	for _, parent := range node.Parents {
		start = append(start, skip(plan.Is(blocks(parent)), "it follows "+parent.Name+", which did not succeed"))
	}
	return start
}

func (o Outcome) pause(node *model.Node, anomaly sqltext.Var) plan.Block {
	return plan.Block{
		plan.LetText(o.Status, plan.StatusPaused),
		plan.Compute(o.Message, sqltext.Expr("{1} || {2}", anomaly, sqltext.Text("; paused until xform resume "+node.Name))),
	}
}

// Blocks holds when a node has failed or paused in this run, or was skipped.
func Blocks(node *model.Node) plan.Condition { return plan.Is(blocks(node)) }

// blocks is true when a node's dependants must be skipped.
func blocks(node *model.Node) sqltext.Var {
	return sqltext.Var{Owner: node.Name, Name: "blocks", Kind: sqltype.KindBoolean}
}
