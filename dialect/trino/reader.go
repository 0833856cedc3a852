package trino

import (
	"strings"

	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/sqlscan"
)

// No parser in Go reads all of Trino's SQL, so the reader goes by tokens and
// brackets, and leaves typos to the server. Its guard rests on Trino's grammar:
// one statement that starts as a query, and closes only the brackets that it
// opens, can write only through a table function that runs another system's SQL.

// ReadQuery implements dialect.Reader.
func (spelling) ReadQuery(sql string) (dialect.Query, error) {
	parts, end, err := parse(sql)
	if err != nil {
		return dialect.Query{}, err
	}
	if !isQuery(parts) {
		return dialect.Query{}, sqlscan.NotSelect(parts[0].Offset, parts[0].Text)
	}
	var found tableFinder
	if err := found.scan(parts, nil, false); err != nil {
		return dialect.Query{}, err
	}
	query := dialect.Query{End: end, Tables: found.tables}
	query.Columns, query.MoreColumns = resultColumns(parts)
	return query, nil
}

// ReadExpression implements dialect.Reader.
func (spelling) ReadExpression(sql string) (dialect.Expression, error) {
	return sqlscan.Expression(blankComments(sql), func(query string) (dialect.Expression, error) {
		parts, _, err := parse(query)
		if err != nil {
			return dialect.Expression{}, err
		}
		var found tableFinder
		err = found.scan(parts, nil, false)
		value := parts[1].inside
		_, rest := dottedName(value)
		columns := columnsNamed(value, nil)
		return dialect.Expression{Tables: found.tables, Columns: columns, IsColumn: len(rest) == 0 && len(columns) == 1}, err
	})
}

// SplitStatements implements dialect.Reader.
func (spelling) SplitStatements(script string) ([]string, error) {
	return sqlscan.Split(blankComments(script))
}

var quotedOrComment = lazy.Regexp(`(?s)'[^']*'|"[^"]*"|--[^\r\n]*|/\*.*?\*/`)

// blankComments keeps every offset. The shared scanner nests comments, and Trino does not.
func blankComments(sql string) string {
	return quotedOrComment().ReplaceAllStringFunc(sql, func(match string) string {
		if match[0] != '/' {
			return match
		}
		return "/*" + strings.Repeat(" ", len(match)-4) + "*/"
	})
}

// part is a token, or an opening bracket with all that it holds.
type part struct {
	sqlscan.Token
	inside []part
}

// at returns a part, or an empty one outside the list.
func at(parts []part, i int) part {
	if i < 0 || i >= len(parts) {
		return part{}
	}
	return parts[i]
}

func parse(sql string) (parts []part, end int, err error) {
	tokens, end, err := sqlscan.OneStatement(blankComments(sql))
	if err != nil {
		return nil, 0, err
	}
	if verb := sqlscan.Verb(tokens); verb.Is("insert", "delete") {
		return nil, 0, sqlscan.NotSelect(verb.Offset, verb.Text)
	}
	var outer [][]part
	for _, token := range tokens {
		switch {
		case token.Is("::"):
			return nil, 0, sqlscan.Refuse(token.Offset, "Trino has no :: cast: write cast(value as type)")
		case len(token.Text) > 1 && (token.Text[0] == '$' || strings.HasPrefix(strings.ToLower(token.Text), "e'")):
			return nil, 0,
				sqlscan.Refuse(token.Offset, "syntax error: Trino writes text in plain single quotes, and has no parameters")
		case token.Is("(", "["):
			outer, parts = append(outer, append(parts, part{Token: token})), nil
		case token.Is(")", "]") && len(outer) == 0:
			return nil, 0, sqlscan.Refuse(token.Offset, "syntax error: this "+token.Text+" closes nothing")
		case token.Is(")", "]"):
			inside := parts
			outer, parts = outer[:len(outer)-1], outer[len(outer)-1]
			parts[len(parts)-1].inside = inside
		default:
			parts = append(parts, part{Token: token})
		}
	}
	if len(outer) > 0 {
		open := outer[len(outer)-1]
		return nil, 0, sqlscan.Refuse(open[len(open)-1].Offset, "syntax error: this "+open[len(open)-1].Text+" is never closed")
	}
	return parts, end, nil
}

func isQuery(parts []part) bool {
	first := at(parts, 0)
	return first.Is("select", "with", "values", "table") || first.Is("(") && isQuery(first.inside)
}

var plainName = lazy.Regexp(`^[\pL_][\pL\pN_]*$`)

// name returns the identifier that a part is, or "". Trino ignores letter case even inside quotes.
func (p part) name() string {
	if strings.HasPrefix(p.Text, `"`) {
		return strings.ToLower(strings.ReplaceAll(p.Text[1:len(p.Text)-1], `""`, `"`))
	}
	if plainName().MatchString(p.Text) {
		return strings.ToLower(p.Text)
	}
	return ""
}

// dottedName reads the name with which some parts start, if they do.
func dottedName(parts []part) (path []string, rest []part) {
	for at(parts, 0).name() != "" {
		path = append(path, parts[0].name())
		if !at(parts, 1).Is(".") || at(parts, 2).name() == "" {
			return path, parts[1:]
		}
		parts = parts[2:]
	}
	return nil, parts
}
