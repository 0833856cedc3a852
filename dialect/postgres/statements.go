package postgres

import (
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/dialect/common"
	"github.com/xform/xform/internal/sql/dialect/pglock"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

func (spelling) WorkTable(_, name string) sqltext.Table {
	if len(name) > identifierBytes {
		name = distinctName(name, name)
	}
	return sqltext.Table{Name: name}
}

func distinctName(readable, identity string) string {
	return common.DistinctName(readable, identity, identifierBytes)
}

func (s spelling) CreateWorkTable(table sqltext.Table, query sqltext.SQL) []sqltext.SQL {
	return append(s.DropWorkTables([]sqltext.Table{table}),
		sqltext.Expr("create temp table {1} as\n{2}", table, query),
		// Nothing analyses a temporary table by itself, and joins to it would be planned blind.
		analyze(table, workStatistics))
}

// These are statistics targets. The usual 100 samples 30,000 rows, which take longer to sort than most tables take
// to fill. A new table's serves until autovacuum, which counts the rows of the same transaction as changes, analyses it.
const (
	workStatistics  = 10
	firstStatistics = 30
)

func analyze(table sqltext.Table, target int) sqltext.SQL {
	return sqltext.Expr("set local default_statistics_target = {1}; analyze {2}; set local default_statistics_target to default",
		sqltext.Int(target), table)
}

func (spelling) DropWorkTables(tables []sqltext.Table) []sqltext.SQL {
	if len(tables) == 0 {
		return nil
	}
	return []sqltext.SQL{sqltext.Expr("drop table if exists {1}",
		sqltext.Each(", ", tables, func(table sqltext.Table) sqltext.SQL { return sqltext.Expr("pg_temp.{1}", table) }))}
}

func (s spelling) CreateTable(table dialect.TableDefinition) []sqltext.SQL {
	create := common.CreateTable(table, func(column sqltype.Column) sqltext.SQL { return s.Type(column.Type) })
	return append([]sqltext.SQL{create}, s.Adopt(table.Table, false)...)
}

// Adopt implements dialect.Marker with a constraint or a rule that does nothing.
// A publication refuses to change the rows of a table that has no replica identity.
func (spelling) Adopt(relation sqltext.Table, isView bool) []sqltext.SQL {
	mark := sqltext.Const(dialect.Mark)
	if isView {
		return []sqltext.SQL{sqltext.Expr("create or replace rule {1} as on delete to {2} do also nothing", mark, relation)}
	}
	return []sqltext.SQL{sqltext.Expr(
		"alter table {1} replica identity full, drop constraint if exists {2}, add constraint {2} check (true) not valid",
		relation, mark)}
}

// IsMarked implements dialect.Marker.
func (spelling) IsMarked(relation sqltext.Table) sqltext.SQL {
	return pglock.IsMarked(sqltext.Expr("to_regclass({1})", nameText(relation)))
}

func (s spelling) Blank(table sqltext.Table, column string, to sqltype.Type) []sqltext.SQL {
	return common.Blank(s, table, column, to)
}

func (s spelling) Retype(table sqltext.Table, column string, from, to sqltype.Type) []sqltext.SQL {
	return common.Retype(s, table, column, from, to)
}

func (spelling) RelationExists(table sqltext.Table) sqltext.SQL {
	return sqltext.Expr("(to_regclass({1}) is not null)", nameText(table))
}
