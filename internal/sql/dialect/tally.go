package dialect

import (
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// Tallier is a dialect whose engine has a faster way to Tally than the portable one.
type Tallier interface {
	Tally(rows sqltext.SQL, columns sqltype.Columns) sqltext.SQL
}

// Tally selects rows whose _xf_side is 1 or -1 with one more column, _xf_surplus: the sum of
// the sides of all that are exactly alike in some columns. It may leave out those where that is 0.
func Tally(d Expressions, rows sqltext.SQL, columns sqltype.Columns) sqltext.SQL {
	if own, has := d.(Tallier); has {
		return own.Tally(rows, columns)
	}
	return sqltext.Expr("select *, sum(_xf_side) over (partition by {1}) as _xf_surplus\nfrom (\n  {2}\n) as both_sides",
		Exactly(d, columns), rows)
}

// Exactly lists the Exact values of some columns.
func Exactly(d Expressions, columns sqltype.Columns) sqltext.SQL {
	return sqltext.Each(", ", columns, func(column sqltype.Column) sqltext.SQL {
		return d.Exact(sqltext.Ident(column.Name), column.Type)
	})
}
