package sqlscan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xform/xform/internal/sql/dialect"
)

// Split cuts a script at its semicolons, and leaves out the empty statements.
func Split(script string) ([]string, error) {
	tokens, err := Tokens(script)
	if err != nil {
		return nil, err
	}
	var statements []string
	start, blocks := -1, 0
	for i, token := range tokens {
		switch {
		case token.Is(";") && token.Depth <= 0 && blocks == 0:
			if start >= 0 {
				statements = append(statements, script[start:tokens[i-1].End()])
			}
			start = -1
		case start < 0:
			start = token.Offset
		// The body of a function may be BEGIN ATOMIC … END, with semicolons of its own.
		case token.Is("atomic") && tokens[i-1].Is("begin"), token.Is("case") && blocks > 0:
			blocks++
		case token.Is("end") && blocks > 0:
			blocks--
		}
	}
	if start >= 0 {
		statements = append(statements, script[start:tokens[len(tokens)-1].End()])
	}
	return statements, nil
}

// OneStatement returns the tokens of SQL that holds exactly one statement, and
// its length without a closing semicolon and what follows that.
func OneStatement(sql string) (tokens []Token, end int, err error) {
	if tokens, err = Tokens(sql); err != nil {
		return nil, 0, err
	}
	end = len(sql)
	if closing := slices.IndexFunc(tokens, func(t Token) bool { return t.Is(";") }); closing >= 0 {
		for _, token := range tokens[closing:] {
			if !token.Is(";") {
				return nil, 0, Refuse(token.Offset, "a second statement starts here, but the SQL must be a single SELECT")
			}
		}
		tokens, end = tokens[:closing], tokens[closing].Offset
	}
	if len(tokens) == 0 {
		return nil, 0, Refuse(0, "the SQL is empty, but must be a SELECT")
	}
	return tokens, end, checkNesting(tokens)
}

// maxNesting bounds the depth of a parser's tree, which C code walks on a stack that can overflow.
const maxNesting = 4000

// checkNesting counts, for each open bracket, the links of its chain of queries
// and of its current chain of operators: each link is a level of the tree.
func checkNesting(tokens []Token) error {
	type level struct{ outside, queries, operators int }
	var levels []level
	var current level
	for _, token := range tokens {
		switch {
		case token.Is("(", "[", "{"):
			levels = append(levels, current)
			current = level{outside: current.outside + current.queries + current.operators + 1}
		case token.Is(")", "]", "}") && len(levels) > 0:
			current, levels = levels[len(levels)-1], levels[:len(levels)-1]
		case token.Is("union", "except", "intersect", "join"):
			current.queries++
		case token.Is(",", "and", "or", "when"):
			current.operators = 0
		case token.IsOperator(), token.Is("is", "isnull", "notnull", "collate", "at"):
			current.operators++
		}
		if current.outside+current.queries+current.operators > maxNesting {
			return Refuse(token.Offset, fmt.Sprintf("the SQL nests or chains more than %d levels deep", maxNesting))
		}
	}
	return nil
}

// NotSelect refuses a statement, or a part of one, that starts with a keyword.
func NotSelect(offset int, keyword string) error {
	return Refuse(offset, "the SQL must be a single read-only SELECT, and "+strings.ToUpper(keyword)+" is not allowed")
}

// Verb returns the token that says what a statement does, passing over a WITH clause.
func Verb(tokens []Token) Token {
	if tokens[0].Is("with") {
		for _, token := range tokens {
			if token.Depth == 0 && token.Is("insert", "update", "delete", "merge") {
				return token
			}
		}
	}
	return tokens[0]
}

// Parameter refuses a placeholder.
func Parameter(offset int) error {
	return Refuse(offset, "the SQL has a parameter, which nothing fills: write the value, or use a {{ var }}")
}

// expressionPrefix opens the SELECT in which a parser reads an expression.
const expressionPrefix = "select ("

// Enclosed is a SELECT of an expression.
func Enclosed(expression string) string { return expressionPrefix + expression + "\n)" }

// MayEnclose holds for every SELECT that Enclosed gives.
func MayEnclose(sql string) bool { return strings.HasPrefix(sql, expressionPrefix) }

// Expression checks that SQL is one expression that cannot leave its
// parentheses, and has read analyse a SELECT of it.
func Expression(sql string, read func(query string) (dialect.Expression, error)) (dialect.Expression, error) {
	if err := checkEnclosable(sql); err != nil {
		return dialect.Expression{}, err
	}
	expression, err := read(Enclosed(sql))
	if cause, failed := errors.AsType[*dialect.SyntaxError](err); failed {
		offset := max(0, cause.Offset-len(expressionPrefix))
		if offset >= len(sql) {
			return dialect.Expression{}, Refuse(len(sql), "syntax error at the end of the expression")
		}
		return dialect.Expression{}, Refuse(offset, cause.Message)
	}
	for _, references := range [][]dialect.Reference{expression.Tables, expression.Columns} {
		for i := range references {
			references[i].Offset = max(0, references[i].Offset-len(expressionPrefix))
		}
	}
	return expression, err
}

func checkEnclosable(sql string) error {
	tokens, err := Tokens(sql)
	switch {
	case err != nil:
		return err
	case len(tokens) == 0:
		return Refuse(0, "the expression is empty")
	case tokens[0].Is("select", "with", "from"):
		return Refuse(tokens[0].Offset, "expected an expression, not a query: a subquery needs parentheses")
	case tokens[0].Is("*"):
		return Refuse(tokens[0].Offset, "expected one expression, not *")
	}
	for _, token := range tokens {
		switch {
		case token.Depth < 0:
			return Refuse(token.Offset, "this "+token.Text+" closes nothing")
		case token.Is(";"), token.Is(",") && token.Depth == 0:
			return Refuse(token.Offset, `expected one expression, but found "`+token.Text+`"`)
		}
	}
	return nil
}
