// Package step wraps each node's work in what all kinds share. A kind's planner receives a *Step:
//
//	Work      adds statements that stage changes in work tables, and the durable writes
//	Outcome   takes the counts of those changes, and any message
//	Decision  says whether this is a first build, a resync or a repair
//	Memory    is what the bookkeeping keeps of the node from run to run
//	Inputs    describes and spells what the node reads
//	Outputs   declares its tables and views, and so their DDL
//	Changes   (of its Work) takes the rows that the commit removes and adds, for the record of changes
//
// The step adds selection, skipping and the anomaly check, and commits the writes with the bookkeeping.
package step

import (
	"errors"

	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/engine"
	"github.com/xform/xform/internal/warehouse/state"
)

// Mode is the command that a plan serves.
type Mode int

// The modes. Preview and ReconcileDryRun make no durable write.
const (
	Run Mode = iota
	Preview
	Reconcile
	ReconcileDryRun
)

// Reconciles reports whether the mode is one of reconciliation.
func (m Mode) Reconciles() bool { return m == Reconcile || m == ReconcileDryRun }

// Writes reports whether the mode changes the warehouse.
func (m Mode) Writes() bool { return m == Run || m == Reconcile }

// ErrOffline is what describing a query gives when there is no warehouse.
var ErrOffline = errors.New("no warehouse to describe the query")

// Warehouse is the planner's input beside the project: what the target holds,
// and what columns a query has there. The zero Warehouse is offline and empty.
type Warehouse struct {
	// Store is the bookkeeping in the format that the target has.
	Store      state.Store
	Relations  map[sqltext.Table]engine.Relation
	Snapshot   state.Snapshot
	Erasure    state.Erasure
	Describe   func(query sqltext.SQL) (sqltype.Columns, error)
	Dependants func(table sqltext.Table) ([]engine.Dependant, error)
	// Query reads bookkeeping on which a plan's shape depends.
	Query func(query sqltext.SQL) ([][]sqltype.Value, error)
	// QueryAhead is Query for rows that are needed later, which the engine may find meanwhile.
	QueryAhead func(query sqltext.SQL) (await func() ([][]sqltype.Value, error))
	// Elsewhere gives the project's relations that are read from another place than their own. Relations has them too.
	Elsewhere map[string]sqltext.Table
	// Deferral is set by Defer.
	Deferral *Deferral
}

// Offline reports whether the plan is made without a warehouse, only to be read.
func (w Warehouse) Offline() bool { return w.Describe == nil }

// Env is what the steps of one plan share.
type Env struct {
	Project   *model.Project
	Dialect   dialect.Dialect
	State     state.Store
	Warehouse Warehouse
	Catalog   *Catalog
	Mode      Mode
	// GeneratedView lets a reader see through the views that stand beside nodes.
	GeneratedView ViewQuery
	// FullRefresh says that the caller will set plan.FullRefresh.
	FullRefresh bool
	// RunsAtOnce says that the plan runs once, under the lock that it was made
	// under. It need not ask again what the Warehouse has just said.
	RunsAtOnce bool

	steps     map[*model.Node]*Step
	clocked   map[string]*model.Node
	directory *directory
	granting  granting
	// commits counts the commits that have been numbered.
	commits int
	// histories are those whose line may be left to the end of the run.
	histories []*history
	holdings  []holding
	sought    []sought
}

// NewEnv starts a plan.
func NewEnv(project *model.Project, d dialect.Dialect, warehouse Warehouse, mode Mode) *Env {
	env := &Env{
		Project: project, Dialect: d, State: warehouse.Store, Warehouse: warehouse, Mode: mode,
		steps: map[*model.Node]*Step{},
	}
	if warehouse.Offline() {
		env.State = state.For(project.Target, d)
	}
	env.Catalog = newCatalog(env)
	return env
}

// Result is the name to which one of the project's tables or views is written.
func (e *Env) Result(name string) sqltext.Table {
	return sqltext.Table{Schema: e.Project.Target.Schema, Name: name}
}

// Input is the name by which it is read.
func (e *Env) Input(name string) sqltext.Table {
	if table, found := e.Warehouse.Elsewhere[name]; found {
		return table
	}
	return e.Result(name)
}

// QueryColumns returns what a node's step passed to Yields, in this plan or
// else in its last run. For an activity they include its feature columns.
func (e *Env) QueryColumns(node *model.Node) (sqltype.Columns, bool) {
	if d := e.Warehouse.Deferral; d != nil && d.Takes(node) {
		built, found := d.built(node)
		return built.Columns, found
	}
	if s := e.steps[node]; s != nil && s.Memory.columns != nil {
		return s.Memory.columns, true
	}
	built, found := e.Warehouse.Snapshot.Nodes[node.Name]
	return built.Columns, found
}

// StandIn is a SELECT of some columns and no row.
func (e *Env) StandIn(columns sqltype.Columns) sqltext.SQL {
	return sqltext.Expr("select {1} where false", e.nulls(columns))
}

func (e *Env) nulls(columns sqltype.Columns) sqltext.SQL {
	return sqltext.Each(", ", columns, func(column sqltype.Column) sqltext.SQL {
		return sqltext.Expr("{1} as {2}", dialect.Cast(e.Dialect, sqltext.Null, column.Type), sqltext.Ident(column.Name))
	})
}

// hasBookkeeping reports whether the bookkeeping tables exist when the plan runs.
func (e *Env) hasBookkeeping() bool { return e.Mode.Writes() || e.Warehouse.Snapshot.Exists }
