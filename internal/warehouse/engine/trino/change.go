package trino

import (
	"cmp"
	"context"
	"database/sql"
	"strings"

	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/sql/dialect/iceberg"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/warehouse/engine"
)

// change is what a statement does to which table. It is zero for any other statement.
type change struct {
	// verb is the statement's first word, in lower case.
	verb  string
	table sqltext.Table
	// isView is set if the table is a view.
	isView bool
	// query is where the SELECT of "create ... as" starts, or 0.
	query int
}

const namePattern = `("(?:[^"]|"")+"|\w+)`

var changePattern = lazy.Regexp(`(?i)^\s*(insert|merge|delete|update|create|alter|drop)\s+(?:or replace\s+)?` +
	`(?:(into|from|table|view)\s+)?(?:if (?:not )?exists\s+)?(?:` + namePattern + `\.)?` + namePattern + `(\s+as\n)?`)

func (s *session) classify(statement string) change {
	match := changePattern().FindStringSubmatch(statement)
	if match == nil || match[2] == "" && !strings.EqualFold(match[1], "update") {
		return change{}
	}
	unquote := func(name string) string {
		return strings.ToLower(strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(name, `"`), `"`), `""`, `"`))
	}
	found := change{verb: strings.ToLower(match[1]), isView: strings.EqualFold(match[2], "view"),
		table: sqltext.Table{Schema: cmp.Or(unquote(match[3]), s.schema), Name: unquote(match[4])}}
	if found.verb == "create" && match[5] != "" {
		found.query = len(match[0])
	}
	return found
}

// changesRows reports whether the statement commits a snapshot of a table that stays as it is otherwise.
func (c change) changesRows() bool {
	return c.verb == "insert" || c.verb == "merge" || c.verb == "delete" || c.verb == "update"
}

// yieldsRows tells the statements whose result is more than "true" or a count, which other engines leave out.
var yieldsRows = lazy.Regexp(`(?i)^\s*(?:explain|execute)\b`)

// change runs a statement that is not a query.
func (s *session) change(ctx context.Context, statement string, sink engine.Sink) error {
	c := s.classify(statement)
	if yieldsRows().MatchString(statement) {
		return s.send(ctx, statement, sink)
	}
	err := s.send(ctx, statement, discard{})
	if c.query > 0 && refusedAs(err, "NOT_SUPPORTED", "COLUMN_TYPE_UNKNOWN") {
		err = s.createStorable(ctx, statement[:c.query], statement[c.query:], err)
	}
	if err != nil {
		return err
	}
	if c.verb == "drop" {
		delete(s.written, c.table)
	} else if c.changesRows() && !s.isWorkTable(c.table) {
		s.written[c.table] = true
	}
	return sink.Columns(nil)
}

// createStorable makes a table or a view from a query again, with the types
// that Iceberg lacks, such as json, smallint and a bare NULL's, cast to those that it has.
func (s *session) createStorable(ctx context.Context, create, query string, refusal error) error {
	types, err := s.describe(ctx, query)
	if err != nil {
		return refusal
	}
	values := sqltext.Each(", ", types, func(column *sql.ColumnType) sqltext.SQL {
		name := sqltext.Ident(column.Name())
		if nameOf(column) == "json" {
			return sqltext.Expr("{1} as {2}", iceberg.JSONText(name), name)
		}
		return sqltext.Expr("cast({1} as {2}) as {1}", name, sqltext.Spelling(storedName(nameOf(column))))
	})
	prefix := "select " + values.String() + " from ("
	return s.exchange(ctx, create+prefix+query+"\n)", len(prefix), func(rows *sql.Rows) error {
		return stream(rows, discard{})
	})
}
