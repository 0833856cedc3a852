package plan

import (
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// Condition is a test of variables. It needs no engine, and is never NULL.
type Condition interface {
	Operand
	condition()
}

// Operand is a value that Let can assign: a Condition, a Constant, a Copy, an Object or Clock.
type Operand interface{ operand() }

// Is holds when a boolean variable is true, a number is above zero, or a
// variable of another type is not NULL.
type Is sqltext.Var

// Equals holds when a text variable has a value.
type Equals struct {
	Var  sqltext.Var
	Text string
}

// Not holds when its condition does not.
type Not struct{ Condition Condition }

// All holds when each of its conditions does, so also when it is empty.
type All []Condition

// Any holds when one of its conditions does.
type Any []Condition

// Selected holds when the caller asked for a node.
type Selected string

// Constant is a value of the variable's own type.
type Constant sqltype.Value

// Copy is the value of another variable.
type Copy sqltext.Var

// Object is the text of a JSON object that has the values of some variables by their names.
// An engine reads one long literal far more quickly than many short ones.
type Object []sqltext.Var

// Clock is the real time, which the run's Now need not be.
type Clock struct{}

// LetText assigns a text.
func LetText[T ~string](v sqltext.Var, text T) Let {
	return Let{v, Constant(sqltype.TextValue(string(text)))}
}

// LetBool assigns a boolean.
func LetBool(v sqltext.Var, b bool) Let { return Let{v, Constant(sqltype.BoolValue(b))} }

// LetInt assigns an integer.
func LetInt(v sqltext.Var, n int64) Let { return Let{v, Constant(sqltype.IntValue(n))} }

// When runs statements if a condition holds.
func When(condition Condition, then ...Statement) If { return If{Condition: condition, Then: then} }

// Unless runs statements if a condition does not hold.
func Unless(condition Condition, then ...Statement) If { return When(Not{condition}, then...) }

func (Is) condition()       {}
func (Equals) condition()   {}
func (Not) condition()      {}
func (All) condition()      {}
func (Any) condition()      {}
func (Selected) condition() {}

func (Is) operand()       {}
func (Equals) operand()   {}
func (Not) operand()      {}
func (All) operand()      {}
func (Any) operand()      {}
func (Selected) operand() {}
func (Constant) operand() {}
func (Copy) operand()     {}
func (Object) operand()   {}
func (Clock) operand()    {}
