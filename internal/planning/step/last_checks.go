package step

import (
	"slices"

	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/warehouse/state"
)

// LastChecks returns the checks that had to wait for the run's end, and lets stale nodes fail the run.
func (e *Env) LastChecks() (block plan.Block) {
	if !e.Mode.Writes() {
		return nil
	}
	hasFreshness := false
	for _, node := range e.Project.Nodes {
		hasFreshness = hasFreshness || node.Freshness != nil
		for _, rule := range node.Checks {
			if rule.AtEnd {
				block = append(block, e.lastCheck(node, rule))
			}
		}
	}
	if hasFreshness {
		block = append(block, plan.Quiet(plan.When(plan.Is(anyIsStale), plan.LetBool(plan.Failed, true))))
	}
	return block
}

// lastCheck checks all the node's rows, if the run may have changed them or what they refer to.
func (e *Env) lastCheck(node *model.Node, rule *model.Check) plan.Statement {
	var ran, changed, blocked plan.Any
	for _, part := range append([]*model.Node{node}, rule.Parent.Owners...) {
		if s := e.steps[part]; s != nil {
			ran, changed = append(ran, s.Succeeded()), append(changed, plan.Is(Changed(part.Name)))
			blocked = append(blocked, Blocks(part))
		}
	}
	query, err := e.CheckQuery(node, rule)
	if _, isKnown := e.checkedOf(node); len(ran) == 0 || !isKnown {
		return nil
	}
	label := node.Name + "." + rule.Name
	w := e.NewWork(label)
	v, signature := newVerdict(w, node.Name, state.OfCheck, rule.Name), signatureOf(rule)
	found := newFinding(v, "_all")
	look, status := found.from("Check "+rule.Name+" on the stored rows.", query), state.Failed
	if err != nil {
		look = plan.Raise{Cause: Placed(err, rule.Position)}
	}
	if rule.Severity == model.SeverityWarn {
		status = state.Warned
	}
	isNew := plan.Not{Condition: plan.Equals{Var: v.stored.signature, Text: signature}}
	var isDue plan.Condition = append(changed, isNew, v.was(state.Failed))
	if !e.staysTrue(rule) || node.IsView() {
		isDue = plan.All{}
	}
	o := outcomeOf(w)
	judge := plan.Attempt{
		Label: label, Error: o.Message, OnFailure: w.reportFailure(label, state.EventFailure, plan.Failed),
		Body: plan.Block{
			look, v.set(state.Passed, plan.Constant{}), plan.Quiet(plan.LetText(v.found.signature, signature)),
			plan.When(plan.Is(found.summary), v.set(status, plan.Copy(found.summary)), plan.Check{
				Position: rule.Position, Message: "in the stored rows of " + node.Name + ":",
				Warn:  rule.Severity == model.SeverityWarn,
				Query: sqltext.Expr("select {1} || {2}", found.summary, found.lines),
			}),
		},
	}
	// While a part of it cannot run, the check waits, and is due again.
	wait := plan.Quiet(plan.Let{Var: v.found.status, Value: plan.Copy(v.stored.status)},
		plan.Let{Var: v.found.message, Value: plan.Copy(v.stored.message)})
	return plan.When(ran, readVerdicts(w, v),
		plan.When(isDue, plan.If{Condition: blocked, Then: plan.Block{wait}, Else: plan.Block{judge}}),
		v.compare(isNew, blocked), plan.Commit{Body: plan.Block{v.write()}})
}

// reportFailure tells of work beside a node's step that has failed, with the error in its outcome's message.
// The event, if there is one, is about a node or the work itself.
func (w *Work) reportFailure(about string, event state.Event, failed sqltext.Var) plan.Block {
	o := outcomeOf(w)
	label := w.owner
	writes := plan.Block{w.State.Add(w.State.Steps(), o.line(label))}
	if event != "" {
		writes = append(writes, w.notify(about, o, event, o.Message))
	}
	return plan.Block{plan.Quiet(
		plan.LetText(o.Status, plan.StatusFailed), plan.LetText(o.Action, plan.ActionCheck), plan.LetBool(failed, true),
		plan.Let{Var: o.StartedAt, Value: plan.Clock{}}, plan.Let{Var: o.FinishedAt, Value: plan.Copy(o.StartedAt)},
		o.clearCounts(), plan.Commit{Body: writes}, plan.Report{Node: label, Outcome: o.OutcomeVars})}
}

// ForgetVerdicts returns the writes that remove the verdicts on what the project no longer has.
// A check that comes back must not pass for one that the rows written meanwhile have met.
func (e *Env) ForgetVerdicts() (writes plan.Block, err error) {
	if e.Mode != Run || !e.Warehouse.Snapshot.Exists {
		return nil, nil
	}
	rows, err := e.Warehouse.Query(sqltext.Expr("select node, kind, name from {1} as v order by 1, 2, 3",
		e.State.From(e.State.Verdicts())))
	for _, row := range rows {
		node, _ := e.NodeBehind(row[0].Text)
		if node == nil || node.Name != row[0].Text || !hasVerdict(node, state.VerdictKind(row[1].Text), row[2].Text) {
			writes = append(writes, plan.Exec{SQL: sqltext.Expr("delete from {1} where node = {2} and kind = {3} and name = {4}",
				e.State.Verdicts(), sqltext.Text(row[0].Text), sqltext.Text(row[1].Text), sqltext.Text(row[2].Text))})
		}
	}
	return plan.Block{plan.Commit{Body: writes}}, err
}

func hasVerdict(node *model.Node, kind state.VerdictKind, name string) bool {
	return kind == state.OfTest && node.Test != nil || kind == state.OfFreshness && node.Freshness != nil ||
		kind == state.OfCheck && slices.ContainsFunc(node.Checks, func(rule *model.Check) bool { return rule.Name == name })
}
