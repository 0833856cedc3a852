// Package sqltext builds SQL from constant templates whose holes take only
// typed fragments, so that a user's text can never become syntax by accident.
package sqltext

import (
	"strings"
	"time"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/sql/sqltype"
)

// Fragment is anything that may fill a hole in a template.
type Fragment interface{ SQL() SQL }

// SQL is an immutable piece of SQL. The zero value is empty.
type SQL struct{ piece piece }

// piece is one of the types below, or nil.
type piece interface {
	render(r *renderer, indent int)
}

type (
	// syntax is generated text, whose lines are indented with their surroundings.
	syntax string
	// identifier and textLiteral are quoted when they are rendered. Their line breaks are data.
	identifier  string
	textLiteral string
	// column is a quoted name after a generated alias.
	column  struct{ alias, name string }
	userSQL diag.Snippet
	// filled has a fragment for each of its template's holes.
	filled struct {
		*template
		fragments []SQL
	}
	joined struct {
		separator syntax
		parts     []SQL
	}
	later func() SQL
)

// SQL makes a piece of SQL a Fragment.
func (s SQL) SQL() SQL { return s }

// IsZero reports whether the piece is empty.
func (s SQL) IsZero() bool { return s.piece == nil }

// Null is the untyped NULL.
var Null = Const("null")

// Ident returns a quoted identifier.
func Ident(name string) SQL { return SQL{identifier(name)} }

// IsIdent reports whether the SQL is just what Ident gives for a name.
func (s SQL) IsIdent(name string) bool { return s.piece == identifier(name) }

// Column returns a quoted column of a generated alias: alias."name".
func Column(alias constant, name string) SQL { return SQL{column{string(alias), name}} }

// Text returns a string literal.
func Text(text string) SQL { return SQL{textLiteral(text)} }

// Int returns an integer literal.
func Int[N ~int | ~int64](n N) SQL { return Spelling(sqltype.IntValue(int64(n)).Text) }

// Bool returns true or false.
func Bool(b bool) SQL { return Spelling(sqltype.BoolValue(b).Text) }

// Time returns a UTC timestamp literal.
func Time(t time.Time) SQL { return Expr("timestamp {1}", Text(sqltype.TimeValue(t).Text)) }

// Spelling returns text that a dialect or an engine chose, such as a type's
// name. It must never hold a user's text.
func Spelling(text string) SQL {
	if text == "" {
		return SQL{}
	}
	return SQL{syntax(text)}
}

// User returns a user's own SQL, unchanged but for the run's clock and with its position.
// A line break follows it where it could end in a comment.
func User(snippet diag.Snippet) SQL {
	text := SQL{(*userSQL)(&snippet)}
	if lastLine := snippet.Text[strings.LastIndexByte(snippet.Text, '\n')+1:]; strings.Contains(lastLine, "--") {
		return Expr("{1}\n", text)
	}
	return text
}

// Later returns SQL that is built only if it is rendered, as most of a plan never is. It must not be empty.
func Later(build func() SQL) SQL { return SQL{later(build)} }

// Table names a table or a view. A session's own temporary tables have no Schema.
type Table struct {
	// Catalog is set only for a table of another target, outside the session's own catalog.
	Catalog      string `json:",omitempty"`
	Schema, Name string
}

// SQL returns the quoted, qualified name.
func (t Table) SQL() SQL { return SQL{t} }

// Var is a variable of a plan, known only when the plan runs. It reaches the
// engine as a literal, so that the optimiser can prune by it. It starts NULL.
type Var struct {
	// Owner is the node or stream that owns the variable, or "" for the run.
	Owner string
	Name  string
	// Kind is text, bigint, double, boolean or timestamp.
	Kind sqltype.Kind
}

// Type is that of the variable's values.
func (v Var) Type() sqltype.Type { return sqltype.Type{Kind: v.Kind} }

// SQL makes a variable a Fragment.
func (v Var) SQL() SQL { return SQL{v} }
