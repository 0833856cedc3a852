package sqlscan

import (
	"errors"

	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/sqltree"
)

// A Judge says what is not steady about a node itself, if anything.
type Judge func(node, parent Tree) *sqltree.Obstacle

// Unsteady finds the first part of a SELECT or an expression that is not steady, given a search of SELECTs.
// SQL that the search cannot read is not steady.
func Unsteady(sql string, search func(query string) (*sqltree.Obstacle, error)) *sqltree.Obstacle {
	shift := 0
	first, err := search(sql)
	if err != nil && checkEnclosable(sql) == nil {
		shift = len(expressionPrefix)
		first, err = search(Enclosed(sql))
	}
	if err != nil {
		first = Unreadable(err)
	}
	if first == nil {
		return nil
	}
	placed := *first
	placed.Offset = min(max(0, first.Offset-shift), len(sql))
	return &placed
}

// FirstUnsteady finds the first part of a tree for which judge has a phrase.
func FirstUnsteady(root Tree, judge Judge) *sqltree.Obstacle { return earliest(root, nil, judge) }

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
