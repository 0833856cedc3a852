package sqlscan

import (
	"errors"

	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/sqltree"
)

// A Judge says what is not steady about a node itself, if anything.
type Judge func(node, parent Tree) *sqltree.Obstacle

// Unsteady finds the first part of a SELECT or an expression for which judge has a phrase.
// SQL that parse cannot read is not steady.
func Unsteady(sql string, parse func(query string) (Tree, error), judge Judge) *sqltree.Obstacle {
	shift := 0
	root, err := parse(sql)
	if err != nil && checkEnclosable(sql) == nil {
		shift = len(expressionPrefix)
		root, err = parse(expressionPrefix + sql + "\n)")
	}
	first := Unreadable(err)
	if err == nil {
		first = earliest(root, nil, judge)
	}
	if first != nil {
		first.Offset = min(max(0, first.Offset-shift), len(sql))
	}
	return first
}

// Unreadable is the obstacle that a reader's error is, or nil if there is no error.
func Unreadable(err error) *sqltree.Obstacle {
	if err == nil {
		return nil
	}
	obstacle := &sqltree.Obstacle{What: "SQL that cannot be read"}
	if cause, isSyntax := errors.AsType[*dialect.SyntaxError](err); isSyntax {
		obstacle.Offset = cause.Offset
	}
	return obstacle
}

func earliest(node, parent Tree, judge Judge) *sqltree.Obstacle {
	first := judge(node, parent)
	for _, child := range node.Children("") {
		first = sqltree.Earliest(first, earliest(child, node, judge))
	}
	return first
}
