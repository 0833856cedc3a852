package duckdb

import (
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/dialect/common"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

func (spelling) WorkTable(_, name string) sqltext.Table { return sqltext.Table{Name: name} }

func (spelling) CreateWorkTable(table sqltext.Table, query sqltext.SQL) []sqltext.SQL {
	return []sqltext.SQL{sqltext.Expr("create or replace temp table {1} as\n{2}", table, query)}
}

func (spelling) DropWorkTables(tables []sqltext.Table) []sqltext.SQL {
	drops := make([]sqltext.SQL, len(tables))
	for i, table := range tables {
		drops[i] = sqltext.Expr("drop table if exists temp.main.{1}", table)
	}
	return drops
}

// CreateTable leaves the Identifier uncompressed: packing it saves little, and
// would be the largest cost of every write and of every search for keys.
func (s spelling) CreateTable(table dialect.TableDefinition) []sqltext.SQL {
	return []sqltext.SQL{common.CreateTable(table, func(column sqltype.Column) sqltext.SQL {
		if column.Name == table.Identifier {
			return sqltext.Expr("{1} using compression uncompressed", s.Type(column.Type))
		}
		return s.Type(column.Type)
	}, sqltext.Expr("check ({1} <> '')", sqltext.Text(dialect.Mark)))}
}

// FinishTable adds no index: scans skip by each block's range of values, and
// an index would slow every write and forbid changing columns.
func (spelling) FinishTable(dialect.TableDefinition) []sqltext.SQL { return nil }

func (s spelling) Retype(table sqltext.Table, column string, from, to sqltype.Type) []sqltext.SQL {
	return common.Retype(s, table, column, from, to)
}

func (s spelling) Blank(table sqltext.Table, column string, to sqltype.Type) []sqltext.SQL {
	return common.Blank(s, table, column, to)
}

// Comments implements dialect.Commenter.
func (spelling) Comments(relation sqltext.Table) sqltext.SQL {
	return sqltext.New(`
		select column_name, comment from (
			select database_name, schema_name, table_name, column_name, comment from duckdb_columns()
			union all select database_name, schema_name, table_name, null, comment from duckdb_tables()
			union all select database_name, schema_name, view_name, null, comment from duckdb_views()
		)
		where database_name = current_database() and lower(schema_name) = lower({schema}) and lower(table_name) = lower({name})
			and comment is not null`, sqltext.Holes{"schema": sqltext.Text(relation.Schema), "name": sqltext.Text(relation.Name)})
}

func (spelling) ReplaceView(view sqltext.Table, query sqltext.SQL) []sqltext.SQL {
	return common.ReplaceView(view, query)
}

func (spelling) RelationExists(table sqltext.Table) sqltext.SQL {
	catalog := sqltext.Const("current_database()")
	if table.Catalog != "" {
		catalog = sqltext.Text(table.Catalog)
	}
	return sqltext.New(`
		exists (
			select 1 from (
				select database_name, schema_name, table_name from duckdb_tables()
				union all select database_name, schema_name, view_name from duckdb_views()
			)
			where database_name = {catalog} and lower(schema_name) = lower({schema}) and lower(table_name) = lower({name})
		)`, sqltext.Holes{"catalog": catalog, "schema": sqltext.Text(table.Schema), "name": sqltext.Text(table.Name)})
}

// RowID implements dialect.Locator.
func (spelling) RowID(alias sqltext.Fragment) sqltext.SQL { return sqltext.Expr("{1}.rowid", alias) }

// HidesRowID implements dialect.Locator.
func (spelling) HidesRowID(columns sqltype.Columns) bool { return columns.Has("rowid") }

// IsFound implements dialect.Locator. The optimiser takes a list for one row.
// Left to guess how many ids there are, it may hash the whole table instead.
func (s spelling) IsFound(alias sqltext.Fragment, ids sqltext.SQL) sqltext.SQL {
	return sqltext.New(`
		{id} in (
			select unnest(list(id)) from (
				{ids}
			) as found (id)
		)`, sqltext.Holes{"id": s.RowID(alias), "ids": ids})
}

// Apply deletes and inserts the rows that are Located. That is faster than an
// update, which makes the next checkpoint write each touched column's row group again.
func (s spelling) Apply(change plan.Apply) []sqltext.SQL {
	if change.Effect != plan.Changes {
		return common.Apply(s, change)
	}
	if change.Keyless {
		return []sqltext.SQL{s.deleteCopies(change), common.Insert(change, common.Is(plan.OpAdd))}
	}
	if change.Located {
		return []sqltext.SQL{
			sqltext.Expr("delete from {1} as stored\nwhere {2}", change.Table, s.IsFound(sqltext.Const("stored"),
				sqltext.Expr("select {1} from (\n  {2}\n) as incoming\nwhere not {3}",
					sqltext.Ident(plan.RowIDColumn), change.Rows, common.Is(plan.OpAdd)))),
			common.Insert(change, sqltext.Expr("not {1}", common.Is(plan.OpRemove))),
		}
	}
	matched := change
	matched.Rows = sqltext.Expr("select * from (\n  {1}\n) as incoming\nwhere not {2}", change.Rows, common.Is(plan.OpAdd))
	deletes := s.deleteWhatUpdateMisses(change)
	return append(deletes,
		common.Merge(matched, common.Match(s, change),
			sqltext.Expr("when matched and {1} then delete", common.Is(plan.OpRemove)),
			s.whenKeyIsRespelled(change), common.WhenMatchedUpdate(change),
			sqltext.When(len(deletes) > 0, common.WhenNotMatchedInsert(change, common.Is(plan.OpChange)))),
		common.Insert(change, common.Is(plan.OpAdd)))
}

// deleteCopies finds each stored row once, however many equal removals there are.
func (s spelling) deleteCopies(change plan.Apply) sqltext.SQL {
	same := sqltext.Each("\nand ", change.Key, func(column sqltype.Column) sqltext.SQL {
		return sqltext.Expr("{1} is not distinct from {2}", s.Exact(sqltext.Column("stored", column.Name), column.Type),
			s.Exact(sqltext.Column("incoming", column.Name), column.Type))
	})
	if s.HidesRowID(change.Columns) {
		return common.DeleteCopies(s, change, same)
	}
	stored := sqltext.Const("stored")
	holes := sqltext.Holes{
		"id": s.RowID(stored), "searched": change.Table, "rows": change.Rows, "removes": common.Is(plan.OpRemove), "same": same,
	}
	if !change.Among.IsZero() {
		holes["id"], holes["searched"] = sqltext.Column("stored", plan.RowIDColumn), sqltext.Expr("(\n  {1}\n)", change.Among)
	}
	return sqltext.Expr("delete from {1} as stored\nwhere {2}", change.Table, s.IsFound(stored, sqltext.New(`
		select {id}
		from {searched} as stored
		semi join (select * from ({rows}) as incoming where {removes}) as incoming
			on {same}`, holes)))
}

// whenKeyIsRespelled sets a key that is equal and not the same, as under a collation.
// Setting every key would be refused where a foreign key refers to it.
func (s spelling) whenKeyIsRespelled(change plan.Apply) sqltext.SQL {
	differs := sqltext.Each(" or ", change.Key, func(column sqltype.Column) sqltext.SQL {
		stored, incoming := sqltext.Column("stored", column.Name), sqltext.Column("incoming", column.Name)
		return sqltext.When(column.Type == sqltype.Text, sqltext.Expr("{1} <> {2}", s.Bytewise(stored), s.Bytewise(incoming)))
	})
	return sqltext.When(!differs.IsZero(),
		sqltext.Expr("when matched and ({1}) then update set {2}", differs, common.Assignments(change.Columns)))
}
