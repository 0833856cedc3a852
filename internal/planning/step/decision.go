package step

import (
	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/warehouse/state"
)

// Decision is what a step does with its node's stored rows. Its variables are set before the staging starts.
type Decision struct {
	// First is true when the node has never been built, or its table is gone.
	First sqltext.Var
	// Resync is true when a built node's rows are to be replaced by a fresh load,
	// and Keep when that resync must leave the stored rows.
	Resync, Keep sqltext.Var
	// Repair is true when rows upstream may have changed at any age. A step that
	// ends with it true passes it on to the node's children.
	Repair sqltext.Var

	mode    Mode
	node    *model.Node
	memory  *Memory
	outcome Outcome

	// These are what the last run stored.
	sql, settings, columns, update, resyncAfter, pausedBy sqltext.Var

	lookUps   plan.Block
	missing   plan.Any
	triggers  []resyncTrigger
	refusals  plan.Block
	mayResync bool
	// discards makes every step of a deferred run a full refresh.
	discards bool
}

type resyncTrigger struct {
	when   plan.Condition
	reason string
}

func newDecision(w *Work, node *model.Node, memory *Memory, outcome Outcome) *Decision {
	built := w.Warehouse.Snapshot.Nodes[node.Name]
	return &Decision{
		First: w.Flag("first_build"), Resync: w.Flag("resync"), Keep: w.Flag("keep_old_data"),
		Repair: memory.recall("repair_due"),
		mode:   w.Mode, node: node, memory: memory, outcome: outcome,
		sql: memory.recall("sql_fingerprint"), settings: memory.recall("settings_fingerprint"),
		columns: memory.recall("query_columns"), resyncAfter: memory.recall("resync_after"),
		pausedBy: memory.recall("paused"), update: memory.recall("update_type"),
		mayResync: w.FullRefresh || built.Fingerprint != node.Fingerprint || built.ResyncAfter != "" ||
			w.mayCascadeTo(node, map[*model.Node]bool{}),
	}
}

// Rebuilds holds in a first build and in a resync.
func (d *Decision) Rebuilds() plan.Condition { return plan.Any{plan.Is(d.First), plan.Is(d.Resync)} }

// ExpectsRebuild reports whether, as far as can be told while planning, the step will load afresh.
func (d *Decision) ExpectsRebuild() bool { return d.mayResync }

// LookUp adds statements that run before the step decides what to do, also in a preview.
// The bookkeeping tables exist unless Warehouse.Snapshot.Exists is false in a mode that does not write.
func (d *Decision) LookUp(statements ...plan.Statement) { d.lookUps = append(d.lookUps, statements...) }

// ResyncWhen adds a cause for a resync, which LookUp statements can detect.
func (d *Decision) ResyncWhen(when plan.Condition, reason string) {
	d.triggers = append(d.triggers, resyncTrigger{when, reason})
}

// RefuseWhen fails the step, also in a preview, if a condition holds once it has decided what to do.
func (d *Decision) RefuseWhen(when plan.Condition, cause error) {
	d.refusals = append(d.refusals, plan.When(when, plan.Raise{Cause: Placed(cause, d.node.Position)}))
}

// WarnWhen is RefuseWhen for a step that goes on.
func (d *Decision) WarnWhen(when plan.Condition, cause *diag.Diagnostic) {
	warning := &diag.Diagnostic{Message: cause.Message, Hint: cause.Hint}
	d.refusals = append(d.refusals, plan.When(when, plan.Check{
		Position: cause.Position, Warn: true, Message: warning.Error(), Query: sqltext.Const("select ''"),
	}))
}

// RepairWhen has the step pass a repair on if a condition holds once it has decided what to do.
func (d *Decision) RepairWhen(when plan.Condition) {
	d.refusals = append(d.refusals, plan.Quiet(plan.When(when, plan.LetBool(d.Repair, true))))
}

func (d *Decision) isBuilt() plan.Condition { return plan.Is(d.sql) }

func differs(stored sqltext.Var, current string) plan.Condition {
	return plan.All{plan.Is(stored), plan.Not{Condition: plan.Equals{Var: stored, Text: current}}}
}

func (d *Decision) settingsChanged() plan.Condition {
	changed := plan.All{differs(d.settings, d.node.Fingerprint.Settings)}
	// Becoming auto is no change of the rows that are wanted.
	if stored := d.memory.work.Warehouse.Snapshot.Nodes[d.node.Name].Fingerprint; d.node.BeforeAuto(stored) != "" {
		changed = append(changed, differs(d.settings, stored.Settings))
	}
	return changed
}

// BecomesAuto holds for a built auto node that last ran under another update type.
func (d *Decision) BecomesAuto() plan.Condition {
	if d.node.Update() != model.Auto {
		return plan.Any{}
	}
	return plan.All{d.isBuilt(), plan.Not{Condition: plan.Equals{Var: d.update, Text: string(model.Auto)}}}
}

// ColumnsChanged holds when the query's columns are not those of the node's last run.
func (d *Decision) ColumnsChanged() plan.Condition { return plan.Is(d.columnsChanged()) }

// columnsChanged is a variable, as the columns may be declared after a condition has been built on it.
func (d *Decision) columnsChanged() sqltext.Var { return d.memory.work.Flag("columns_changed") }

// decide reads the node's state and chooses what the step does, or that it does nothing.
func (d *Decision) decide() plan.Block {
	o, m := d.outcome, d.memory
	block := plan.Block{m.load()}
	if m.columns != nil {
		block = append(block, plan.Let{Var: d.columnsChanged(), Value: differs(d.columns, state.EncodeColumns(m.columns))})
	}
	block = append(block, d.lookUps,
		plan.Let{Var: d.First, Value: append(plan.Any{plan.Not{Condition: d.isBuilt()}}, d.missing...)},
		plan.If{
			Condition: plan.Is(d.First),
			Then: plan.Block{
				plan.LetText(o.Action, plan.ActionFirstBuild), plan.LetInt(m.Rows, 0),
				plan.When(d.isBuilt(), plan.LetText(o.Message, "its table is gone or empty, or it now writes to another")),
			},
			Else: d.chooseAction(),
		})
	if d.mode.Reconciles() {
		return append(block, d.skipUnfit())
	}
	return append(block,
		plan.When(plan.All{d.Rebuilds(), plan.Not{Condition: plan.Is(d.Keep)}},
			plan.LetNull(m.Watermark), plan.LetNull(m.KeptUntil)),
		plan.When(plan.Is(d.Keep), plan.Let{Var: m.KeptUntil, Value: plan.Copy(m.Watermark)}),
		plan.When(plan.Is(d.pausedBy), o.pause(d.node, d.pausedBy)))
}

// chooseAction serves a built node. Of several causes for a resync, the last one gives the message.
func (d *Decision) chooseAction() plan.Block {
	o := d.outcome
	because := func(when plan.Condition, message string) plan.Statement {
		return plan.When(when, plan.LetBool(d.Resync, true), plan.LetText(o.Message, message))
	}
	block := plan.Block{plan.LetBool(d.Resync, false), plan.LetText(o.Action, usualAction(d.node, d.mode))}
	if d.node.Update() == model.Incremental {
		block = append(block, plan.When(plan.Is(d.Repair),
			plan.LetText(o.Action, plan.ActionRepair), plan.LetText(o.Message, "loads upstream were changed")))
	}
	if d.discards {
		block = append(block, because(d.Discards(), "--defer gives it the rows of a full build"))
	}
	for _, trigger := range d.triggers {
		block = append(block, because(trigger.when, trigger.reason))
	}
	block = append(block, plan.When(plan.Is(d.resyncAfter), plan.LetBool(d.Resync, true),
		plan.Compute(o.Message, sqltext.Expr("'cascade: it depends on ' || {1} || ', which resynced'", d.resyncAfter))))
	if !d.mode.Reconciles() {
		for _, parent := range d.node.DependsOn {
			block = append(block, because(plan.Is(cascades(parent)), "cascade: it depends on "+parent.Name+", which resyncs"))
		}
	}
	block = append(block,
		because(d.settingsChanged(), "its settings changed"),
		because(differs(d.sql, d.node.Fingerprint.SQL), "its SQL changed"),
		because(plan.Is(plan.FullRefresh), "--full-refresh"),
		plan.When(plan.Is(d.Resync), plan.LetText(o.Action, plan.ActionResync)))
	if resyncSettings(d.node).KeepOldData {
		block = append(block,
			plan.When(plan.Is(d.Resync), plan.Let{Var: d.Keep, Value: plan.Not{Condition: d.Discards()}}))
	}
	return block
}

// skipUnfit passes over a node whose stored rows cannot be compared with its query.
func (d *Decision) skipUnfit() plan.Block {
	o := d.outcome
	return plan.Block{
		plan.LetText(o.Action, usualAction(d.node, d.mode)), plan.LetNull(o.Message),
		plan.When(plan.Is(d.columnsChanged()), o.skip("its columns changed: run it first")),
		plan.When(d.BecomesAuto(), o.skip("it has become auto: run it first")),
		plan.When(plan.Is(d.Resync), o.skip("due a resync: run it first")),
		plan.When(plan.Is(d.pausedBy), o.skip("paused: run xform resume "+d.node.Name)),
		plan.When(plan.Is(d.First), o.skip("not built yet: run it first")),
		plan.When(o.hasStatus(plan.StatusSkipped), plan.LetText(o.Warning, "it was not reconciled, and may hold stale rows")),
	}
}

// refuse fails a step that must not do what was decided.
func (d *Decision) refuse() plan.Block {
	if !resyncSettings(d.node).Manual {
		return d.refusals
	}
	manual := plan.When(plan.All{plan.Is(d.Resync), plan.Not{Condition: d.Discards()}}, plan.Raise{
		Cause: mistake(d.node, d.node.Name+" is due a resync, and has resync.manual",
			"undo the change, or replace its rows with xform run --full-refresh -s "+d.node.Name),
	})
	return plan.Block{manual, d.refusals}
}

func usualAction(node *model.Node, mode Mode) plan.Action {
	switch {
	case node.Update() == "":
		return plan.ActionUpdate
	case mode.Reconciles() && (node.Update() == model.Incremental || node.Update() == model.Auto):
		return plan.ActionReconcile
	}
	return plan.Action(node.Update())
}

func resyncSettings(node *model.Node) model.Resync {
	if node.Transformation == nil {
		return model.Resync{}
	}
	return node.Transformation.Resync
}
