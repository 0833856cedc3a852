// Package exact spells conversions that never round, cut or guess, and that
// agree on every engine. A value that does not fit becomes NULL, so that the
// caller can refuse its record or park it.
package exact

import (
	"fmt"
	"math"

	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// Convert turns a value into a type. Fallible says that the result may be NULL where the value is not.
func Convert(d dialect.Dialect, value sqltext.SQL, from, to sqltype.Type) (converted sqltext.SQL, fallible bool) {
	converted = d.Convert(value, from, to)
	switch {
	case from.Kind == sqltype.KindText:
		return fromText(d, value, from, to)
	case to.Holds(from) || !to.IsInteger() && to.Kind != sqltype.KindDecimal && to.Kind != sqltype.KindDate:
		return converted, false
	case from.Kind == sqltype.KindJSON || from.Kind == sqltype.KindOther:
		return fromText(d, d.Convert(value, from, sqltype.Text), sqltype.Text, to)
	case from.IsTime() && to.Kind == sqltype.KindDate:
		return only(sqltext.Expr("{1} = {2}", d.Convert(converted, to, sqltype.Timestamp),
			d.Convert(value, from, sqltype.Timestamp)), converted), true
	case from.IsInteger() && to.IsInteger():
		return wholeInRange(d, value, to), true
	case from.IsNumber() && to.IsInteger():
		return only(sqltext.Expr("{1} = floor({1})", value), wholeInRange(d, value, to)), true
	case from.IsNumber() && to.Kind == sqltype.KindDecimal:
		bound := sqltext.Spelling(fmt.Sprintf("1e%d", to.Precision-to.Scale))
		return only(sqltext.Expr("{1} > -{2} and {1} < {2}", value, bound),
			only(sqltext.Expr("{1} = {2}", d.Convert(converted, to, from), value), converted)), true
	}
	return converted, false
}

func wholeInRange(d dialect.Dialect, number sqltext.SQL, to sqltype.Type) sqltext.SQL {
	var most int64 = math.MaxInt64
	if to.Kind == sqltype.KindInteger {
		most = math.MaxInt32
	}
	return only(sqltext.Expr("{1} between {2} and {3}", number, sqltext.Int(-most-1), sqltext.Int(most)),
		dialect.Cast(d, number, to))
}

func only(condition, value sqltext.SQL) sqltext.SQL {
	return sqltext.Expr("case when {1} then {2} end", condition, value)
}
