package decode

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/sql/sqltype"
)

// scalar reads one Go type from a YAML scalar.
type scalar struct {
	// wanted completes "x must be ...".
	wanted string
	read   func(text string) (reflect.Value, bool)
	schema func() *Schema
}

func newScalar[T any](wanted string, read func(string) (T, bool), schema func() *Schema) *scalar {
	return &scalar{wanted, func(text string) (reflect.Value, bool) {
		value, ok := read(text)
		return reflect.ValueOf(value), ok
	}, schema}
}

const aDuration = `a length of time, such as "30m" or "7 days"`

var (
	textScalar    = newScalar("a text", func(text string) (string, bool) { return text, true }, textSchema)
	snippetScalar = &scalar{wanted: "a text", schema: textSchema}
	integerScalar = newScalar("a whole number", readInteger, typeSchema("integer"))
	scalarsByType = map[reflect.Type]*scalar{
		reflect.TypeFor[diag.Snippet]():  snippetScalar,
		reflect.TypeFor[bool]():          newScalar("true or false", readBool, boolSchema),
		reflect.TypeFor[int]():           integerScalar,
		reflect.TypeFor[int64]():         integerScalar,
		reflect.TypeFor[float64]():       newScalar("a number", readNumber, typeSchema("number")),
		reflect.TypeFor[time.Duration](): newScalar(aDuration, Duration, textSchema),
		reflect.TypeFor[time.Time](): newScalar("a date or a time, such as 2024-01-31 or 2024-01-31 09:30:00", Time,
			typeSchema("string")),
		reflect.TypeFor[sqltype.Type](): newScalar("a type: "+diag.Join(typeNames, "or"), ColumnType, columnTypeSchema),
	}
)

func scalarOf(goType reflect.Type) *scalar {
	if goType.Kind() == reflect.String {
		return textScalar
	}
	return scalarsByType[goType]
}

func (d *decoder) scalar(p place, reader *scalar, out reflect.Value) bool {
	if reader == textScalar && len(p.field.enum) > 0 {
		return d.enum(p, out)
	}
	if p.node.Kind != yaml.ScalarNode || isNull(p.node) && p.node.Value == "" {
		return d.wrongShape(p, reader.wanted)
	}
	if reader == snippetScalar {
		out.Set(reflect.ValueOf(d.file.snippet(p.node)))
		return true
	}
	value, ok := reader.read(p.node.Value)
	if !ok {
		return d.wrongShape(p, reader.wanted)
	}
	if value.CanConvert(reflect.TypeFor[float64]()) && !d.withinBounds(p, value.Convert(reflect.TypeFor[float64]()).Float()) {
		return false
	}
	out.Set(value.Convert(out.Type()))
	return true
}

func (d *decoder) withinBounds(p place, number float64) bool {
	spell := func(bound *float64) string { return strconv.FormatFloat(*bound, 'f', -1, 64) }
	switch {
	case p.field.min != nil && number < *p.field.min:
		return d.wrongShape(p, "at least "+spell(p.field.min))
	case p.field.max != nil && number > *p.field.max:
		return d.wrongShape(p, "at most "+spell(p.field.max))
	}
	return true
}

func (d *decoder) enum(p place, out reflect.Value) bool {
	choices := diag.Join(p.field.enum, "or")
	if p.node.Kind != yaml.ScalarNode || diag.LooksSecret(p.node.Value) {
		return d.wrongShape(p, choices)
	}
	word := Word(p.node.Value)
	if !slices.Contains(p.field.enum, word) {
		d.errorf(p.node, "unknown %s %q%s", p.field.key, p.node.Value, diag.DidYouMean(word, p.field.enum)).
			WithHint("%s is %s", p.field.key, choices)
		return false
	}
	out.SetString(word)
	return true
}

// Word gives an enum value its one spelling: "Insert Missing" is insert_missing.
func Word(text string) string {
	return strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(text, "-", " "))), "_")
}

var booleans = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

func readBool(text string) (value, ok bool) {
	value, ok = booleans[strings.ToLower(text)]
	return value, ok
}

// readInteger is decimal only, so 010 is ten.
func readInteger(text string) (int64, bool) {
	number, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, 64)
	return number, err == nil
}

func readNumber(text string) (float64, bool) {
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
}

var (
	calendarLength = lazy.Regexp(`(?i)\d *(mo|y)`)
	durationPart   = lazy.Regexp(`^(\d+(?:\.\d+)?) *([a-z]+) *`)
	durationUnits  = map[time.Duration][]string{
		time.Millisecond:   {"ms", "millisecond", "milliseconds"},
		time.Second:        {"s", "sec", "secs", "second", "seconds"},
		time.Minute:        {"m", "min", "mins", "minute", "minutes"},
		time.Hour:          {"h", "hr", "hrs", "hour", "hours"},
		24 * time.Hour:     {"d", "day", "days"},
		7 * 24 * time.Hour: {"w", "week", "weeks"},
	}
)

// Duration reads a length of time such as 30m, 1h30m or "7 days". Months and years have no fixed length.
func Duration(text string) (time.Duration, bool) {
	rest := strings.ToLower(strings.TrimSpace(text))
	if rest == "0" || rest == "" {
		return 0, rest == "0"
	}
	var total float64
	for rest != "" {
		part := durationPart().FindStringSubmatch(rest)
		if part == nil || durationUnit(part[2]) == 0 {
			return 0, false
		}
		count, _ := readNumber(part[1])
		total += count * float64(durationUnit(part[2]))
		rest = rest[len(part[0]):]
	}
	return time.Duration(math.Round(total)), total < math.MaxInt64
}

func durationUnit(word string) time.Duration {
	for unit, words := range durationUnits {
		if slices.Contains(words, word) {
			return unit
		}
	}
	return 0
}

// Time reads an ISO date or time as UTC, to the microsecond. An offset is converted.
func Time(text string) (time.Time, bool) {
	text = strings.Replace(strings.ToUpper(strings.TrimSpace(text)), "T", " ", 1)
	for _, clock := range []string{"", " 15:04", " 15:04:05"} {
		for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00"} {
			if instant, err := time.Parse("2006-1-2"+clock+zone, text); err == nil {
				return instant.UTC().Truncate(time.Microsecond), true
			}
		}
	}
	return time.Time{}, false
}

var (
	typeNames      = []string{"text", "integer", "bigint", "double", "decimal(p,s)", "boolean", "date", "timestamp", "json"}
	decimalPattern = lazy.Regexp(`^decimal *\( *(\d{1,2}) *(?:, *(\d{1,2}) *)?\)$`)
)

// maxPrecision is the most digits that every engine's decimal holds.
const maxPrecision = 38

// ColumnType reads a portable type, in any letter case.
func ColumnType(text string) (sqltype.Type, bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	if digits := decimalPattern().FindStringSubmatch(text); digits != nil {
		precision, _ := strconv.Atoi(digits[1])
		scale, _ := strconv.Atoi(digits[2])
		return sqltype.Decimal(precision, scale), precision >= 1 && precision <= maxPrecision && scale <= precision
	}
	return sqltype.Type{Kind: sqltype.Kind(text)}, slices.Contains(typeNames, text) && !strings.Contains(text, "(")
}
