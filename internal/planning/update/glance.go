package update

import (
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
)

// differs is true until a glance has found that there is nothing to do.
func (u *staging) differs() sqltext.Var { return u.Flag("window_differs") }

// glancesFirst holds when the query itself is glanced at, before any staging. A quick
// node's time goes on statements rather than on rows, and this way a run with
// nothing new needs only one; a slow query must not be read twice.
func (u *staging) glancesFirst() plan.Condition {
	if u.parks() {
		return plan.Any{}
	}
	return plan.All{plan.Is(u.Memory.IsQuick), plan.Not{Condition: plan.Any{u.Empty, u.Decision.Rebuilds()}}}
}

// glance compares rows with only the stored window, so that a run with nothing new
// never searches the whole table for keys. Rows that equal stored ones are also valid.
func (u *staging) glance(rows sqltext.SQL) plan.Set {
	var movesWatermark sqltext.SQL
	if u.Time != "" && !u.Mode.Reconciles() {
		movesWatermark = sqltext.Expr(" or {1}", u.isNewest())
	}
	return plan.Set{Why: "See whether anything differs.", Vars: []sqltext.Var{u.differs()}, Query: sqltext.New(`
		select true
		from (
			{both_sides}
		) as both_sides
		group by {columns}
		having sum(_xf_side) > 0 or sum(_xf_side) < 0 and {removes}{moves_watermark}
		limit 1`, sqltext.Holes{
		"both_sides": bothSides(rows, u.Stored, u.covered()), "columns": dialect.Exactly(u.Dialect, u.columns),
		"removes": u.removes, "moves_watermark": movesWatermark,
	})}
}

// covered filters the stored rows, called old, to the times that this run reads.
func (u *staging) covered() sqltext.SQL {
	if u.Time == "" {
		return sqltext.Bool(true)
	}
	at := old(u.Time)
	// Without a key, a row after now cannot be looked for in the query, so only a resync removes it.
	var due sqltext.SQL
	if len(u.key) == 0 && !u.Settings.AllowFutureData {
		due = sqltext.Expr("({1} or {2})", u.isDue(at), u.Decision.Resync)
	}
	return sqltext.And(sqltext.Expr("({1} is null or {2} >= {1})", u.readFrom, at), u.isAfterFloor(at), u.isBeforeEnd(at),
		due)
}

// isNewest holds for a row whose time can become the watermark.
func (u *staging) isNewest() sqltext.SQL {
	return sqltext.Expr("{1} <= {2} and ({3} is null or {1} > {3})", sqltext.Ident(u.Time), plan.Now, u.Memory.Watermark)
}
