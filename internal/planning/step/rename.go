package step

import (
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/warehouse/state"
)

// RenamePreview stands, in a preview, for the step of a node that is still under its former name.
func (e *Env) RenamePreview(node *model.Node, old state.Node, refusal error) plan.Section {
	o := outcomeOf(e.NewWork(node.Name))
	action, message := usualAction(node, e.Mode), "renamed from "+old.Name
	if e.FullRefresh || old.Fingerprint != node.Fingerprint && node.BeforeAuto(old.Fingerprint) == "" {
		action, message = plan.ActionResync, message+", and then resynced"
	}
	var raise plan.Statement
	if refusal != nil {
		raise = plan.Raise{Cause: Placed(refusal, node.Position)}
	}
	return plan.Section{Title: node.Name, Nodes: []string{node.Name}, Body: plan.Block{
		o.start(node),
		plan.When(o.Succeeded(), plan.LetText(o.Action, action), plan.LetText(o.Message, message),
			plan.LetBool(Changed(node.Name), true), plan.LetBool(Rebuilt(node.Table()), true),
			plan.Attempt{Label: node.Name, Body: plan.Block{raise}, Error: o.Message, OnFailure: plan.Block{
				plan.LetText(o.Status, plan.StatusFailed), plan.LetBool(blocks(node), true),
			}}),
		plan.Report{Node: node.Name, Outcome: o.OutcomeVars},
	}.Flatten()}
}

// viewsMayLag is true if a stored view may still read a former name or column, until its own step replaces it.
func (e *Env) viewsMayLag() bool {
	_, viewsFollow := e.Dialect.(dialect.Renamer)
	return !viewsFollow
}
