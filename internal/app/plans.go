package app

import (
	"context"
	"slices"
	"time"

	"github.com/xform/xform/internal/planning"
	"github.com/xform/xform/internal/planning/compiled"
	"github.com/xform/xform/internal/planning/step"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/warehouse/ledger"
	"github.com/xform/xform/internal/warehouse/runner"
	"github.com/xform/xform/internal/warehouse/state"
)

func (r Request) mode() step.Mode {
	switch {
	case r.Reconcile != nil && r.DryRun:
		return step.ReconcileDryRun
	case r.Reconcile != nil:
		return step.Reconcile
	case r.DryRun:
		return step.Preview
	}
	return step.Run
}

// inspectFor reads the snapshot from the start of a run again only if a rename may have outdated it.
func (w *Warehouse) inspectFor(ctx context.Context, request Request, start state.Snapshot) (step.Warehouse, error) {
	switch {
	case request.Reconcile != nil:
		return w.InspectAsRead(ctx)
	case slices.ContainsFunc(w.Nodes, func(node *model.Node) bool { return start.NameOf(node) != node.Name }):
		return w.Inspect(ctx)
	}
	return w.inspectWith(ctx, start)
}

func (w *Warehouse) plan(
	ctx context.Context, request Request, start state.Snapshot, arrivals map[string]ledger.Arrival,
) (plan.Plan, error) {
	warehouse, err := w.inspectFor(ctx, request, start)
	if err != nil {
		return plan.Plan{}, err
	}
	switch {
	case request.Reconcile != nil:
	case w.Target.Defer != "":
		warehouse.Defer(w.Project.Project, w.neighbour, func(node *model.Node) bool { return request.Selected(node.Name) })
	default:
		var stop func()
		warehouse, stop = describeAhead(warehouse, queriesAsBuilt(w.Nodes, request.Selected, warehouse.Snapshot))
		defer stop()
	}
	var woven []*model.Node
	if len(request.Tests) > 0 {
		woven = planning.Weave(w.Project.Project, request.Tests)
	}
	return planning.Build(ctx, planning.Request{
		Project: w.Project.Project, Dialect: w.Dialect, Warehouse: warehouse,
		Mode: request.mode(), Selected: request.Selected, FullRefresh: request.FullRefresh, Arrivals: arrivals,
		RunsAtOnce: true, Woven: woven, Unrenamed: request.unrenamed,
	})
}

// CompiledSQL plans some nodes without a warehouse, and returns the SQL of each, and of their streams, by name.
func (p *Project) CompiledSQL(ctx context.Context, nodes []*model.Node, full bool) (map[string]string, error) {
	return compiled.Files(ctx, p.compileRequest(nodes, full))
}

func (p *Project) compileRequest(nodes []*model.Node, full bool) compiled.Request {
	return compiled.Request{Project: p.Project, Dialect: p.Dialect, Selected: Among(nodes), Full: full}
}

func (w *Warehouse) resume(ctx context.Context, node *model.Node) error {
	return runner.RunBlock(ctx, w.Session, w.Dialect, planning.Resume(w.Store, node.Name))
}

// Prune removes the selected nodes whose definition is gone. Nil selects all, and also the views that no node yields.
func (w *Warehouse) Prune(
	ctx context.Context, now time.Time, selected func(node string) bool, warned func(runner.Warning),
) error {
	if err := w.pruneFormerSources(ctx, selected); err != nil {
		return err
	}
	warehouse, err := w.Inspect(ctx)
	if err != nil {
		return err
	}
	p := planning.Prune(planning.Request{
		Project: w.Project.Project, Dialect: w.Dialect, Warehouse: warehouse, Selected: selected,
	})
	result, err := runner.Run(ctx, w.Session, w.Dialect, p,
		Request{Caller: "cli", Now: now, Observer: runner.Observer{Warned: warned}}.withDefaults().input())
	if err == nil && len(result.Outcomes) > 0 {
		return result.Outcomes[0].Diagnostic
	}
	return err
}
