package dialect

import (
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// Locator is a Dialect whose engine numbers a table's rows, stably within a
// transaction, and fetches or deletes by that number faster than by any column.
type Locator interface {
	// RowID is the bigint of an alias's row. The table has no column that hides it.
	RowID(alias sqltext.Fragment) sqltext.SQL
	// HidesRowID reports whether one of some columns would.
	HidesRowID(columns sqltype.Columns) bool
	// IsFound holds for an alias's rows whose RowID a query selects, which it does for few of them.
	IsFound(alias sqltext.Fragment, ids sqltext.SQL) sqltext.SQL
}

// Prober is a Dialect whose engine has indexes, but would often rather scan a whole table than use them for a join.
type Prober interface {
	// ProbeJoin follows "from <few rows>", and joins each of them through an index to a table's rows.
	ProbeJoin(table sqltext.Table, alias, on sqltext.Fragment) sqltext.SQL
}

// Counter is a Dialect whose engine compares each row of a window with the next, unless a frame says that ties do not matter.
type Counter interface {
	// CountingFrame ends a window that only row_number, lag and lead use.
	CountingFrame() sqltext.SQL
}

// KeyMatcher is a Dialect whose engine is much slower at SameKey than at plain equality.
type KeyMatcher interface {
	// SameKeyKnowing is SameKey, given a variable that is true only if one of the values cannot be NULL.
	SameKeyKnowing(isNeverNull sqltext.Var, a, b sqltext.Fragment, t sqltype.Type) sqltext.SQL
}
