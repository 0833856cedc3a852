package trino

import (
	"context"
	"database/sql"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/dialect/iceberg"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/engine"
)

func (s *session) Describe(ctx context.Context, query string) (sqltype.Columns, error) {
	types, err := s.describe(ctx, s.ownWorkTables(query))
	return columnsOf(types), s.note(err)
}

// describe asks for no rows, which Trino answers without reading a table.
// PREPARE would carry the query in an HTTP header, which has too little room.
func (s *session) describe(ctx context.Context, query string) (types []*sql.ColumnType, err error) {
	const prefix = "select * from ("
	err = s.exchange(ctx, prefix+query+"\n) limit 0", len(prefix), func(rows *sql.Rows) error {
		if types, err = rows.ColumnTypes(); err == nil {
			rows.Next()
		}
		return err
	})
	return types, err
}

func (s *session) Relations(ctx context.Context, schemas ...string) (map[sqltext.Table]engine.Relation, error) {
	if len(schemas) == 0 {
		return nil, nil
	}
	asked := map[string]string{}
	for _, schema := range schemas {
		asked[strings.ToLower(schema)] = schema
	}
	rows, err := s.rows(ctx, sqltext.Expr(`
		select table_schema, table_name, table_type = 'VIEW', is_marked, column_name,
			if(starts_with(comment, {2}), 'json', data_type)
		from (select table_schema, table_name, table_type from information_schema.tables where table_schema in ({1})) as tables
		join (
			select table_schema, table_name, column_name, data_type, comment, ordinal_position
			from information_schema.columns where table_schema in ({1})
		) as columns using (table_schema, table_name)
		left join (
			select table_schema, table_name, bool_or(is_marked) as is_marked from (
				select table_schema, table_name, strpos(view_definition, {4}) > 0 as is_marked
				from information_schema.views where table_schema in ({1})
				union all
				select schema_name, table_name, comment is not null
				from system.metadata.table_comments where catalog_name = current_catalog and schema_name in ({1})
			)
			group by 1, 2
		) as marks using (table_schema, table_name)
		where not regexp_like(table_name, {3})
		order by ordinal_position`,
		sqltext.Texts(slices.Collect(maps.Keys(asked))), sqltext.Text(iceberg.JSONComment), sqltext.Text(ownRelations),
		sqltext.Text(dialect.Mark)))
	for _, row := range rows {
		row[0].Text = asked[row[0].Text]
	}
	return engine.RelationsOf(rows, func(rest []sqltype.Value) sqltype.Type { return typeOf(rest[0].Text) }), s.note(err)
}

// ownRelations matches the tables and views that stand in for what other engines keep out of sight.
var ownRelations = workTablePattern + "|^" + leasePrefix + "|^" + journalName + "$"

// Dependants goes by the words of the views in the table's own schema, as Trino records no dependencies.
func (s *session) Dependants(ctx context.Context, table sqltext.Table) ([]engine.Dependant, error) {
	rows, err := s.rows(ctx, sqltext.New(`
		select views.table_schema, views.table_name, true, column_name
		from information_schema.views
		left join (
			select column_name, ordinal_position from information_schema.columns where table_schema = {schema} and table_name = {table}
		) as columns on regexp_like(regexp_replace(view_definition, {syntax}, ' '), '(?i)(^|[^\w$])\Q' || column_name || '\E($|[^\w$])')
		where views.table_schema = {schema} and regexp_like(view_definition, {mention})
		order by views.table_name, ordinal_position`, sqltext.Holes{
		"schema": sqltext.Text(strings.ToLower(table.Schema)), "table": sqltext.Text(strings.ToLower(table.Name)),
		"syntax":  sqltext.Text(engine.SyntaxWords),
		"mention": sqltext.Text(`(?i)(FROM|JOIN|,)[\s(]+(\S+\.)?"?` + regexp.QuoteMeta(table.Name) + `"?([\s,)]|$)`),
	}))
	return engine.DependantsOf(rows, engine.Dependant{SurvivesRemaking: true}, engine.Dependant{}), s.note(err)
}
