package dialect

import "github.com/xform/xform/internal/sqltext"

// Locator is a Dialect whose engine numbers a table's rows, stably within a
// transaction, and fetches or deletes by that number faster than by any column.
type Locator interface {
	// RowID is the bigint of an alias's row. The table has no column that hides it.
	RowID(alias sqltext.Fragment) sqltext.SQL
}
