package duckdb

import (
	"slices"
	"strconv"

	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/sqlscan"
)

// ReadQuery implements dialect.Reader.
func (spelling) ReadQuery(sql string) (dialect.Query, error) {
	r, err := read(sql)
	if err != nil {
		return dialect.Query{}, err
	}
	query := r.query
	query.Columns, query.Tables = slices.Clone(query.Columns), slices.Clone(query.Tables)
	return query, r.refusal
}

// ReadExpression implements dialect.Reader.
func (spelling) ReadExpression(sql string) (dialect.Expression, error) {
	return sqlscan.Expression(sql, func(query string) (dialect.Expression, error) {
		r, err := read(query)
		if err != nil {
			return dialect.Expression{}, err
		}
		expression := r.expression
		expression.Columns, expression.Tables = slices.Clone(expression.Columns), slices.Clone(r.query.Tables)
		return expression, r.refusal
	})
}

// SplitStatements implements dialect.Reader.
func (spelling) SplitStatements(script string) ([]string, error) { return sqlscan.Split(script) }

// parseSelect returns the root of the only statement, and where that ends.
func parseSelect(sql string) (sqlscan.Tree, int, error) {
	tokens, end, err := sqlscan.OneStatement(sql)
	if err != nil {
		return nil, 0, err
	}
	tree, err := serialize(sql[:end])
	if err != nil {
		return nil, 0, err
	}
	if tree.Text("error_type") == "parser" {
		offset, _ := strconv.Atoi(tree.Text("position"))
		return nil, 0, sqlscan.Refuse(min(offset, end), tree.Text("error_message"))
	}
	statements := tree.Nodes("statements")
	if len(statements) != 1 {
		return nil, 0, explainUnserializable(tokens)
	}
	return statements[0].Node("node"), end, nil
}

// explainUnserializable names the cause when valid SQL is not one SELECT to DuckDB.
func explainUnserializable(tokens []sqlscan.Token) error {
	verb := sqlscan.Verb(tokens)
	pivot := slices.IndexFunc(tokens, func(t sqlscan.Token) bool { return t.Is("pivot", "pivot_wider") })
	if pivot == 0 || pivot > 0 && verb.Is("select", "from", "with", "(") {
		return sqlscan.Refuse(tokens[pivot].Offset,
			"the columns of this PIVOT would depend on the data: list its values, as in ON year IN (2023, 2024)")
	}
	return sqlscan.NotSelect(verb.Offset, verb.Text)
}
