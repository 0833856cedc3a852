package postgres

import (
	"slices"
	"strings"

	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/dialect/common"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

var typeNames = map[sqltype.Kind]string{
	sqltype.KindUnknown: "text",
	sqltype.KindDouble:  "double precision",
	sqltype.KindJSON:    "jsonb",
}

func (spelling) Type(t sqltype.Type) sqltext.SQL { return common.TypeName(t, typeNames) }

func (s spelling) Convert(value sqltext.Fragment, from, to sqltype.Type) sqltext.SQL {
	// A cast of a time to text would follow the DateStyle of whoever calls a procedure.
	// It serves only the infinite ones, for which to_char has no text.
	switch {
	case from.Kind == sqltype.KindTimestamp && to == sqltype.Text:
		return sqltext.Expr("coalesce(rtrim(rtrim(to_char({1}, 'YYYY-MM-DD HH24:MI:SS.US'), '0'), '.'), cast({1} as text))",
			value)
	case from.Kind == sqltype.KindDate && to == sqltype.Text:
		return sqltext.Expr("coalesce(to_char(cast({1} as timestamp), 'YYYY-MM-DD'), cast({1} as text))", value)
	case to == sqltype.JSON &&
		!slices.Contains([]sqltype.Kind{sqltype.KindJSON, sqltype.KindText, sqltype.KindUnknown}, from.Kind):
		return sqltext.Expr("to_jsonb({1})", s.jsonValue(dialect.Field{Value: value.SQL(), Type: from}))
	}
	return common.Convert(s, value, from, to)
}

func (spelling) Bytewise(text sqltext.Fragment) sqltext.SQL {
	return sqltext.Expr(`({1}) collate "C"`, text)
}

// unordered are the built-in types that cannot be sorted or hashed.
var unordered = []string{"json[]", "xml", "point", "line", "lseg", "box", "path", "polygon", "circle", "jsonpath"}

func (s spelling) Comparable(value sqltext.Fragment, t sqltype.Type) sqltext.SQL {
	return s.Convert(value, t, comparableType(t))
}

func comparableType(t sqltype.Type) sqltype.Type {
	switch {
	case t.Kind == sqltype.KindJSON:
		return sqltype.JSON
	case slices.Contains(unordered, t.Native):
		return sqltype.Text
	}
	return t
}

// SameKey compares arrays, because "is not distinct from" forces a nested loop.
// Arrays are equal only if they have one type, hence the casts.
func (s spelling) SameKey(a, b sqltext.Fragment, t sqltype.Type) sqltext.SQL {
	switch {
	case t.Kind == sqltype.KindUnknown:
		return sqltext.Expr("(array[{1}] = array[{2}])", a, b)
	case strings.HasSuffix(t.Native, "[]"):
		// An array of a NULL array would equal an array of an empty one.
		t = sqltype.Text
	case t.Kind != sqltype.KindOther:
		// A length or a scale would cut the values before they are compared.
		t = sqltype.Type{Kind: t.Kind}
	}
	t = comparableType(t)
	return sqltext.Expr("(array[{1}] = array[{2}])", dialect.Cast(s, a, t), dialect.Cast(s, b, t))
}

// SameKeyKnowing implements dialect.KeyMatcher. The variable arrives as a literal, so only one branch is planned.
func (s spelling) SameKeyKnowing(isNeverNull sqltext.Var, a, b sqltext.Fragment, t sqltype.Type) sqltext.SQL {
	return sqltext.Expr("case when {1} then {2} = {3} else {4} end",
		isNeverNull, s.Comparable(a, t), s.Comparable(b, t), s.SameKey(a, b, t))
}

func (spelling) AddMicroseconds(timestamp, microseconds sqltext.Fragment) sqltext.SQL {
	return sqltext.Expr("({1} + ({2}) * interval '1 microsecond')", timestamp, microseconds)
}

func (spelling) Microseconds(from, to sqltext.Fragment) sqltext.SQL {
	return sqltext.Expr("cast(extract(epoch from ({2}) - ({1})) * 1000000 as bigint)", from, to)
}

// fieldsPerCall follows from the limit of 100 arguments to a function.
const fieldsPerCall = 50

func (s spelling) JSONObject(fields []dialect.Field) sqltext.SQL {
	if len(fields) > 0 && !slices.ContainsFunc(fields, func(field dialect.Field) bool { return field.Type != sqltype.Text }) {
		// This takes half the time, as it need not look up each value's type in every row.
		return sqltext.Expr("jsonb_object(array[{1}]::text[])", common.Members(fields, s.jsonValue))
	}
	build := func(some []dialect.Field) sqltext.SQL {
		return sqltext.Expr("jsonb_build_object({1})", common.Members(some, s.jsonValue))
	}
	if len(fields) <= fieldsPerCall {
		return build(fields)
	}
	return sqltext.Expr("({1})", sqltext.Each(" || ", slices.Collect(slices.Chunk(fields, fieldsPerCall)), build))
}

func (s spelling) jsonValue(field dialect.Field) sqltext.SQL {
	if field.Type.Kind == sqltype.KindTimestamp || field.Type.Kind == sqltype.KindZoned {
		return s.Convert(field.Value, field.Type, sqltype.Text)
	}
	return field.Value
}

func (s spelling) JSONField(object sqltext.Fragment, name string, t sqltype.Type) sqltext.SQL {
	text := sqltext.Expr("(({1}) ->> {2})", object, sqltext.Text(name))
	switch {
	case t == sqltype.Text:
		return text
	case t.Kind == sqltype.KindJSON:
		return dialect.Cast(s, sqltext.Expr("nullif(({1}) -> {2}, 'null')", object, sqltext.Text(name)), t)
	case strings.HasSuffix(t.Native, "[]"):
		return sqltext.Expr("(select * from jsonb_to_record({1}) as field ({2} {3}))", object, sqltext.Ident(name), s.Type(t))
	}
	return dialect.Cast(s, text, t)
}

// CountingFrame implements dialect.Counter.
func (spelling) CountingFrame() sqltext.SQL { return sqltext.Const("rows unbounded preceding") }
