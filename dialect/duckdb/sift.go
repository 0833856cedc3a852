package duckdb

import "github.com/xform/xform/internal/sql/sqltext"

// WithOutlier implements dialect.Sifter. The last character of Unicode makes the range of first bytes so
// wide that DuckDB builds a Bloom filter, and keeps the lower bound by which it skips blocks.
func (spelling) WithOutlier(rows sqltext.SQL, column string) sqltext.SQL {
	return sqltext.Expr("{1}\nunion all by name select chr(1114111) as {2}", rows, sqltext.Spelling(column))
}

// IsAmong implements dialect.Sifter. An "in" with an "or" for NULL would mark every row.
func (spelling) IsAmong(column sqltext.Fragment, values sqltext.Table) sqltext.SQL {
	return sqltext.Expr("exists (select 1 from {1} as _xf_among (_xf_value) where _xf_value is not distinct from {2})",
		values, column)
}
