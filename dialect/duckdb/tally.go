package duckdb

import (
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// Tally implements dialect.Tallier. Grouping the rows, and repeating the few groups that do not cancel, spares a sort.
func (s spelling) Tally(rows sqltext.SQL, columns sqltype.Columns) sqltext.SQL {
	groups, values := []sqltext.SQL{dialect.Exactly(s, columns)}, make([]sqltext.SQL, len(columns))
	for i, column := range columns {
		values[i] = sqltext.Ident(column.Name)
		switch {
		case column.Type == sqltype.Text:
			groups = append(groups, values[i]) // A second key is cheaper than a copy of each group's text.
		case isExactAsText(column.Type):
			values[i] = sqltext.Expr("first({1}) as {1}", values[i])
		}
	}
	return sqltext.New(`
		select *, case when unnest(range(_xf_copies)) < (_xf_copies + _xf_surplus) // 2 then 1 else -1 end as _xf_side
		from (
			select {values}, count(*) as _xf_copies, cast(sum(_xf_side) as bigint) as _xf_surplus
			from (
				{rows}
			) as both_sides
			group by {groups}
			having _xf_surplus <> 0
		) as unequal`, sqltext.Holes{"values": sqltext.Join(", ", values), "groups": sqltext.Join(", ", groups), "rows": rows})
}
