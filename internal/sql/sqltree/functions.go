package sqltree

import (
	"strings"

	"github.com/xform/xform/internal/lazy"
)

// Class is what a steady built-in function does.
type Class int

// The classes of function. The zero value is that of every function that a dialect does not list.
const (
	Unlisted Class = iota
	// OfRow gives one value for its arguments.
	OfRow
	// OfGroup is an aggregate or a window function.
	OfGroup
	// OfSequence is an aggregate whose value depends on the order of its rows.
	OfSequence
	// ManyRows gives rows that follow from its arguments.
	ManyRows
)

// Functions are a dialect's steady built-ins, by their names in lower case.
type Functions map[string]Class

// ListFunctions reads names that are separated by white space.
func ListFunctions(lists map[Class]string) Functions {
	functions := Functions{}
	for class, names := range lists {
		for name := range strings.FieldsSeq(names) {
			functions[name] = class
		}
	}
	return functions
}

// Unsteady returns the phrase for a call that is not steady, or "".
func (f Functions) Unsteady(name string, arguments int, isOrdered bool) string {
	switch class := f[name]; {
	case class == Unlisted, name == "age" && arguments < 2:
		return name + "()"
	case class == OfSequence && !isOrdered:
		return name + "() with no order by"
	}
	return ""
}

// IsTypeBlind reports whether a function gives equal values for equal arguments of different types.
func IsTypeBlind(function string) bool {
	return function == "date_trunc" || function == "date" || function == "lower" || function == "upper"
}

var clockLiteral = lazy.Regexp(
	`(?i)^[\s\d:.,]*(now|today|tomorrow|yesterday)([\s,]+(at\s+)?(\d.*|allballs|utc|z))?\s*$`)

// IsClockLiteral reports whether an engine may read a text as a time that moves with the clock.
func IsClockLiteral(text string) bool { return clockLiteral().MatchString(text) }

// Earliest returns the obstacle that comes first in the SQL. Either may be nil.
func Earliest(a, b *Obstacle) *Obstacle {
	if a == nil || b != nil && b.Offset < a.Offset {
		return b
	}
	return a
}
