// Package check spells the queries that find the rows which break a check.
package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/decode"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// Result is a node's result, as its checks see it.
type Result struct {
	Dialect dialect.Dialect
	Node    *model.Node
	Columns sqltype.Columns
	// IsOpen is true where no warehouse has told all the columns.
	IsOpen bool
}

// Column finds a column that a definition names at some position.
func (r Result) Column(name string, at diag.Position) (sqltype.Column, error) {
	if column, found := r.Columns.Find(name); found || r.IsOpen {
		return cmp.Or(column, sqltype.Column{Name: name}), nil
	}
	names := slices.DeleteFunc(r.Columns.Names(), func(name string) bool { return strings.HasPrefix(name, "_") })
	return sqltype.Column{}, &diag.Diagnostic{
		Position: at, Hint: "its columns are " + diag.Join(names, "and"),
		Message: fmt.Sprintf("%s has no column %q%s", r.Node.Name, name, diag.DidYouMean(name, names)),
	}
}

// Parent is where a reference looks.
type Parent struct {
	// Rows can follow "from".
	Rows   sqltext.SQL
	Column sqltype.Column
}

// Bound is a check with the types of its columns.
type Bound struct {
	*model.Check
	result  Result
	columns sqltype.Columns
	// broken holds for a wrong row. It is empty for a rule that compares rows.
	broken sqltext.SQL
}

// Bind fails for a check that does not fit the result's columns. Only a reference needs a parent.
func (r Result) Bind(check *model.Check, parent Parent) (b Bound, err error) {
	b = Bound{Check: check, result: r}
	for _, name := range check.Columns {
		column, err := r.Column(name, check.Position)
		if err != nil {
			return Bound{}, err
		}
		b.columns = append(b.columns, column)
	}
	switch check.Rule {
	case model.NotNull:
		b.broken = sqltext.Expr("{1} is null", b.value(b.columns[0]))
	case model.Accepted:
		b.broken, err = b.isNotAccepted(b.columns[0])
	case model.References:
		b.broken = b.hasNoParent(b.columns[0], parent)
	case model.Condition:
		b.broken = sqltext.Expr("not ({1})", sqltext.User(check.SQL))
	case model.Unique, model.Key:
	}
	return b, err
}

// The rows go by the node's name, by which a condition's subquery can refer to them.
func (b Bound) alias() sqltext.SQL { return sqltext.Ident(b.result.Node.Name) }

func (b Bound) value(column sqltype.Column) sqltext.SQL {
	return sqltext.Expr("{1}.{2}", b.alias(), sqltext.Ident(column.Name))
}

var plainNumber = lazy.Regexp(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// isNotAccepted casts no value to the column's type, which would round 1.5 to an accepted 2.
func (b Bound) isNotAccepted(column sqltype.Column) (sqltext.SQL, error) {
	t, value := column.Type, b.value(column)
	if t.Kind == sqltype.KindOther || t.Kind == sqltype.KindJSON {
		value = b.result.Dialect.Convert(value, t, sqltype.Text)
	}
	var literals []sqltext.SQL
	for _, text := range b.Values {
		instant, isTime := decode.Time(text)
		switch {
		case t.IsNumber() && plainNumber().MatchString(text),
			t.Kind == sqltype.KindBoolean && (text == "true" || text == "false"):
			literals = append(literals, sqltext.Spelling(text))
		case t.IsTime() && isTime:
			literals = append(literals, sqltext.Time(instant))
		case t.IsNumber(), t.IsTime(), t.Kind == sqltype.KindBoolean:
			return sqltext.SQL{}, &diag.Diagnostic{
				Position: b.Position, Message: fmt.Sprintf("%s is of type %s, and so can never be %q", column.Name, t, text),
				Hint: "take it out of accepted, or cast the column in the SQL",
			}
		default:
			literals = append(literals, sqltext.Text(text))
		}
	}
	return sqltext.Expr("{1} not in ({2})", value, sqltext.Join(", ", literals)), nil
}

// hasNoParent compares as texts the values of types that have nothing else in common.
func (b Bound) hasNoParent(column sqltype.Column, parent Parent) sqltext.SQL {
	d, t, parentType := b.result.Dialect, column.Type, parent.Column.Type
	key := matchKey(0)
	own, theirs := d.Comparable(b.value(column), t), d.Comparable(key, parentType)
	areAlike := t.Kind == parentType.Kind || t.IsNumber() && parentType.IsNumber() || t.IsTime() && parentType.IsTime()
	if !areAlike && !b.result.IsOpen {
		own = d.Convert(b.value(column), t, sqltype.Text)
		theirs = d.Convert(key, parentType, sqltype.Text)
	}
	return sqltext.Expr("{1} is not null and not {2}", b.value(column),
		hasMatch(parent.Rows, sqltype.Columns{parent.Column}, sqltext.Expr("{1} = {2}", theirs, own)))
}

// matchKey is the name under which hasMatch shows the column at some index.
func matchKey(index int) sqltext.SQL { return sqltext.Expr("_xf_key_{1}", sqltext.Int(index+1)) }

// hasMatch holds if one of some rows meets a condition on some of their columns.
// Those are renamed, since on Trino one would hide the checked node of the same name.
func hasMatch(rows sqltext.SQL, columns sqltype.Columns, condition sqltext.SQL) sqltext.SQL {
	keys := make([]sqltext.SQL, len(columns))
	for i, column := range columns {
		keys[i] = sqltext.Expr("{1} as {2}", sqltext.Ident(column.Name), matchKey(i))
	}
	return sqltext.Expr("exists (select 1 from (select {1} from {2} as _xf_others) as _xf_keys where {3})",
		sqltext.Join(", ", keys), rows, condition)
}

// IsImplied reports whether the node's own key already sees to the check.
func (b Bound) IsImplied() bool {
	t := b.result.Node.Transformation
	return b.Rule == model.Unique && t != nil && !t.IsView && len(t.Key) > 0 &&
		!slices.ContainsFunc(t.Key, func(name string) bool { return !b.columns.Has(name) })
}
