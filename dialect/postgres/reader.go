package postgres

import "github.com/xform/xform/internal/dialect"

var errNoReader = &dialect.SyntaxError{Message: "this dialect cannot read SQL yet"}

func (spelling) ReadQuery(string) (dialect.Query, error) { return dialect.Query{}, errNoReader }

func (spelling) ReadExpression(string) (dialect.Expression, error) {
	return dialect.Expression{}, errNoReader
}

func (spelling) SplitStatements(string) ([]string, error) { return nil, errNoReader }
