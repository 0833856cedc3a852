// Package exception keeps the records that sources, mappings and transformations park.
//
// A step hands over its bad records as sightings. They are folded into one
// exception for each record, and compared with the stored ones, so that doing
// it again changes nothing.
package exception

import (
	"slices"
	"strings"

	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/state"
)

// Status is how an exception stands.
type Status string

// The statuses. A later load closes an exception, and a steward resolves it.
const (
	Open     Status = "open"
	Closed   Status = "closed"
	Resolved Status = "resolved"
)

// SQL returns the status as a literal.
func (s Status) SQL() sqltext.SQL { return sqltext.Text(string(s)) }

// Keeper plans the upkeep of one node's exceptions.
type Keeper struct {
	Store state.Store
	Node  string
	Part  Part
}

// Part is which of a node's exceptions a review sees. A node that parks both kinds has a review for each.
type Part int

// The parts of a node's exceptions.
const (
	Everything Part = iota
	Records
	UnmatchedValues
)

// unmatchedMark starts the source of an unmatched value's exception. No source's name starts with it.
const unmatchedMark = "?"

func (p Part) holds() sqltext.SQL {
	switch p {
	case Records:
		return sqltext.Expr("substr(source, 1, 1) <> {1}", sqltext.Text(unmatchedMark))
	case UnmatchedValues:
		return sqltext.Expr("substr(source, 1, 1) = {1}", sqltext.Text(unmatchedMark))
	}
	return sqltext.SQL{}
}

// prefix keeps the work tables and variables of a node's two reviews apart.
func (p Part) prefix() string {
	if p == UnmatchedValues {
		return "unmatched_"
	}
	return ""
}

// Review is one step's work on its node's exceptions, the warning and the notification included.
type Review struct {
	// Stage runs before the step's Commit, and Write inside it. Write does nothing if Stage did not run.
	Stage, Write plan.Block
	// WorkTables are those that Stage fills.
	WorkTables []sqltext.Table
	// Changed holds once Stage has found something to write.
	Changed plan.Condition
}

// Record spells some fields as the text of a JSON object.
func Record(d dialect.Dialect, fields []dialect.Field) sqltext.SQL {
	return d.Convert(d.JSONObject(fields), sqltype.JSON, sqltype.Text)
}

// Digest spells a hash of the values of some fields. It is the same on every
// engine, and stays the same when a field is added that is NULL.
func Digest(d dialect.Dialect, fields []dialect.Field) sqltext.SQL {
	byName := slices.SortedFunc(slices.Values(fields), func(a, b dialect.Field) int {
		return strings.Compare(a.Name, b.Name)
	})
	return d.MD5(concatenated(byName, func(field dialect.Field) sqltext.SQL {
		return sqltext.Expr("coalesce({1} || {2} || '|', '')", sqltext.Text(field.Name+"="), escaped(d, field))
	}))
}

// concatenated nests its operators in halves, since engines limit the depth of an expression.
func concatenated(fields []dialect.Field, spell func(dialect.Field) sqltext.SQL) sqltext.SQL {
	const longestChain = 20
	if len(fields) <= longestChain {
		return sqltext.Each(" || ", fields, spell)
	}
	half := len(fields) / 2
	return sqltext.Expr("({1}) || ({2})", concatenated(fields[:half], spell), concatenated(fields[half:], spell))
}

// escaped spells a value as a text in which no bare | can pass for a separator.
func escaped(d dialect.Dialect, field dialect.Field) sqltext.SQL {
	text := d.Convert(field.Value, field.Type, sqltype.Text)
	if field.Type.IsNumber() || field.Type.IsTime() {
		return text
	}
	return sqltext.Expr("replace(replace({1}, '^', '^^'), '|', '^|')", text)
}

// Fields names some columns of the one table in a FROM clause.
func Fields(columns sqltype.Columns) []dialect.Field {
	fields := make([]dialect.Field, len(columns))
	for i, column := range columns {
		fields[i] = dialect.Field{Name: column.Name, Value: sqltext.Ident(column.Name), Type: column.Type}
	}
	return fields
}

func (k Keeper) workTable(name string) sqltext.Table {
	return k.Store.Dialect.WorkTable(k.Store.Schema, "_xf_exception_"+k.Part.prefix()+name+"_"+k.Node)
}

func (k Keeper) fill(why string, table sqltext.Table, query sqltext.SQL) plan.Block {
	return plan.Block{plan.Execs(why, k.Store.Dialect.CreateWorkTable(table, query))}
}

func (k Keeper) variable(name string, t sqltype.Type) sqltext.Var {
	return sqltext.Var{Owner: k.Node, Name: "exceptions_" + k.Part.prefix() + name, Kind: t.Kind}
}

func (k Keeper) null(t sqltype.Type) sqltext.SQL {
	return dialect.Cast(k.Store.Dialect, sqltext.Null, t)
}
