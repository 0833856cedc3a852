package guide

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/filespec"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/records"
)

// usualTypes try whether one value, taken alone, is more than a text.
type usualTypes struct {
	plain []*records.Trial
	// dressed read numbers with signs or brackets around them.
	dressed []*records.Trial
}

var usualSigns = []string{"$", "€", "£", "¥", "₹", "%"}

func newUsualTypes(format filespec.Format) (u usualTypes) {
	u.plain = append(u.plain, records.NewTrial(filespec.Column{Type: sqltype.Timestamp}, format))
	for _, mark := range []string{".", ","} {
		number := filespec.Column{Type: sqltype.Double, Decimal: mark}
		u.plain = append(u.plain, records.NewTrial(number, format))
		number.Strip, number.Accounting = usualSigns, true
		u.dressed = append(u.dressed, records.NewTrial(number, format))
	}
	return u
}

var wholeNumber = lazy.Regexp(`^-?\d+$`)

// misfits finds why a column whose values are mostly numbers or dates has no such type.
type misfits struct {
	// tried counts the first values, and fitting those of them that are numbers or dates.
	tried, fitting int
	// odd is the first of them that is neither, dressed the first number with a sign, and long the
	// first with more digits than a double keeps.
	odd, dressed, long string
	// last is the value that ruled out the last type.
	last string
}

func (m *misfits) observe(cell records.Cell, usual usualTypes, ruledOutLast bool) {
	const mostTried = 200
	if ruledOutLast {
		m.last = string(cell.Text())
	}
	if m.tried == mostTried {
		return
	}
	m.tried++
	reads := func(trial *records.Trial) bool { return trial.Reads(cell) }
	switch {
	case slices.ContainsFunc(usual.plain, reads) || numericDate().Match(cell.Text()):
		m.fitting++
	case wholeNumber().Match(cell.Text()):
		m.fitting, m.long = m.fitting+1, cmp.Or(m.long, string(cell.Text()))
	case slices.ContainsFunc(usual.dressed, reads):
		m.fitting, m.dressed = m.fitting+1, cmp.Or(m.dressed, string(cell.Text()))
	case m.odd == "":
		m.odd = string(cell.Text())
	}
}

// reason is empty for a column that is plainly text.
func (m *misfits) reason() string {
	switch {
	case m.last == "" || 2*m.fitting < m.tried:
		return ""
	case m.odd != "":
		return fmt.Sprintf("%.40q is not a number or a date, unlike its other values; "+
			"the column's null_values can list it", m.odd)
	case m.dressed != "":
		return fmt.Sprintf("%.40q has a sign or brackets; give it a number type, with strip or accounting", m.dressed)
	case m.long != "":
		return fmt.Sprintf("%.40q has so many digits that it is an identifier, or needs a wide decimal", m.long)
	}
	return fmt.Sprintf("no one type and format reads %.40q and all its other values", m.last)
}
