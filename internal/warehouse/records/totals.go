package records

import (
	"math"

	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/vector"
)

// totals finds a row that adds up the rows above it, which as a record would double every sum.
type totals struct {
	// sums holds each column's total up to record summed of the current batch.
	sums   []float64
	summed int
	rows   int
	// texts says that numbers are looked for in text columns too, as no column is declared to hold them.
	texts bool
}

var totalLabel = lazy.Regexp(`^(?i)((grand )?totals?|sum):?$`)

// labelOfTotal returns the first cell of a row, if that calls the row a total.
func labelOfTotal(cells []cell) []byte {
	for _, c := range cells {
		if len(c.text) == 0 {
			continue
		}
		// Nearly every row is turned away by its first letter.
		if first := lowerASCII(c.text[0]); (first == 't' || first == 'g' || first == 's') && totalLabel().Match(c.text) {
			return c.text
		}
		break
	}
	return nil
}

// add takes a batch's records into the sums, up to end.
func (t *totals) add(b *Batch, end int) {
	if t.sums == nil {
		t.sums = make([]float64, len(b.Columns))
	}
	for c := range b.Columns {
		if v := &b.Columns[c]; t.covers(v) {
			// One text that is not a number spares the rest of its column the reading.
			for i := t.summed; i < end && !math.IsNaN(t.sums[c]); i++ {
				t.sums[c] += magnitude(v, i)
			}
		}
	}
	t.rows, t.summed = t.rows+end-t.summed, end
}

func (t *totals) covers(v *vector.Vector) bool {
	return v.Type.IsNumber() || t.texts && v.Type.Kind == sqltype.KindText
}

// finish ends a batch.
func (t *totals) finish(b *Batch) {
	t.add(b, b.Len())
	t.summed = 0
}

// check looks at the record that is being added to a batch.
func (t *totals) check(b *Batch, cells []cell) *Problem {
	label := labelOfTotal(cells)
	if label == nil {
		return nil
	}
	t.add(b, b.Len())
	for c, sum := range t.sums {
		v := &b.Columns[c]
		if t.covers(v) && t.rows > 1 && sum != 0 && math.Abs(magnitude(v, b.Len())-sum) <= 1e-9*math.Abs(sum) {
			return &Problem{
				Cause: "the row " + quoted(string(label)) + " is the total of the rows above it, and not a record",
				Hint:  "remove it, or set `on_invalid: park` to set it aside",
			}
		}
	}
	return nil
}

// magnitude returns a number roughly, without a decimal's scale. NULL is 0, and a text that is no number NaN.
func magnitude(v *vector.Vector, i int) float64 {
	switch v.Type.Kind {
	case sqltype.KindText:
		return roughNumber(v.Texts.At(i))
	case sqltype.KindDouble:
		return v.Doubles[i]
	case sqltype.KindDecimal:
		low := int64(v.Decimals[i].Low)
		return float64(v.Decimals[i].High-low>>63)*(1<<64) + float64(low)
	}
	return float64(v.Ints[i])
}

// roughNumber reads an amount whose marks are not declared. The last mark is
// the decimal one, unless three digits follow it. A wrong guess only lets a total pass.
func roughNumber(text []byte) float64 {
	text, negative := cutSign(text)
	var number float64
	hasMark, digits := false, 0
	for _, b := range text {
		switch {
		case isDigit(b):
			number, digits = number*10+float64(b-'0'), digits+1
		case b == '.' || b == ',':
			hasMark, digits = true, 0
		default:
			return math.NaN()
		}
	}
	if hasMark && digits != 3 {
		number /= math.Pow10(digits)
	}
	if negative {
		return -number
	}
	return number
}
