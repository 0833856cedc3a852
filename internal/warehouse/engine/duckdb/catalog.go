package duckdb

import (
	"context"
	"regexp"

	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/engine"
)

func (s *session) Describe(ctx context.Context, sql string) (sqltype.Columns, error) {
	rows, err := s.figures(ctx, "describe ", sql)
	if err != nil {
		return nil, err
	}
	columns := make(sqltype.Columns, len(rows))
	for i, row := range rows {
		columns[i] = sqltype.Column{Name: row[0].Text, Type: typeOf(row[1].Text)}
	}
	return columns, nil
}

func (s *session) Relations(ctx context.Context, schemas ...string) (map[sqltext.Table]engine.Relation, error) {
	return s.relationsIn(ctx, s.catalog, schemas...)
}

func (s *session) relationsIn(
	ctx context.Context, catalog string, schemas ...string,
) (map[sqltext.Table]engine.Relation, error) {
	s.priming.Wait()
	// Names ignore case here, so each schema is reported as it was asked for.
	rows, err := engine.Figures(ctx, s, sqltext.New(`
		select distinct wanted.name, table_name, table_oid not in (select table_oid from duckdb_tables()),
			table_oid in (
				select table_oid from duckdb_constraints() where contains(constraint_text, {mark})
				union all select view_oid from duckdb_views() where not internal and contains(sql, {mark})
			), column_name, data_type, column_index
		from duckdb_columns() join unnest(cast([{schemas}] as text[])) as wanted (name) on lower(schema_name) = lower(wanted.name)
		where database_name = {catalog}
		order by column_index`,
		sqltext.Holes{"schemas": sqltext.Texts(schemas), "mark": sqltext.Text(dialect.Mark), "catalog": sqltext.Text(catalog)}))
	return engine.RelationsOf(rows, func(rest []sqltype.Value) sqltype.Type { return typeOf(rest[0].Text) }), err
}

// Dependants goes by the words of their definitions, as DuckDB records no dependency of a view.
// It writes a space before a comma between tables, and none before one between columns.
func (s *session) Dependants(ctx context.Context, table sqltext.Table) ([]engine.Dependant, error) {
	rows, err := engine.Rows(ctx, s, sqltext.New(`
		with dependants as (
			select schema_name, index_name as name, false as is_view, cast(expressions as text) as definition
			from duckdb_indexes()
			where database_name = {catalog} and lower(schema_name) = lower({schema}) and lower(table_name) = lower({table})
			union all
			select schema_name, view_name, true, regexp_replace(sql, '^CREATE VIEW .*? AS ', '')
			from duckdb_views()
			where database_name = {catalog} and not internal
				and (regexp_matches(sql, {qualified}) or lower(schema_name) = lower({schema}) and regexp_matches(sql, {bare}))
		), columns as (
			select column_name, column_index from duckdb_columns()
			where database_name = {catalog} and lower(schema_name) = lower({schema}) and lower(table_name) = lower({table})
		)
		select schema_name, name, is_view, column_name
		from dependants left join columns on regexp_matches(regexp_replace(definition, {syntax}, ' ', 'g'),
			'(?i)(^|[^\pL\pN_])' || regexp_escape(column_name) || '($|[^\pL\pN_])')
		order by schema_name, name, column_index`, sqltext.Holes{
		"catalog": sqltext.Text(s.catalog), "schema": sqltext.Text(table.Schema), "table": sqltext.Text(table.Name),
		"syntax":    sqltext.Text(engine.SyntaxWords),
		"qualified": sqltext.Text(`(?is) AS .*[ (.]` + namePattern(table.Schema) + `\.` + namePattern(table.Name) + `[ ,);]`),
		"bare":      sqltext.Text(`(?i)(FROM|JOIN| ,) +\(*` + namePattern(table.Name) + `[ ,);]`),
	}))
	return engine.DependantsOf(rows, engine.Dependant{SurvivesWidening: true, SurvivesRemaking: true},
		engine.Dependant{}), err
}

func namePattern(name string) string { return `"?` + regexp.QuoteMeta(name) + `"?` }
