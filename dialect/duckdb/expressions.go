package duckdb

import (
	"encoding/json"
	"strings"

	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/dialect/common"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

const widestDecimal = 38

var typeNames = map[sqltype.Kind]string{
	sqltype.KindUnknown: "text",
	sqltype.KindDecimal: "decimal(38,9)",
}

func (spelling) Type(t sqltype.Type) sqltext.SQL { return common.TypeName(t, typeNames) }

// Literal casts with ::, which DuckDB parses in half the time. A run's bookkeeping is mostly literals.
func (s spelling) Literal(value sqltype.Value, t sqltype.Type) (literal sqltext.SQL, needsCast bool) {
	if literal, needsCast = s.Syntax.Literal(value, t); needsCast {
		literal = sqltext.Expr("{1}::{2}", literal, s.Type(t))
	}
	return literal, false
}

func (s spelling) Convert(value sqltext.Fragment, from, to sqltype.Type) sqltext.SQL {
	switch {
	case from.Kind == sqltype.KindText && to.IsInteger():
		// The plain cast would round '1.5', which other engines refuse.
		return sqltext.Expr("case when contains({1}, '.') then error(({1}) || ' is not a whole number') else {2} end",
			value, dialect.Cast(s, value, to))
	case from.Kind == sqltype.KindDecimal && to.Kind == sqltype.KindText && from.Scale > 0 && from.Scale == from.Precision:
		// With no room for a whole part, the zero before the point would be left out.
		return dialect.Cast(s, dialect.Cast(s, value, sqltype.Decimal(widestDecimal, from.Scale)), to)
	case from.Kind == sqltype.KindDouble && to.Kind == sqltype.KindText:
		return sqltext.Expr("replace(replace({1}, 'nan', 'NaN'), 'inf', 'Infinity')", common.Convert(s, value, from, to))
	}
	return common.Convert(s, value, from, to)
}

func (spelling) Bytewise(text sqltext.Fragment) sqltext.SQL {
	return sqltext.Expr(`({1}) collate "binary"`, text)
}

func (spelling) Comparable(value sqltext.Fragment, _ sqltype.Type) sqltext.SQL { return value.SQL() }

func (spelling) SameKey(a, b sqltext.Fragment, _ sqltype.Type) sqltext.SQL {
	return sqltext.Expr("({1} is not distinct from {2})", a, b)
}

func (spelling) AddMicroseconds(timestamp, microseconds sqltext.Fragment) sqltext.SQL {
	return sqltext.Expr("({1} + to_microseconds(cast({2} as bigint)))", timestamp, microseconds)
}

func (spelling) Microseconds(from, to sqltext.Fragment) sqltext.SQL {
	return sqltext.Expr("(epoch_us({2}) - epoch_us({1}))", from, to)
}

func (s spelling) JSONObject(fields []dialect.Field) sqltext.SQL {
	return sqltext.Expr("json_object({1})", common.Members(fields, s.jsonValue))
}

func (s spelling) jsonValue(field dialect.Field) sqltext.SQL {
	switch field.Type.Kind {
	case sqltype.KindZoned:
		return s.Convert(field.Value, field.Type, sqltype.Text)
	case sqltype.KindDouble:
		// JSON has no number for these, and DuckDB would write them bare.
		return sqltext.Expr(
			"if(isfinite({1}), to_json({1}), to_json(if(isnan({1}), 'NaN', replace(cast({1} as text), 'inf', 'Infinity'))))",
			field.Value)
	}
	return field.Value
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

func (s spelling) JSONField(object sqltext.Fragment, name string, t sqltype.Type) sqltext.SQL {
	pointer := sqltext.Text("/" + pointerEscapes.Replace(name))
	if t.Kind == sqltype.KindJSON || t.Kind == sqltype.KindOther {
		return dialect.Cast(s, sqltext.Expr("nullif(json_extract({1}, {2}), 'null')", object, pointer), t)
	}
	if t.Kind == sqltype.KindDecimal {
		// Extracting would round the number to a double on the way.
		shape, _ := json.Marshal(map[string]string{name: s.Type(t).String()})
		return sqltext.Expr("struct_extract(json_transform({1}, {2}), {3})", object, sqltext.Text(string(shape)),
			sqltext.Text(name))
	}
	text := sqltext.Expr("json_extract_string({1}, {2})", object, pointer)
	if t == sqltype.Text {
		return text
	}
	return dialect.Cast(s, text, t)
}
