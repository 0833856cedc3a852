package dialect

import "github.com/xform/xform/internal/sql/sqltext"

// Sifter is a Dialect whose engine can test a column against a join's few values as it scans, and so skip
// the other columns of most rows. It does that only for a join with one equality.
type Sifter interface {
	// WithOutlier adds a row to a SELECT, with an unlikely text in one column and NULL in the others. Without
	// it, the engine would test texts that all start alike, such as cus_1 and cus_2, only by that start.
	WithOutlier(rows sqltext.SQL, column string) sqltext.SQL
	// IsAmong holds where a table of one column has a column's value, NULL too. It is slow for other expressions.
	IsAmong(column sqltext.Fragment, values sqltext.Table) sqltext.SQL
}

// WithOutlier is a Sifter's method, and otherwise leaves the rows as they are.
func WithOutlier(d Expressions, rows sqltext.SQL, column string) sqltext.SQL {
	if sifter, sifts := d.(Sifter); sifts {
		return sifter.WithOutlier(rows, column)
	}
	return rows
}
