package step

import (
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/state"
)

// TestSection runs one of the project's tests. If it fails, the nodes that have it among their Parents are skipped.
func (e *Env) TestSection(test *model.Node) plan.Section {
	w := e.NewWork(test.Name)
	o := outcomeOf(w)
	call := plan.Test{Name: test.Name, Warning: o.Warning, Summary: w.Var("summary", sqltype.KindText)}
	if query := test.Test.Query; query != nil {
		call.Query = e.InputsOf(test).Query(*query)
	}
	v := newVerdict(w, test.Name, state.OfTest, string(state.OfTest))
	failed := o.hasStatus(plan.StatusFailed)
	return plan.Section{Title: test.Name, Nodes: []string{test.Name}, Body: plan.Block{
		o.start(test),
		plan.When(o.Succeeded(),
			plan.LetText(o.Action, plan.ActionTest), readVerdicts(w, v),
			plan.Attempt{Label: test.Name, Body: plan.Block{call}, Error: o.Message, OnFailure: plan.Block{
				plan.LetText(o.Status, plan.StatusFailed), plan.LetBool(plan.Failed, true), plan.LetBool(blocks(test), true),
			}},
			v.set(state.Passed, plan.Constant{}),
			plan.When(plan.Is(o.Warning), v.set(state.Warned, plan.Copy(call.Summary))),
			plan.When(failed, v.set(state.Failed, plan.Copy(call.Summary))),
			v.compare()),
		plan.Let{Var: o.FinishedAt, Value: plan.Clock{}},
		plan.Commit{Body: plan.Block{
			e.State.Add(e.State.Steps(), o.line(test.Name)), v.write(),
			plan.When(failed, e.notify(test.Name, o, state.EventFailure, o.Message)),
		}},
		plan.Report{Node: test.Name, Outcome: o.OutcomeVars},
	}.Flatten()}
}
