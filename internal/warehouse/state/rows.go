package state

import (
	"slices"

	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// Row gives values to some of a table's columns, its key among them. It must not change once it has been written.
type Row map[string]sqltext.Fragment

// Put writes one row, or the given columns of the stored row with its key.
func (s Store) Put(table Table, row Row) plan.Apply {
	return s.write(table, plan.Upsert, []Row{row})
}

// Update is Put for a row that is known to be stored.
func (s Store) Update(table Table, row Row) plan.Exec {
	return plan.Exec{SQL: sqltext.Later(func() sqltext.SQL {
		var key, others []sqltext.SQL
		for _, name := range table.Columns.Names() {
			switch value, given := row[name]; {
			case slices.Contains(table.Key, name):
				key = append(key, sqltext.Expr("{1} = {2}", sqltext.Ident(name), value))
			case given:
				others = append(others, sqltext.Expr("{1} = {2}", sqltext.Ident(name), value))
			}
		}
		return sqltext.Expr("update {1} set\n  {2}\nwhere {3}", table, sqltext.Join(",\n", others), sqltext.And(key...))
	})}
}

// Add writes rows whose keys are new. All have the same columns.
func (s Store) Add(table Table, rows ...Row) plan.Apply { return s.write(table, plan.Insert, rows) }

func (s Store) write(table Table, effect plan.Effect, rows []Row) plan.Apply {
	columns := make(sqltype.Columns, 0, len(rows[0]))
	for _, column := range table.Columns {
		if _, given := rows[0][column.Name]; given {
			columns = append(columns, column)
		}
	}
	values := sqltext.Later(func() sqltext.SQL {
		return sqltext.Each(",\n", rows, func(row Row) sqltext.SQL {
			return sqltext.Expr("({1})", sqltext.Each(", ", columns, func(column sqltype.Column) sqltext.SQL {
				return row[column.Name].SQL()
			}))
		})
	})
	return plan.Apply{
		Table: table.Table, Effect: effect, Columns: columns, Key: table.Columns.Pick(table.Key), Values: values,
		Rows: sqltext.Later(func() sqltext.SQL {
			return sqltext.New(`
				select * from (values
					{values}
				) as given ({names})`, sqltext.Holes{"values": values, "names": sqltext.Idents(columns.Names())})
		}),
	}
}
