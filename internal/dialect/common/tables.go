package common

import (
	"github.com/xform/xform/internal/dialect"
	"github.com/xform/xform/internal/sqltext"
	"github.com/xform/xform/internal/sqltype"
)

// CreateTable spells an empty table, without any of its hints.
func CreateTable(d dialect.Expressions, table dialect.TableDefinition) sqltext.SQL {
	return sqltext.New(`
		create table {table} (
			{columns}
		)`, sqltext.Holes{
		"table": table.Table,
		"columns": sqltext.Each(",\n", table.Columns, func(column sqltype.Column) sqltext.SQL {
			return sqltext.Expr("{1} {2}", sqltext.Ident(column.Name), d.Type(column.Type))
		}),
	})
}

// Retype changes a column's type in one statement.
func Retype(d dialect.Expressions, table sqltext.Table, column string, from, to sqltype.Type) []sqltext.SQL {
	name := sqltext.Ident(column)
	return []sqltext.SQL{sqltext.Expr("alter table {1} alter column {2} type {3} using {4}",
		table, name, d.Type(to), d.Convert(name, from, to))}
}
