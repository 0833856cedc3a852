package trino

import (
	"fmt"
	"strings"

	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/dialect/common"
	"github.com/xform/xform/internal/sql/dialect/iceberg"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

var unfitForMetastore = lazy.Regexp(`\W`)

func (spelling) WorkTable(stateSchema, name string) sqltext.Table {
	name = iceberg.WorkPrefix + strings.TrimPrefix(name, "_xf_")
	if plain := unfitForMetastore().ReplaceAllString(name, "_"); plain != name || len(name) > identifierBytes {
		name = common.DistinctName(plain, name, identifierBytes)
	}
	return sqltext.Table{Schema: stateSchema, Name: name}
}

func (spelling) CreateWorkTable(table sqltext.Table, query sqltext.SQL) []sqltext.SQL {
	return []sqltext.SQL{sqltext.Expr("create or replace table {1} as\n{2}", table, query)}
}

func (spelling) DropWorkTables(tables []sqltext.Table) []sqltext.SQL {
	drops := make([]sqltext.SQL, len(tables))
	for i, table := range tables {
		drops[i] = sqltext.Expr("drop table if exists {1}", table)
	}
	return drops
}

func (spelling) CreateSchema(name string) []sqltext.SQL {
	return []sqltext.SQL{sqltext.Expr("create schema if not exists {1}", sqltext.Ident(name))}
}

// buckets bounds a table's partitions, as Trino refuses to write more than 100
// at once. Time is not a partition for that reason: files are sorted by it, and
// a read skips those whose range of times misses its window.
const buckets = 64

func (s spelling) CreateTable(table dialect.TableDefinition) []sqltext.SQL {
	quoted := func(column string) string { return sqltext.Ident(strings.ToLower(column)).String() }
	properties := sqltext.Join(", ", []sqltext.SQL{
		sqltext.Const("format_version = 2"),
		sqltext.When(table.Partition != "",
			sqltext.Expr("partitioning = array[{1}]",
				sqltext.Text(fmt.Sprintf("bucket(%s, %d)", quoted(table.Partition), buckets)))),
		sqltext.When(table.Time != "", sqltext.Expr("sorted_by = array[{1}]", sqltext.Text(quoted(table.Time)))),
	})
	create := common.CreateTable(table, func(column sqltype.Column) sqltext.SQL { return s.declare(column.Type) })
	return []sqltext.SQL{sqltext.Expr("{1} comment {2} with ({3})", create, sqltext.Text(iceberg.TableComment), properties)}
}

func (s spelling) declare(t sqltype.Type) sqltext.SQL {
	if t.Kind == sqltype.KindJSON {
		return sqltext.Expr("{1} comment {2}", s.Type(t), sqltext.Text(iceberg.JSONComment))
	}
	return s.Type(t)
}

func (spelling) FinishTable(dialect.TableDefinition) []sqltext.SQL { return nil }

// Retype fills a new column, which comes last, where Iceberg cannot widen the
// old one. It first tries the conversion, so that a bad value changes nothing.
func (s spelling) Retype(table sqltext.Table, column string, from, to sqltype.Type) []sqltext.SQL {
	old, spare := sqltext.Ident(column), sqltext.Ident("_xf_retyped")
	if widens(from, to) {
		return []sqltext.SQL{sqltext.Expr("alter table {1} alter column {2} set data type {3}", table, old, s.Type(to))}
	}
	converted := s.Convert(old, from, to)
	return []sqltext.SQL{
		sqltext.Expr("select count({1}) from {2}", converted, table),
		sqltext.Expr("alter table {1} add column {2} {3}", table, spare, s.declare(to)),
		sqltext.Expr("update {1} set {2} = {3} where {4} is not null", table, spare, converted, old),
		sqltext.Expr("alter table {1} drop column {2}", table, old),
		sqltext.Expr("alter table {1} rename column {2} to {3}", table, spare, old),
	}
}

func (s spelling) Blank(table sqltext.Table, column string, to sqltype.Type) []sqltext.SQL {
	old, spare := sqltext.Ident(column), sqltext.Ident("_xf_retyped")
	return []sqltext.SQL{
		sqltext.Expr("alter table {1} add column {2} {3}", table, spare, s.declare(to)),
		sqltext.Expr("alter table {1} drop column {2}", table, old),
		sqltext.Expr("alter table {1} rename column {2} to {3}", table, spare, old),
	}
}

// Comments implements dialect.Commenter.
func (spelling) Comments(relation sqltext.Table) sqltext.SQL {
	return sqltext.New(`
		select column_name, comment from information_schema.columns
		where table_schema = {schema} and table_name = {name} and comment <> {json}
		union all
		select null, comment from system.metadata.table_comments
		where catalog_name = current_catalog and schema_name = {schema} and table_name = {name} and comment <> {own}`,
		sqltext.Holes{
			"schema": sqltext.Text(strings.ToLower(relation.Schema)), "name": sqltext.Text(strings.ToLower(relation.Name)),
			"json": sqltext.Text(iceberg.JSONComment), "own": sqltext.Text(iceberg.TableComment),
		})
}

func widens(from, to sqltype.Type) bool {
	if from.Kind == sqltype.KindDecimal && to.Kind == sqltype.KindDecimal {
		return from.Scale == to.Scale && from.Precision <= to.Precision
	}
	return from == sqltype.Integer && to == sqltype.BigInt
}

func (spelling) ReplaceView(view sqltext.Table, query sqltext.SQL) []sqltext.SQL {
	return common.ReplaceView(view, query)
}

func (spelling) RelationExists(table sqltext.Table) sqltext.SQL {
	return sqltext.Expr("exists (select 1 from information_schema.tables where table_schema = {1} and table_name = {2})",
		sqltext.Text(strings.ToLower(table.Schema)), sqltext.Text(strings.ToLower(table.Name)))
}

// Apply is always one statement, which Iceberg commits as one snapshot.
func (s spelling) Apply(change plan.Apply) []sqltext.SQL {
	if change.Effect != plan.Changes {
		return common.Apply(s, change)
	}
	removes := common.Is(plan.OpRemove)
	match, update := common.Match(s, change), common.WhenMatchedUpdate(change)
	if change.Keyless {
		match, update, change.Rows = sqltext.And(removes, match), sqltext.SQL{}, common.RemovingOnce(s, change)
	}
	return []sqltext.SQL{common.Merge(change, match,
		sqltext.Expr("when matched and {1} then delete", removes), update,
		common.WhenNotMatchedInsert(change, sqltext.Expr("not {1}", removes)))}
}

// Rename gives the new name in full, or it would be in the session's schema.
func (spelling) Rename(from, to sqltext.Table, isView bool) sqltext.SQL {
	return common.Rename(from, to, isView)
}
