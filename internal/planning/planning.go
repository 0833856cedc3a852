// Package planning turns a project into a plan, one step for each node.
package planning

import (
	"context"
	"fmt"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/planning/activity"
	"github.com/xform/xform/internal/planning/dataset"
	"github.com/xform/xform/internal/planning/revision"
	"github.com/xform/xform/internal/planning/source"
	"github.com/xform/xform/internal/planning/step"
	"github.com/xform/xform/internal/planning/subject"
	"github.com/xform/xform/internal/planning/update"
	"github.com/xform/xform/internal/planning/view"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/warehouse/ledger"
	"github.com/xform/xform/internal/warehouse/state"
)

// Request says what to plan.
type Request struct {
	Project *model.Project
	Dialect dialect.Dialect
	// Warehouse is what the target holds. With the zero value the plan is only fit to be read.
	Warehouse step.Warehouse
	Mode      step.Mode
	// Selected leaves nodes out of the plan. Nil takes all, and its caller may still select among them.
	Selected    func(node string) bool
	FullRefresh bool
	// RunsAtOnce says that the plan is not stored: it runs once, before the session lets go of its lock.
	RunsAtOnce bool
	// Woven, if set, is the order that Weave gave to the nodes and some tests, which then run too.
	Woven []*model.Node
	// Arrivals says what became of each source's files.
	Arrivals map[string]ledger.Arrival
	// Unrenamed says why a node is still under its former name.
	Unrenamed map[string]error
	// Unplannable, if set, hears of each node whose step can only fail.
	Unplannable func(*diag.Diagnostic)
}

// Build makes a plan. A node that cannot be planned is no error: its step fails when it runs.
func Build(ctx context.Context, request Request) (plan.Plan, error) {
	return newBuilder(request).build(ctx)
}

func (b *builder) build(ctx context.Context) (plan.Plan, error) {
	request, command := b.Request, state.CommandRun
	if request.Mode.Reconciles() {
		command = state.CommandReconcile
	}
	b.open(command)
	forget, err := b.env.ForgetVerdicts()
	if err != nil {
		return plan.Plan{}, err
	}
	b.emit(plan.Section{Title: "checks that are gone", Body: forget.Flatten()})
	b.removeLostActivities()
	if err := b.addNodes(ctx); err != nil {
		return plan.Plan{}, err
	}
	b.emit(plan.Section{Title: "checks at the end of the run", Body: b.env.LastChecks().Flatten()})
	if request.Mode == step.Run {
		b.removeLeftovers()
	}
	return b.close(), nil
}

func (b *builder) addNodes(ctx context.Context) error {
	refreshed, following := b.refreshedByRepair(), b.followingRepairs()
	nodes := b.Woven
	if nodes == nil {
		nodes = b.Project.Nodes
	}
	for _, node := range nodes {
		if err := ctx.Err(); err != nil {
			return err
		}
		switch {
		case node.Kind == model.KindTest && b.Woven != nil:
			b.addTest(node)
		case node.Kind == model.KindTest:
		case !b.Mode.Reconciles() && b.Warehouse.Deferral.Copies(node):
			b.addCopy(node)
		case following[node] == nil &&
			(!b.selects(node) || b.Mode.Reconciles() && !isReconciled(node) && !refreshed[node]):
			b.passOver(node)
		case b.Mode == step.Preview && b.Warehouse.Snapshot.NameOf(node) != node.Name:
			b.previewRename(node)
		default:
			s := b.env.NewStep(node)
			if s.Also = following[node]; refreshed[node] {
				s.Only = plan.All{plan.Is(plan.Repair), plan.Is(plan.ReconcileAll)}
			} else if b.Mode.Reconciles() && !isReconciled(node) {
				s.Only = plan.Any{}
			}
			b.add(s)
		}
	}
	b.endPass()
	return nil
}

type builder struct {
	Request
	env   *step.Env
	order order
	// take receives each section that is made, with the nodes that it serves.
	take  func(plan.Section, []*model.Node)
	steps map[*model.Node]*step.Step
	// pass is the open pass of a stream, and inPass the nodes that it covers.
	pass       *activity.Pass
	passStream string
	inPass     []*model.Node
	owners     int
	orphans    []state.Node
}

func newBuilder(request Request) *builder {
	env := step.NewEnv(request.Project, request.Dialect, request.Warehouse, request.Mode)
	env.FullRefresh, env.RunsAtOnce = request.FullRefresh, request.RunsAtOnce
	env.GeneratedView = generatedView(env)
	b := &builder{
		Request: request, env: env, steps: map[*model.Node]*step.Step{},
		orphans: request.Warehouse.Snapshot.Orphans(request.Project),
	}
	b.take = b.order.add
	return b
}

func generatedView(env *step.Env) step.ViewQuery {
	return func(node *model.Node, view model.Derived, relation func(string) sqltext.SQL) (sqltext.SQL, bool) {
		switch view {
		case model.Enriched:
			enriched, known := activity.EnrichedOver(env, node, relation)
			return sqltext.When(known, enriched.Query), known
		case model.Events:
			return subject.EventsOver(env, node, relation(node.Name)), true
		}
		return sqltext.SQL{}, false
	}
}

func (b *builder) selects(node *model.Node) bool { return b.Selected == nil || b.Selected(node.Name) }

// owner names work that is no node's own. No node's name starts with a digit and a dash.
func (b *builder) owner(name string) string {
	if b.Warehouse.Offline() {
		return name
	}
	b.owners++
	return fmt.Sprintf("%d-%s", b.owners, name)
}

func (b *builder) open(command state.Command) {
	if b.Mode.Writes() {
		b.emit(plan.Section{Title: "start of the run", Body: plan.Block{
			b.env.State.OpenRun(command, b.Project), b.restoreSchema(), plan.Quiet(b.env.Catalog.Adoptions()),
		}.Flatten()})
	}
}

// restoreSchema creates the results' schema again if someone may have dropped it.
func (b *builder) restoreSchema() plan.Statement {
	schema := b.Project.Target.Schema
	for table := range b.Warehouse.Relations {
		if table.Schema == schema && table.Catalog == "" && b.RunsAtOnce {
			return nil
		}
	}
	if b.Mode != step.Run || b.Warehouse.Offline() {
		return nil
	}
	return plan.Commit{Body: plan.Execs("", b.Dialect.CreateSchema(schema))}
}

func (b *builder) close() plan.Plan {
	if b.Mode.Writes() {
		opening := &b.order.sections[0]
		opening.Body = append(opening.Body, b.env.SeenHoldings()...)
		lookUps, trims := b.env.TrimLogs()
		lines, history := b.env.IdleHistory()
		closing := plan.Block{lookUps, lines, b.env.State.CloseRun(plan.Block{history, trims})}
		b.emit(plan.Section{Title: "end of the run", Body: closing.Flatten()})
	}
	return plan.Plan{Sections: b.order.sections}
}

// emit adds a section that serves some nodes, or with none, one that runs alone.
func (b *builder) emit(section plan.Section, serves ...*model.Node) { b.take(section, serves) }

// passOver keeps a node's place, so that failures and resyncs still pass through it.
func (b *builder) passOver(node *model.Node) {
	if b.pass != nil && b.followsPass(node) {
		b.endPass()
	}
	b.emit(plan.Section{
		Title: node.Name, Body: plan.Block{
			step.PassThrough(node), b.env.Catalog.WarnIfDetached(node), b.warnIfUnreconciled(node),
		}.Flatten(),
	}, node)
}

func (b *builder) add(s *step.Step) {
	node := s.Node
	b.steps[node] = s
	if err := b.refuseToBuildAnew(node); err != nil {
		b.endPass()
		s.Fail(err)
		b.tellIfUnplannable(s)
		b.emit(s.Section(), node)
		return
	}
	b.protectKeptRows(s)
	b.protectHistory(s)
	b.refuseFrozenReads(s)
	b.passOnRepairs(s)
	if node.Kind == model.KindActivity {
		b.addActivity(s, node)
		return
	}
	b.endPass()
	if node.Kind == model.KindSource {
		b.emit(source.Section(s, b.Arrivals[node.Name]), node)
		b.tellIfUnplannable(s)
		return
	}
	if err := planKind(s); err != nil {
		s.Fail(err)
	} else if err := revision.Plan(s); err != nil {
		s.Fail(err)
	}
	s.Judge()
	s.KeepAccess()
	b.tellIfUnplannable(s)
	if s.Outputs.DetachesViews() {
		b.emit(s.Section()) // Another step may be changing another table under the same view.
	} else {
		b.emit(s.Section(), node)
	}
	b.keepEnrichedViews(node)
}

func planKind(s *step.Step) error {
	switch s.Node.Kind {
	case model.KindSubject, model.KindEvent:
		return subject.Plan(s)
	case model.KindDataset:
		return dataset.Plan(s)
	case model.KindEnrichment:
		return planEnrichment(s)
	}
	if s.Node.IsView() {
		return view.Plan(s)
	}
	return update.PlanTable(s)
}

func (b *builder) tellIfUnplannable(s *step.Step) {
	if failure := s.Failure(); failure != nil && b.Unplannable != nil {
		b.Unplannable(failure)
	}
}
