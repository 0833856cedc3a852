// Package sqltype holds the column types and values that all engines share.
package sqltype

import (
	"fmt"
	"slices"
	"strings"
)

// Kind is the family of a type. The first nine are spelled as users declare them.
type Kind string

// The kinds of type.
const (
	KindText      Kind = "text"
	KindInteger   Kind = "integer"
	KindBigInt    Kind = "bigint"
	KindDouble    Kind = "double"
	KindDecimal   Kind = "decimal"
	KindBoolean   Kind = "boolean"
	KindDate      Kind = "date"
	KindTimestamp Kind = "timestamp"
	KindJSON      Kind = "json"
	// KindZoned is a timestamp with a time zone. Only a table stores one, and only under version 2.
	KindZoned Kind = "timestamptz"
	// KindOther is a type that only its engine knows, such as a list or a UUID.
	KindOther Kind = "other"
	// KindUnknown is the type of a column that no warehouse has described.
	KindUnknown Kind = ""
)

// Type is the type of a column.
type Type struct {
	Kind Kind
	// Precision and Scale belong to decimals. Precision 0 means unconstrained.
	Precision, Scale int
	// Native is the engine's own spelling, set only where the fields above
	// do not give it: smallint, real, varchar(10), uuid.
	Native string
}

// The portable types that take no parameter.
var (
	Text      = Type{Kind: KindText}
	Integer   = Type{Kind: KindInteger}
	BigInt    = Type{Kind: KindBigInt}
	Double    = Type{Kind: KindDouble}
	Boolean   = Type{Kind: KindBoolean}
	Date      = Type{Kind: KindDate}
	Timestamp = Type{Kind: KindTimestamp}
	JSON      = Type{Kind: KindJSON}
)

// Decimal returns the type decimal(precision, scale).
func Decimal(precision, scale int) Type {
	return Type{Kind: KindDecimal, Precision: precision, Scale: scale}
}

func (t Type) String() string {
	switch {
	case t.Native != "":
		return t.Native
	case t.Kind == KindDecimal && t.Precision > 0:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	}
	return string(t.Kind)
}

// IsNumber reports whether values of the type are numbers.
func (t Type) IsNumber() bool {
	return t.IsInteger() || t.Kind == KindDouble || t.Kind == KindDecimal
}

// IsInteger reports whether t is integer or bigint.
func (t Type) IsInteger() bool { return t.Kind == KindInteger || t.Kind == KindBigInt }

// IsTime reports whether values of the type are dates or timestamps.
func (t Type) IsTime() bool {
	return t.Kind == KindDate || t.Kind == KindTimestamp || t.Kind == KindZoned
}

// Column is a named, typed column.
type Column struct {
	Name string
	Type Type
}

// Columns is the shape of a table or of a query's result.
type Columns []Column

// Find returns the column of a name, in any letter case.
func (c Columns) Find(name string) (Column, bool) {
	i := slices.IndexFunc(c, func(column Column) bool { return strings.EqualFold(column.Name, name) })
	if i < 0 {
		return Column{}, false
	}
	return c[i], true
}

// Has reports whether a column has the name, in any letter case.
func (c Columns) Has(name string) bool {
	_, found := c.Find(name)
	return found
}

// Names lists the columns' names in order.
func (c Columns) Names() []string {
	names := make([]string, len(c))
	for i, column := range c {
		names[i] = column.Name
	}
	return names
}

// Pick returns the columns of some names, in the order of the names.
func (c Columns) Pick(names []string) Columns {
	var picked Columns
	for _, name := range names {
		if column, found := c.Find(name); found {
			picked = append(picked, column)
		}
	}
	return picked
}
