// Package dialect is the seam between strategies, which are written once, and
// the SQL of one engine. A dialect never knows what an activity is.
package dialect

import (
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// Dialect reads and spells one engine's SQL. It has no connection.
type Dialect interface {
	// Name is the word for the dialect in a target's type and in SQL maps.
	Name() string
	Limits() Limits
	// DefaultSchema is where results go when a target names no schema.
	DefaultSchema() string
	Reader
	Expressions
	Calendar
	Statements
}

// MostColumns is xform's own limit, which holds where an engine has no lower one.
const MostColumns = 1500

// Limits are the engine's own limits.
type Limits struct {
	// IdentifierBytes is the longest name, or 0 for no limit.
	IdentifierBytes int
	Columns         int
	// FileBytes and RecordBytes bound what lands, where the engine's limit is below xform's. Otherwise they are 0.
	FileBytes   int64
	RecordBytes int
}

// Syntax is how an engine writes and reads names, literals and comments.
type Syntax interface {
	sqltext.Quoting
	// Literal spells a value, which may need a cast to have its type. Strategies call the function Literal.
	Literal(value sqltype.Value, t sqltype.Type) (literal sqltext.SQL, needsCast bool)
	// Tokens cuts a user's SQL into its tokens, without comments. Its errors are *SyntaxError.
	Tokens(sql string) ([]Token, error)
}

// Expressions spells the expressions in which engines differ. Sessions are in UTC.
type Expressions interface {
	Syntax
	Type(t sqltype.Type) sqltext.SQL
	// Convert turns a value into another type, with one result on every engine:
	// a zoned time or a text with an offset becomes UTC, and a time, a boolean or
	// a number becomes the text of its sqltype.Value. Equal types need no SQL.
	Convert(value sqltext.Fragment, from, to sqltype.Type) sqltext.SQL
	// Bytewise makes a text sort and compare by its bytes.
	Bytewise(text sqltext.Fragment) sqltext.SQL
	// Comparable makes a value fit for =, grouping and sorting, as JSON may not be.
	Comparable(value sqltext.Fragment, t sqltype.Type) sqltext.SQL
	// Exact is Comparable, and also tells apart the values that = does not:
	// letter case under a collation, 1 month and 30 days, 2.5 and 2.500.
	Exact(value sqltext.Fragment, t sqltype.Type) sqltext.SQL
	// Hash is a whole number of 64 bits, never NULL, that follows from the exact
	// values of some fields in their order. Its sum over any rows cannot overflow.
	Hash(fields []Field) sqltext.SQL
	// SameKey is an equality under which NULL equals NULL, and on which the
	// engine can still hash a join.
	SameKey(a, b sqltext.Fragment, t sqltype.Type) sqltext.SQL
	// AddMicroseconds moves a timestamp by a bigint, which may be negative.
	AddMicroseconds(timestamp, microseconds sqltext.Fragment) sqltext.SQL
	// Microseconds is the bigint of microseconds from one timestamp to another.
	Microseconds(from, to sqltext.Fragment) sqltext.SQL
	// Greatest and Least pass over NULL arguments.
	Greatest(a, b sqltext.Fragment) sqltext.SQL
	Least(a, b sqltext.Fragment) sqltext.SQL
	// JSONObject packs any number of values, with their types kept. Times are
	// written as in a sqltype.Value.
	JSONObject(fields []Field) sqltext.SQL
	// JSONField reads one field of a JSON object as a type. A JSON null is NULL.
	JSONField(object sqltext.Fragment, name string, t sqltype.Type) sqltext.SQL
	// MD5 is the lower-case hexadecimal digest of a text.
	MD5(text sqltext.Fragment) sqltext.SQL
}

// Field is one member of a JSON object.
type Field struct {
	Name  string
	Value sqltext.SQL
	Type  sqltype.Type
}

// Statements spells the statements in which engines differ. A result of
// several statements runs in order, and one of none has nothing to do.
type Statements interface {
	// WorkTable names a table that lives for one run. Name starts with _xf_.
	WorkTable(stateSchema, name string) sqltext.Table
	// CreateWorkTable fills a work table, replacing any of that name.
	CreateWorkTable(table sqltext.Table, query sqltext.SQL) []sqltext.SQL
	// DropWorkTables drops those of the work tables that exist.
	DropWorkTables(tables []sqltext.Table) []sqltext.SQL
	// CreateSchema creates a schema, and needs no right if it exists.
	CreateSchema(name string) []sqltext.SQL
	CreateTable(table TableDefinition) []sqltext.SQL
	// FinishTable adds the indexes and statistics of a new table after its first rows.
	FinishTable(table TableDefinition) []sqltext.SQL
	// Retype changes a column's type, converting the stored values.
	Retype(table sqltext.Table, column string, from, to sqltype.Type) []sqltext.SQL
	// Blank changes a column's type, and makes its values NULL.
	Blank(table sqltext.Table, column string, to sqltype.Type) []sqltext.SQL
	// ReplaceView creates a view, or gives it another query and any other
	// columns while keeping its grants. It fails if that would drop a user's view.
	ReplaceView(view sqltext.Table, query sqltext.SQL) []sqltext.SQL
	Comment(comment Comment) sqltext.SQL
	// Rename gives a table or a view another name in its schema.
	Rename(from, to sqltext.Table, isView bool) sqltext.SQL
	// RelationExists is a boolean expression.
	RelationExists(table sqltext.Table) sqltext.SQL
	Apply(change plan.Apply) []sqltext.SQL
}

// Comment is what a warehouse tells people of a relation, or of one of its columns.
type Comment struct {
	Relation sqltext.Table
	IsView   bool
	// Column is zero for the relation itself, and Text is "" to remove the comment.
	Column sqltype.Column
	Text   string
}

// TableDefinition describes a durable table and how runs read it. Each dialect
// makes of the hints what serves its engine: indexes, partitions or nothing.
type TableDefinition struct {
	Table   sqltext.Table
	Columns sqltype.Columns
	// Lookups are the lists of columns by which runs find a few rows.
	Lookups [][]string
	// Time is the column by which runs read a recent window, if there is one.
	Time string
	// Partition is a column of few values that nearly every read fixes, if there is one.
	Partition string
	// Identifier is a text column whose values hardly repeat and which every change searches, if there is one.
	Identifier string
	// HasFixedTypes says that no column will ever change its type.
	HasFixedTypes bool
	// IsFilledNew says that FinishTable comes only in the commit that creates the table and stores its rows.
	IsFilledNew bool
}

// Cast is the plain SQL cast.
func Cast(d Expressions, value sqltext.Fragment, to sqltype.Type) sqltext.SQL {
	return sqltext.Expr("cast({1} as {2})", value, d.Type(to))
}

// Literal spells a value of a type.
func Literal(d Expressions, value sqltype.Value, t sqltype.Type) sqltext.SQL {
	literal, needsCast := d.Literal(value, t)
	if needsCast {
		return Cast(d, literal, t)
	}
	return literal
}
