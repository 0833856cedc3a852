package app

import (
	"context"

	"github.com/xform/xform/internal/planning/step"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/engine"
	"github.com/xform/xform/internal/warehouse/runner"
	"github.com/xform/xform/internal/warehouse/state"
)

// Inspect is the prepare phase: all that planning asks of a warehouse. It writes nothing.
func (w *Warehouse) Inspect(ctx context.Context) (step.Warehouse, error) {
	snapshot, err := w.Store.Read(ctx, w.Session)
	if err != nil {
		return step.Warehouse{}, err
	}
	return w.inspectWith(ctx, snapshot)
}

// inspectWith is Inspect for a caller that holds a snapshot which is still true.
func (w *Warehouse) inspectWith(ctx context.Context, snapshot state.Snapshot) (_ step.Warehouse, err error) {
	session := w.Session
	var erasure state.Erasure
	if snapshot.Exists {
		if erasure, err = w.Store.ReadErasure(ctx, session); err != nil {
			return step.Warehouse{}, err
		}
	}
	relations, err := session.Relations(ctx, w.Target.Schema, w.Store.Schema)
	rows := func(query sqltext.SQL) ([][]sqltype.Value, error) { return engine.Figures(ctx, session, query) }
	return step.Warehouse{
		Store: w.Store, Relations: relations, Snapshot: snapshot, Erasure: erasure,
		Describe: func(query sqltext.SQL) (sqltype.Columns, error) {
			rendered := query.RenderFor(w.Dialect, func(v sqltext.Var) string {
				return dialect.Cast(w.Dialect, sqltext.Null, v.Type()).String()
			})
			columns, err := session.Describe(ctx, rendered.Text)
			return columns, runner.Explain(err, rendered)
		},
		Dependants: func(table sqltext.Table) ([]engine.Dependant, error) { return session.Dependants(ctx, table) },
		Query:      rows,
		QueryAhead: func(query sqltext.SQL) func() ([][]sqltype.Value, error) {
			return func() ([][]sqltype.Value, error) { return rows(query) }
		},
	}, err
}
