package sqltype

import (
	"slices"
	"strings"

	"github.com/xform/xform/internal/lazy"
)

// The decimal digits that the integer types can need.
const (
	integerDigits = 10
	bigIntDigits  = 19
)

// Holds reports whether every value of another type converts to this one without loss.
func (t Type) Holds(other Type) bool {
	switch {
	case t == other || t == Text:
		return true
	case t.Native != "":
		return t.holdsNative(other)
	case other.Native == "timestamp_ns":
		return false
	}
	switch t.Kind {
	case KindBigInt:
		return other.IsInteger()
	case KindDouble:
		return other.Kind == KindInteger || other.Kind == KindDouble
	case KindTimestamp:
		return other.Kind == KindDate || other.Kind == KindTimestamp
	case KindZoned:
		return other == Timestamp || other.Kind == KindZoned // A timestamp is in UTC.
	case KindDecimal:
		return t.holdsExactly(other)
	}
	return t.Kind == other.Kind && t.Kind != KindOther
}

func (t Type) holdsExactly(other Type) bool {
	switch {
	case other.Kind == KindInteger:
		other = Decimal(integerDigits, 0)
	case other.Kind == KindBigInt:
		other = Decimal(bigIntDigits, 0)
	case other.Kind != KindDecimal:
		return false
	}
	return t.Precision == 0 || other.Precision > 0 && t.Scale >= other.Scale &&
		t.Precision-t.Scale >= other.Precision-other.Scale
}

// ladders list engines' own types, each of which holds those before it.
var ladders = [][]string{
	{"tinyint", "smallint", "integer", "bigint", "hugeint"},
	{"utinyint", "usmallint", "uinteger", "ubigint", "uhugeint"},
	{"utinyint", "smallint"},
	{"utinyint", "usmallint", "uinteger", "ubigint", "hugeint"},
	{"tinyint", "smallint", "real"},
	{"date", "timestamp_s", "timestamp_ms"},
	{"smallint[]", "integer[]", "bigint[]"},
	{"real[]", "double precision[]"},
	{"float[]", "double[]"},
}

var (
	sized     = lazy.Regexp(`^(varchar|bpchar|char|bit varying)\((\d+)\)$`)
	enumValue = lazy.Regexp(`'(?:[^']|'')*'`)
)

func (t Type) holdsNative(other Type) bool {
	if wider, narrower := sized().FindStringSubmatch(t.Native), sized().FindStringSubmatch(other.Native); wider != nil {
		return narrower != nil && wider[1] == narrower[1] && TextValue(wider[2]).Int() >= TextValue(narrower[2]).Int()
	}
	if t.isEnum() && other.isEnum() {
		values := enumValue().FindAllString(t.Native, -1)
		return !slices.ContainsFunc(enumValue().FindAllString(other.Native, -1), func(value string) bool {
			return !slices.Contains(values, value)
		})
	}
	return slices.ContainsFunc(ladders, func(ladder []string) bool {
		from := slices.Index(ladder, other.String())
		return from >= 0 && from < slices.Index(ladder, t.Native)
	})
}

func (t Type) isEnum() bool {
	return strings.HasPrefix(t.Native, "ENUM(") && strings.HasSuffix(t.Native, ")")
}
