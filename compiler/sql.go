package compiler

import (
	"cmp"
	"errors"
	"strings"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/project/decode"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/warehouse/target"
)

// expression is a user's SQL expression, after vars, and what it reads.
type expression struct {
	diag.Snippet
	dialect.Expression
}

// query reads the node's SELECT, records the tables that it names and adds it
// to the fingerprint. It returns false after reporting a mistake, or that there is none.
func (b *builder) query(keys queryKeys) (model.Query, bool) {
	text, ok := b.queryText(keys)
	if !ok {
		return model.Query{}, false
	}
	parsed, err := b.dialect.ReadQuery(text.Text)
	if err != nil {
		b.reportSQL(text, err)
		return model.Query{}, false
	}
	b.recordTables(text, parsed.Tables)
	b.refuseCutNames(text, parsed)
	text.Text = text.Text[:parsed.End]
	b.fingerprintSQL("sql", text.Text)
	return model.Query{Snippet: text, Columns: parsed.Columns, MoreColumns: parsed.MoreColumns,
		UsesClock: sqltext.UsesClock(text.Text)}, true
}

// expression reads one SQL expression and records the tables that it names.
// It returns false if the key is absent, or after reporting a mistake.
func (b *builder) expression(sql decode.SQL) (expression, bool) {
	text, ok := b.sqlText(sql)
	if !ok {
		return expression{}, false
	}
	parsed, err := b.dialect.ReadExpression(text.Text)
	if err != nil {
		b.reportSQL(text, err)
		return expression{}, false
	}
	b.recordTables(text, parsed.Tables)
	return expression{text, parsed}, true
}

// sqlText picks the text for the project's dialect and fills in its vars and macros.
func (b *builder) sqlText(sql decode.SQL) (diag.Snippet, bool) {
	text, ok := b.forDialect(sql)
	if !ok || !b.checkComments(text) {
		return text, false
	}
	return b.expanded(text)
}

func (b *builder) queryText(keys queryKeys) (diag.Snippet, bool) {
	switch {
	case !keys.given():
		b.errorf(b.node.Position, "%s %q has no SQL", b.node.Kind, b.node.Name).WithHint("give it sql or sql_file")
		return diag.Snippet{}, false
	case keys.ownFile != nil && (keys.SQL.Given() || keys.SQLFile.Given()):
		b.errorf(cmp.Or(keys.SQL.At, keys.SQLFile.At), "the node's SQL is the rest of this file").
			WithHint("remove this key, or define the node in a YAML file")
		return diag.Snippet{}, false
	case keys.ownFile != nil:
		return b.expanded(*keys.ownFile)
	case keys.SQL.Given() && keys.SQLFile.Given():
		b.errorf(keys.SQLFile.At, "sql and sql_file are both given").WithHint("keep one of them")
		return diag.Snippet{}, false
	case keys.SQL.Given():
		return b.sqlText(keys.SQL)
	}
	name, ok := b.forDialect(keys.SQLFile)
	if !ok {
		return name, false
	}
	file := sqlFilePath(b.node.Position.File, name.Text)
	b.files = append(b.files, file)
	text, mistake := readText(b.project.Root, file, name.Start)
	if mistake != nil {
		b.diagnostics = append(b.diagnostics, mistake)
		return diag.Snippet{}, false
	}
	return b.expanded(diag.Snippet{Text: text, Start: diag.Position{File: file, Line: 1, Column: 1}})
}

func (b *builder) forDialect(sql decode.SQL) (diag.Snippet, bool) {
	texts := map[string]diag.Snippet{}
	whole := len(sql.ByDialect) > 0
	for _, entry := range sql.ByDialect {
		name := dialectName(entry.Key)
		if _, known := target.Dialect(name); !known && name != decode.Default {
			names := append([]string{decode.Default}, target.Types()...)
			b.errorf(entry.KeyAt, "unknown dialect %q%s", entry.Key, diag.DidYouMean(name, names)).
				WithHint("the keys here are %s", diag.Join(names, "and"))
			whole = false
		}
		texts[name] = entry.Value
	}
	for _, name := range []string{b.dialect.Name(), decode.Default} {
		if text, found := texts[name]; found {
			return text, true
		}
	}
	if whole {
		b.errorf(sql.At, "there is no SQL for %s", b.dialect.Name()).WithHint("add the key %s, or default", b.dialect.Name())
	}
	return diag.Snippet{}, false
}

// dialectName gives a target's type, or a key of an SQL map, its one spelling.
func dialectName(text string) string {
	if name := decode.Word(text); name != "postgresql" {
		return name
	}
	return "postgres"
}

func (b *builder) reportSQL(text diag.Snippet, err error) {
	at := text.Start
	if syntax := (*dialect.SyntaxError)(nil); errors.As(err, &syntax) {
		at = text.PositionAt(min(syntax.Offset, len(strings.TrimRight(text.Text, " \t\n"))))
	}
	mistake := b.errorf(at, "%v", err)
	if jinjaPattern().MatchString(text.Text) {
		mistake.Hint = notJinja
	}
}

func (b *builder) recordTables(text diag.Snippet, tables []dialect.Reference) {
	for _, table := range tables {
		quotedCase := table.Name != strings.ToLower(table.Name) && strings.Contains(text.Text, `"`+table.Name+`"`)
		b.references = append(b.references, reference{table.Qualifier, table.Name, text.PositionAt(table.Offset), quotedCase})
	}
}
