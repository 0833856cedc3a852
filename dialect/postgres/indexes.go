package postgres

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// A B-tree refuses an entry of more than about 2,700 bytes. It is also the fastest index, so each
// lookup has one until a long value arrives, and from then on an index of another kind for each column.
const (
	longEntryBytes = 2000
	// indexColumnLimit is the most columns that an index may have.
	indexColumnLimit = 32
)

// index is one of xform's own.
type index struct {
	table   sqltext.Table
	columns sqltype.Columns
}

func (spelling) FinishTable(table dialect.TableDefinition) []sqltext.SQL {
	var statements []sqltext.SQL
	for _, lookup := range indexesOf(table.Table, table.Columns, table.Lookups) {
		if !slices.ContainsFunc(lookup.columns, canBeLong) {
			statements = append(statements, lookup.create(table.HasFixedTypes))
			continue
		}
		statements = append(statements, doBlock(sqltext.New(`
			begin
				{create};
			exception when program_limit_exceeded then
				{instead};
			end`, sqltext.Holes{"create": lookup.create(table.HasFixedTypes), "instead": lookup.createForLongValues()})))
	}
	if table.Time != "" {
		for _, window := range indexesOf(table.Table, table.Columns, [][]string{{table.Partition, table.Time}}) {
			statements = append(statements, window.create(table.HasFixedTypes))
		}
	}
	if table.IsFilledNew {
		return append(statements, analyze(table.Table, firstStatistics))
	}
	return append(statements, sqltext.Expr("analyze {1}", table.Table))
}

func indexesOf(table sqltext.Table, columns sqltype.Columns, lookups [][]string) []index {
	var indexes []index
	for _, names := range lookups {
		usable := slices.DeleteFunc(columns.Pick(names), func(column sqltype.Column) bool {
			return column.Type.Kind == sqltype.KindJSON || comparableType(column.Type) != column.Type
		})
		if len(usable) > 0 {
			indexes = append(indexes, index{table, usable[:min(len(usable), indexColumnLimit)]})
		}
	}
	return indexes
}

func (i index) name(method string) string {
	names := i.columns.Names()
	return distinctName("_xf_"+i.table.Name+"_"+strings.Join(names, "_"), fmt.Sprintf("%q %q%s", i.table.Name, names, method))
}

// create orders text by its bytes where it may. That is several times quicker than by a language's rules
// and finds the same rows, but would keep the column from becoming another type.
func (i index) create(hasFixedTypes bool) sqltext.SQL {
	return sqltext.Expr("create index if not exists {1} on {2} ({3})", sqltext.Ident(i.name("")), i.table,
		sqltext.Each(", ", i.columns, func(column sqltype.Column) sqltext.SQL {
			return sqltext.Expr("{1}{2}", sqltext.Ident(column.Name),
				sqltext.When(hasFixedTypes && column.Type == sqltype.Text, sqltext.Const(" text_pattern_ops")))
		}))
}

// createForLongValues prefers SP-GiST, which only text has, because a hash index is slow where values repeat.
func (i index) createForLongValues() sqltext.SQL {
	return sqltext.Each(";\n", i.columns, func(column sqltype.Column) sqltext.SQL {
		single, method := index{i.table, sqltype.Columns{column}}, "hash"
		switch {
		case !canBeLong(column):
			return single.create(false)
		case column.Type == sqltype.Text || strings.HasPrefix(column.Type.Native, "varchar"):
			method = "spgist"
		}
		return sqltext.Expr("create index if not exists {1} on {2} using {3} ({4})",
			sqltext.Ident(single.name(method)), i.table, sqltext.Spelling(method), sqltext.Ident(column.Name))
	})
}

func canBeLong(column sqltype.Column) bool {
	t := column.Type
	return t.Kind == sqltype.KindText || t.Native == "bytea" || strings.HasSuffix(t.Native, "citext") ||
		strings.HasSuffix(t.Native, "[]")
}

// admitLongValues replaces the B-trees that cannot take a change's rows. The rows may
// hold variables, which cannot stand in a block, so the answer reaches the block as a setting.
func admitLongValues(change plan.Apply) []sqltext.SQL {
	var tests, replacements []sqltext.SQL
	for _, lookup := range indexesOf(change.Table, change.Columns, change.Lookups) {
		if !slices.ContainsFunc(lookup.columns, canBeLong) {
			continue
		}
		tests = append(tests, sqltext.Expr("max(octet_length(concat({1}))) > {2}",
			sqltext.Idents(lookup.columns.Names()), sqltext.Int(longEntryBytes)))
		replacements = append(replacements, sqltext.New(`
			if too_long[{place}] then
				{instead};
				drop index if exists {btree};
			end if;`, sqltext.Holes{
			"place": sqltext.Int(len(tests)), "instead": lookup.createForLongValues(),
			"btree": sqltext.Table{Schema: change.Table.Schema, Name: lookup.name("")},
		}))
	}
	if len(tests) == 0 {
		return nil
	}
	return []sqltext.SQL{
		sqltext.New(`
			select set_config('xform.too_long', cast(array[{tests}] as text), true)
			from (
				{rows}
			) as incoming`, sqltext.Holes{"tests": sqltext.Join(", ", tests), "rows": change.Rows}),
		doBlock(sqltext.New(`
			declare
				too_long constant boolean[] := current_setting('xform.too_long');
			begin
				{replacements}
			end`, sqltext.Holes{"replacements": sqltext.Join("\n", replacements)})),
	}
}
