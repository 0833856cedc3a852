package step

import (
	"errors"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
)

// Step is one node's part of a plan.
type Step struct {
	*Work
	Outcome
	Node     *model.Node
	Decision *Decision
	Memory   *Memory
	Inputs   Inputs
	Outputs  *Outputs
	Anomaly  AnomalyCheck
	// Only, if set, is a further condition for the step to run at all.
	Only plan.Condition
	// Answer, if set, is the generated SELECT of the node's whole result, for the reader of the plan.
	Answer sqltext.SQL
	// Also, if set, is a condition under which it runs although it is not selected.
	Also plan.Condition
	// IsUnheard leaves the step out of the outcomes and the history, unless it fails.
	IsUnheard bool
	// HasNothingNew tells a preview that the step will change no row, unless it rebuilds or repairs.
	HasNothingNew bool
	// Fresh is set by the planner of a node whose rows follow a query.
	Fresh func() Fresh

	commits commitNumbers
	// followed and basis are set by Follow, and shortcut by Shortcut.
	followed []string
	basis    string
	shortcut *Shortcut
	// before and after are transactions of their own, around the step's.
	before, after plan.Block
	history       history
	checks        checks
	previews      plan.Block
	handOver      plan.Block
	failure       *diag.Diagnostic
}

// NewStep starts a node's step. Steps are started in run order.
func (e *Env) NewStep(node *model.Node) *Step {
	w := e.NewWork(node.Name)
	outcome, memory := outcomeOf(w), newMemory(w, node)
	decision, anomaly := newDecision(w, node, memory, outcome), newAnomalyCheck(w, node, memory, outcome)
	e.steps[node] = &Step{
		Work: w, Outcome: outcome, Node: node, Decision: decision, Memory: memory, Anomaly: anomaly,
		Inputs: Inputs{env: e, node: node}, commits: recallCommits(memory),
		Outputs: &Outputs{work: w, node: node, decision: decision},
		history: history{work: w, node: node, outcome: outcome, anomaly: anomaly, dirty: memory.Dirty},
	}
	e.steps[node].followDeferral()
	return e.steps[node]
}

// Explain adds statements that run in a preview in place of the staging, to set Message.
func (s *Step) Explain(statements ...plan.Statement) { s.previews = append(s.previews, statements...) }

// HandOver adds statements that give an accepted step's changes to its pass.
func (s *Step) HandOver(statements ...plan.Statement) { s.handOver = append(s.handOver, statements...) }

// Fail makes the step fail, if it runs, in place of whatever was planned for it.
func (s *Step) Fail(cause error) {
	s.failure = Placed(cause, s.Node.Position)
	s.Memory.columns = nil
	s.forgetStatements()
}

// Failure returns what was passed to Fail, or nil.
func (s *Step) Failure() *diag.Diagnostic { return s.failure }

// Mistake returns an error that points at the node's definition. The hint may be empty.
func (s *Step) Mistake(message, hint string) error { return mistake(s.Node, message, hint) }

func mistake(node *model.Node, message, hint string) *diag.Diagnostic {
	return &diag.Diagnostic{Position: node.Position, Message: message, Hint: hint}
}

// Placed returns an error as a diagnostic, at a position unless it has its own.
func Placed(cause error, at diag.Position) *diag.Diagnostic {
	found, isDiagnostic := errors.AsType[*diag.Diagnostic](cause)
	if !isDiagnostic {
		found = &diag.Diagnostic{Message: cause.Error()}
	}
	if found.Position.File == "" {
		placed := *found
		placed.Position = at
		return &placed
	}
	return found
}
