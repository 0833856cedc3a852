package activity

import (
	"slices"

	activitystream "github.com/xform/xform/activity_stream"
	"github.com/xform/xform/internal/planning/step"
	"github.com/xform/xform/internal/planning/update"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/state"
)

// Pass is one change of a stream's table, shared by activities none of which reads another.
type Pass struct {
	*step.Work
	table   sqltext.Table
	steps   []*step.Step
	members []member
	// changes gathers the members' change sets; hasChanges says that it exists.
	changes    sqltext.Table
	hasChanges sqltext.Var
	// isNew holds while the stream's table does not exist.
	isNew plan.Any
}

// member is an activity that has staged its rows.
type member struct {
	*shaping
	update.Changes
}

// NewPass starts a pass over a stream. No other work of the plan may have its owner.
func NewPass(env *step.Env, stream, owner string) *Pass {
	p := &Pass{Work: env.NewWork(owner), table: env.Result(stream)}
	p.changes, p.hasChanges = p.WorkTable("changes"), p.Var("has_changes", sqltype.KindBoolean)
	if _, exists := p.Catalog.Entry(p.table, ""); !exists {
		p.isNew = plan.Any{plan.Is(p.Flag("stream_is_new"))}
	}
	return p
}

// Add plans an activity's own part. The step stays in the pass even if that fails.
func (p *Pass) Add(s *step.Step) error {
	p.steps = append(p.steps, s)
	if err := p.Catalog.Claim(p.table, ""); err != nil {
		return err
	}
	missing := s.Outputs.Occupies(p.table, state.RoleRows)
	if !p.Warehouse.Offline() {
		s.Outputs.Holds(p.table, p.pickRowsOf(s.Node.Name), missing)
	}
	if p.Warehouse.Snapshot.WindowChanged(p.Project, s.Node) {
		s.Explain(plan.Unless(plan.Is(s.Message),
			plan.LetText(s.Message, "identity_window changed: the stream's stored rows are resolved again")))
	}
	if update.Rests(s, p.table) {
		return nil
	}
	described, err := update.Describe(s, "activity_id", "ts")
	if err != nil {
		return err
	}
	shaped, err := shape(s, described)
	if err != nil {
		return err
	}
	s.Outputs.Yields(shaped.yields, step.AddOrRefuse)
	shaped.spec.Stored, shaped.spec.Empty = storedRows(p.table, s.Node.Name), plan.Is(s.Decision.First)
	shaped.spec.StoredOf = func(keys sqltext.SQL) sqltext.SQL { return shaped.storedRowsOf(p.table, keys) }
	changes, err := update.Stage(s, shaped.spec)
	if err != nil {
		return err
	}
	m := member{shaped, changes}
	p.members = append(p.members, m)

	s.Stage(p.refuseOrphansRows(m))
	s.HandOver(
		plan.When(plan.All{plan.Is(s.Decision.First), plan.Not{Condition: p.isNew}},
			p.gather(s.Node.Name, sqltext.Text(plan.OpAdd), m.Loaded)),
		plan.When(m.HasDelta, p.gather(s.Node.Name, sqltext.Const(plan.OpColumn), m.Delta)))
	s.Write(plan.When(missing, p.Catalog.Remember(state.Relation{Table: p.table, Node: s.Node.Name, Role: state.RoleRows})))
	return nil
}

// pickRowsOf leads an engine with indexes to the one by time. Left alone, it would scan until it met the node's rows.
func (p *Pass) pickRowsOf(node string) sqltext.SQL {
	_, hasIndexes := p.Dialect.(dialect.Prober)
	return sqltext.Expr("where _transformation = {1}{2}", sqltext.Text(node),
		sqltext.When(hasIndexes, sqltext.Const(" order by ts")))
}

// gather adds a node's rows to the pass's changes.
func (p *Pass) gather(node string, op, rows sqltext.SQL) plan.Block {
	columns := slices.Concat(
		sqltype.Columns{{Name: plan.OpColumn, Type: sqltype.Text}, {Name: "_transformation", Type: sqltype.Text}},
		givenColumns, sqltype.Columns{{Name: "_identity", Type: sqltype.Text}})
	return plan.Block{
		plan.Quiet(plan.Unless(plan.Is(p.hasChanges), p.Fill(p.changes, "", p.StandIn(columns)))),
		plan.Exec{Why: "Hand the changes to the stream's pass.", SQL: sqltext.New(`
			insert into {changes}
			select {op}, {node}, {columns}, _identity
			from (
				{rows}
			) as handed`, sqltext.Holes{
			"changes": p.changes, "op": op, "node": sqltext.Text(node), "columns": names(givenColumns), "rows": rows,
		})},
		plan.LetBool(p.hasChanges, true),
	}
}

func names(columns sqltype.Columns) sqltext.SQL {
	return sqltext.Each(", ", columns.Names(), sqltext.Spelling)
}

// refuseOrphansRows keeps a renamed node from doubling the rows that its old name still holds.
func (p *Pass) refuseOrphansRows(m member) plan.Statement {
	var orphans []string
	for _, entry := range p.Catalog.Entries(p.table) {
		defined := func(node *model.Node) bool { return node.Name == entry.Node }
		if _, exists := p.Catalog.Entry(p.table, entry.Node); exists && entry.Role == state.RoleRows &&
			!slices.ContainsFunc(p.Project.Nodes, defined) {
			orphans = append(orphans, entry.Node)
		}
	}
	if len(orphans) == 0 {
		return nil
	}
	// A node that takes its activity from its name yields the old rows under the new name.
	sameActivity := sqltext.Const("stored.activity = staged.activity")
	if !m.has("activity") {
		sameActivity = sqltext.Expr(`({1} or stored.activity = stored._transformation and stored._transformation in (
  select node from {2} where sql_fingerprint = {3}
))`, sameActivity, p.State.Nodes(), sqltext.Text(m.Node.Fingerprint.SQL))
	}
	return plan.When(plan.Is(m.Added), plan.Check{
		Position: m.Node.Position,
		Message: m.Node.Name +
			" yields rows that a node with no definition still holds; if it was renamed, add renamed_from, or run xform " +
			"prune --yes, then run again:",
		Query: sqltext.New(`
			select stored._transformation || ' holds ' || stored.activity || ' ' || stored.activity_id
			from {stream} as stored
			join (
				{staged}
			) as staged on stored.activity_id = staged.activity_id
			where stored._transformation in ({orphans}) and {same_activity}
			order by 1
			limit 3`,
			sqltext.Holes{
				"stream": p.table, "staged": m.Loaded, "orphans": sqltext.Texts(orphans), "same_activity": sameActivity,
			}),
	})
}

// Section ends the pass.
func (p *Pass) Section() plan.Section {
	var lookUp plan.Block
	if len(p.isNew) > 0 {
		lookUp = plan.Block{plan.Routine("see whether the stream's table exists", plan.Compute(p.Flag("stream_is_new"),
			sqltext.Expr("not {1}", p.Catalog.IsOwned(state.Relation{Table: p.table, Role: state.RoleStream}))))}
		p.build()
	}
	p.change(p.windowChanged())
	// The stream's log is named after its columns, so they must be known before the commit is planned.
	if len(p.members) > 0 {
		p.Catalog.Expect(p.table, activitystream.Columns())
	}
	// A grant that cannot be given has failed each of the steps.
	grants, _ := p.KeepGrants(p.table, "", p.Project.Target.Grants)
	p.WriteLast(grants)
	section := step.PassSection(p.table.Name, p.steps, p.Work)
	section.Body = append(lookUp, section.Body...)
	return section
}

func (p *Pass) entry() state.Relation { return state.StreamEntry(p.Project, p.table.Name) }

// windowChanged holds when the stored rows were resolved under another identity_window.
func (p *Pass) windowChanged() plan.Any {
	stored, exists := p.Catalog.Entry(p.table, "")
	if !exists || stored == p.entry() {
		return nil
	}
	changed := p.Var("identity_window_changed", sqltype.KindBoolean)
	p.Stage(plan.Compute(changed, sqltext.Expr("not {1}", p.Catalog.IsOwned(p.entry()))),
		plan.When(plan.Is(changed),
			p.gather("", sqltext.Text(plan.OpAdd), sqltext.Expr("{1} and false", storedRows(p.table, "")))))
	p.Write(plan.When(plan.Is(changed), p.Catalog.Remember(p.entry())))
	p.Changes.MarkRebuilt(p.table.Name, plan.Is(changed))
	return plan.Any{plan.Is(changed)}
}

func (p *Pass) definition() dialect.TableDefinition {
	return dialect.TableDefinition{
		Table: p.table, Columns: activitystream.Columns(), Time: "ts", Partition: "_transformation", Identifier: "activity_id",
		Lookups:       [][]string{{"activity_id"}, {"customer", "activity"}, {"anonymous_customer_id"}},
		HasFixedTypes: true, IsFilledNew: true,
	}
}

func (p *Pass) apply(why string, effect plan.Effect, rows sqltext.SQL) plan.Apply {
	columns := activitystream.Columns()
	var lookups [][]string
	if effect == plan.Changes {
		lookups = p.definition().Lookups
	}
	return plan.Apply{
		Lookups: lookups,
		Why:     why, Table: p.table, Effect: effect, Rows: rows, Located: effect == plan.Changes,
		Columns: columns, Key: columns.Pick([]string{"_transformation", "activity", "activity_id"}),
	}
}

// Remove returns work that takes a node's rows out of a stream, and undoes what they taught.
func Remove(env *step.Env, stream, owner, node string) *step.Work {
	p := NewPass(env, stream, owner)
	p.Stage(p.gather(node, opRemove, storedRows(p.table, node)))
	p.change(p.windowChanged())
	p.Changes.MarkRebuilt(stream, plan.All{})
	return p.Work
}
