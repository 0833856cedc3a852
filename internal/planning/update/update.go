// Package update holds the update types and reconciliation: how a node's stored
// rows follow its query. Tables and activities share it.
package update

import (
	"github.com/xform/xform/internal/planning/step"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// Item is a column and the expression that gives it.
type Item struct {
	sqltype.Column
	Value sqltext.SQL
}

// Rule is a way in which a staged row can be invalid.
type Rule struct {
	Broken         sqltext.SQL
	Column, Reason string
}

// Spec says how a query becomes stored rows.
type Spec struct {
	Settings *model.Transformation
	Query    sqltext.SQL
	// Staged is what is kept of each row that is read. The query's alias is q.
	Staged []Item
	// Finished makes the stored columns from the staged ones. Without it they are the same.
	Finished []Item
	// Key and Time name stored columns. The parts of Key that vary, and Time, are staged too.
	Key         []string
	NullableKey bool
	Time        string
	// ReadTime is the time as a filter on the query sees it, unconverted if that lets an index serve.
	ReadTime sqltext.SQL
	Rules    []Rule
	// Stored is a SELECT of the node's stored rows, which is not run while Empty holds.
	Stored sqltext.SQL
	Empty  plan.Condition
	// Located, if not empty, is Stored with plan.RowIDColumn. An auto node then keeps the ids of the rows that it fetches.
	Located sqltext.SQL
	// StoredKeys is a SELECT of Key from the stored rows that is valid even while Empty holds, or is empty SQL.
	StoredKeys sqltext.SQL
	// StoredOf, if set, is the quickest SELECT of the stored rows of the keys that another gives.
	StoredOf func(keys sqltext.SQL) sqltext.SQL
	// Described are the query's own columns.
	Described sqltype.Columns
	// Splitter, if set, takes the place of the proof that the query splits.
	Splitter Splitter
	proof    *proof
}

// Changes is what the staging leaves for the writes.
type Changes struct {
	Columns sqltype.Columns
	// Loaded is a SELECT of the rows to store while Empty holds.
	Loaded sqltext.SQL
	// Delta is a SELECT of the change set, with plan.OpColumn, while HasDelta holds.
	Delta    sqltext.SQL
	HasDelta plan.Condition
	// Among is the plan.Apply's for Delta.
	Among sqltext.SQL
	// Staged is the work table of the rows read. IsRead holds once an auto node has filled it, and IsPartial if
	// with only some.
	Staged            sqltext.Table
	IsRead, IsPartial plan.Condition
	// StageNothing makes Loaded valid, and empty, for a step that did not get that far.
	StageNothing plan.Block
}

// staging is one node's Spec with its variables and work tables.
type staging struct {
	*step.Step
	Spec
	window
	columns, key       sqltype.Columns
	stage, delta, past sqltext.Table
	isStagedAsStored   bool
	// live is the staged rows that are judged, fit to follow "from". Of the usable ones, ready filters those to store.
	live, ready sqltext.SQL
	// mayRepeatKeys, unless it is empty, is false when the staged keys are known to differ.
	mayRepeatKeys sqltext.SQL
	// isErased, unless it is empty, holds for the staged rows of erased people.
	isErased sqltext.SQL
	// isScreened is true once the plan drops those rows.
	isScreened bool
	// newKeys is nil unless the node remembers its highest key.
	newKeys *newKeys
}

// Stage adds to a step the statements that read its window, validate it, and
// find how it differs from the stored rows.
func Stage(s *step.Step, spec Spec) (Changes, error) {
	isStagedAsStored := spec.Finished == nil
	if isStagedAsStored {
		for _, item := range spec.Staged {
			spec.Finished = append(spec.Finished, Item{item.Column, sqltext.Ident(item.Name)})
		}
	}
	u := &staging{
		Step: s, Spec: spec, window: newWindow(s), columns: columnsOf(spec.Finished), isStagedAsStored: isStagedAsStored,
		stage: s.WorkTable("stage"), delta: s.WorkTable("delta"), past: s.WorkTable("recheck"),
	}
	u.key, u.live = u.columns.Pick(spec.Key), u.stage.SQL()
	if err := u.findErased(); err != nil {
		return Changes{}, err
	}
	plain := *u // The ways change how the staged rows are judged.
	s.Fresh = plain.fresh
	if err := u.checkDeleted(); err != nil {
		return Changes{}, err
	}
	changes := Changes{Columns: u.columns, Staged: u.stage, IsRead: plan.Any{}, IsPartial: plan.Any{}}
	previous := u.Stored
	if spec.Settings.Update == model.Auto {
		a, err := newAuto(u)
		if err != nil {
			return Changes{}, err
		}
		a.plan()
		changes.IsRead, changes.IsPartial = plan.Is(a.isRead), plan.Not{Condition: plan.Is(a.readsAll)}
		previous, changes.Among = a.oldRows(), a.among()
	} else {
		u.planWindow()
	}
	changes.Loaded, changes.Delta = u.finished(), sqltext.Expr("select * from {1}", u.delta)
	changes.HasDelta = plan.All{plan.Not{Condition: spec.Empty}, s.FoundChanges()}
	changes.StageNothing = plan.Block{plan.Quiet(s.Fill(u.stage, "", s.StandIn(columnsOf(spec.Staged))))}
	if s.Mode.Reconciles() && spec.Settings.Update != model.Auto {
		changes.Delta = sqltext.Expr("{1} where {2} = {3} or not {4}", changes.Delta, op, opAdd, s.Unapplied)
		changes.HasDelta = plan.All{changes.HasDelta, plan.Any{plan.Is(s.Added), plan.Not{Condition: plan.Is(s.Unapplied)}}}
	}
	s.Changes.Tell(step.Change{
		Relation: s.Node.Name, Columns: u.columns, Replaces: spec.Empty, All: changes.Loaded, Edits: changes.HasDelta,
		Removed: u.replaced(previous, changes.Delta),
		Added:   sqltext.Expr("select * from ({1}) as delta where {2} <> {3}", changes.Delta, op, opRemove),
		// Only these have fetched the stored rows that they compare.
		IsStaged: spec.Settings.Update == model.Auto,
	})
	return changes, nil
}

// planWindow plans every update type but auto.
func (u *staging) planWindow() {
	// An engine finds a table's integer keys quickly by their ranges, but a stream stores them as texts.
	if u.Settings.Update == model.Incremental && u.Node.Kind == model.KindActivity {
		u.newKeys = findNewKeys(u)
	}
	rows := u.read(u.present(u.inWindow()))
	unstaged := rows
	if !u.isStagedAsStored {
		unstaged = u.finish(sqltext.Expr("(\n  {1}\n) as staged", rows))
	}
	work := plan.Block{
		u.chooseWindow(), u.newKeys.openWindow(), plan.LetBool(u.differs(), true),
		plan.Routine("if the query is quick, compare it in place first, and stop if nothing differs",
			plan.When(u.glancesFirst(), u.glance(unstaged))),
		plan.When(plan.Is(u.differs()),
			u.Fill(u.stage, "Read the query's rows that this run covers.", rows),
			u.validate(),
			plan.If{
				Condition: u.Empty, Then: append(u.countAllAsNew(), u.newKeys.clearOfHiding(u.stage)),
				Else: append(u.compare(), u.recount()),
			},
			u.park()),
		u.noteChangesBehindWindow(),
	}
	if u.Settings.Update == model.SyncOnce {
		work = plan.Block{plan.When(u.Decision.Rebuilds(), work)}
	}
	u.Stage(work)
	u.Explain(u.explainWindow())
}

func (u *staging) countAllAsNew() plan.Block {
	return plan.Block{
		plan.Let{Var: u.Added, Value: plan.Copy(u.stagedRows())}, plan.Let{Var: u.Removed, Value: plan.Copy(u.Memory.Rows)},
	}
}

func columnsOf(items []Item) sqltype.Columns {
	columns := make(sqltype.Columns, len(items))
	for i, item := range items {
		columns[i] = item.Column
	}
	return columns
}

func selectList(items []Item) sqltext.SQL {
	return sqltext.Each(",\n", items, func(item Item) sqltext.SQL {
		if !item.Value.IsIdent(item.Name) {
			return sqltext.Expr("{1} as {2}", item.Value, sqltext.Ident(item.Name))
		}
		return item.Value
	})
}

// read selects the staged columns of the query's rows that meet a condition.
func (u *staging) read(condition sqltext.SQL) sqltext.SQL { return u.readOf(u.Query, condition) }

func (u *staging) readOf(query, condition sqltext.SQL) sqltext.SQL {
	return sqltext.New(`
		select
			{items}
		from (
		{query}
		) as q
		{where}`, sqltext.Holes{
		"items": selectList(u.Staged), "query": query,
		"where": sqltext.When(!condition.IsZero(), sqltext.Expr("where {1}", condition)),
	})
}

// finished selects the usable staged rows in their stored form.
func (u *staging) finished() sqltext.SQL {
	if u.ready.IsZero() {
		return u.finish(u.usable())
	}
	return u.finish(sqltext.Expr("{1}\nwhere {2}", u.usable(), u.ready))
}

func (u *staging) finish(staged sqltext.Fragment) sqltext.SQL {
	if u.isStagedAsStored && !u.parks() {
		return sqltext.Expr("select * from {1}", staged)
	}
	return sqltext.New(`
		select
			{items}
		from {staged}`, sqltext.Holes{"items": selectList(u.Finished), "staged": staged})
}
