package guide

import (
	"bytes"
	"hash/maphash"
	"slices"
	"strings"
	"time"

	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/filespec"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/records"
)

// survey is what a whole file shows of each of its columns.
type survey struct {
	header  records.Header
	columns []*column
	rows    int
	seed    maphash.Seed
	// remembered counts the values that are held to find repeats.
	remembered int
	usual      usualTypes
}

// mostRemembered bounds the memory of the search for repeats. Values past it are still compared with those held.
const mostRemembered = 2_000_000

// column is one column of the file: first what it holds, and then what is proposed for it.
type column struct {
	header  string
	example string
	// values counts the cells that are neither empty nor one of markers.
	values  int
	markers []string
	// errors are the markers that cannot be read as text.
	errors  []string
	repeats bool
	seen    map[uint64]struct{}
	// spellings has the hash of each e-mail address by that of its lower case, and respelled is one that has two.
	spellings map[uint64]uint64
	respelled string
	// holdsHeader says that the column's name is also among its values.
	holdsHeader bool
	misfits     misfits
	// readings are the ways that have read every value so far, the most specific first.
	readings []*reading
	// yearLast says that a date such as 03/04/2024 was seen.
	yearLast, hasClock, hasComma, hasPoint, hasWrittenMark, isCode bool

	filespec.Column
	// note says why it is text, beside it in the YAML and, unless isPlainCode, as a warning.
	note        string
	isPlainCode bool
}

// reading is one way to read a column.
type reading struct {
	kind sqltype.Kind
	// mark belongs to numbers, and format and order to times.
	mark, format, order string
	trial               *records.Trial
	// digits holds the most that a number needs on each side of its mark, and whether a double keeps them all.
	digits      records.Digits
	hasExponent bool
	// latest is the last of its times.
	latest time.Time
}

// Header implements records.Surveyor.
func (s *survey) Header(header records.Header) {
	s.header, s.seed = header, maphash.MakeSeed()
	s.usual = newUsualTypes(header.Format)
	for _, name := range header.Names {
		c := &column{header: name, seen: map[uint64]struct{}{}, spellings: map[uint64]uint64{}}
		c.try(sqltype.Boolean, reading{}, header.Format)
		for _, mark := range []string{".", ","} {
			c.try(sqltype.BigInt, reading{mark: mark}, header.Format)
			c.try(sqltype.Double, reading{mark: mark}, header.Format)
		}
		c.try(sqltype.Date, reading{}, header.Format)
		c.try(sqltype.Timestamp, reading{}, header.Format)
		c.try(sqltype.JSON, reading{}, header.Format)
		s.columns = append(s.columns, c)
	}
}

func (c *column) try(t sqltype.Type, r reading, format filespec.Format) {
	r.kind, r.digits.FitsDouble = t.Kind, true
	r.trial = records.NewTrial(filespec.Column{Type: t, Format: r.format, Decimal: r.mark}, format)
	c.readings = append(c.readings, &r)
}

// nullMarkers are the usual ways to write that there is no value.
var nullMarkers = []string{"NA", "N/A", "n/a", "NULL", "null", "NaN", "nan", "None", "#N/A", "-", `\N`}

// Record implements records.Surveyor.
func (s *survey) Record(cells []records.Cell) {
	s.rows++
	for i, cell := range cells {
		c, text := s.columns[i], cell.Text()
		switch {
		case len(text) == 0:
		case cell.IsError():
			c.errors = include(c.errors, string(text))
		case len(text) <= len("NULL") && slices.Contains(nullMarkers, string(text)):
			c.markers = include(c.markers, string(text))
		default:
			s.remember(c, text)
			s.rememberAddress(c, text)
			hadReadings := len(c.readings) > 0
			c.observe(cell, s.header.Format)
			c.misfits.observe(cell, s.usual, hadReadings && len(c.readings) == 0)
			c.holdsHeader = c.holdsHeader || string(text) == c.header
		}
	}
}

func include(list []string, text string) []string {
	const most = 20
	if len(list) == most || slices.Contains(list, text) {
		return list
	}
	return append(list, text)
}

func (s *survey) remember(c *column, text []byte) {
	if c.values++; c.values == 1 {
		c.example = string(text)
	}
	if c.repeats {
		return
	}
	hash := maphash.Bytes(s.seed, text)
	if _, c.repeats = c.seen[hash]; c.repeats {
		s.remembered, c.seen = s.remembered-len(c.seen), nil
	} else if s.remembered < mostRemembered {
		s.remembered, c.seen[hash] = s.remembered+1, struct{}{}
	}
}

func isAddress(text []byte) bool {
	at := bytes.IndexByte(text, '@')
	return at > 0 && bytes.IndexByte(text[at:], '.') > 1 && bytes.IndexByte(text, ' ') < 0
}

// rememberAddress looks for e-mail addresses that differ only in letter case.
func (s *survey) rememberAddress(c *column, text []byte) {
	if c.respelled != "" || !isAddress(text) {
		return
	}
	folded, exact := maphash.Bytes(s.seed, bytes.ToLower(text)), maphash.Bytes(s.seed, text)
	switch earlier, isKnown := c.spellings[folded]; {
	case isKnown && earlier != exact:
		c.respelled, s.remembered, c.spellings = string(text), s.remembered-len(c.spellings), nil
	case !isKnown && s.remembered < mostRemembered:
		s.remembered, c.spellings[folded] = s.remembered+1, exact
	}
}

func (c *column) observe(cell records.Cell, format filespec.Format) {
	if len(c.readings) == 0 {
		return
	}
	text, isText := cell.Text(), cell.Kind() == sqltype.KindText
	c.hasClock = c.hasClock || bytes.IndexByte(text, ':') >= 0
	c.hasComma = c.hasComma || isText && bytes.IndexByte(text, ',') >= 0
	c.hasPoint = c.hasPoint || bytes.IndexByte(text, '.') >= 0
	c.hasWrittenMark = c.hasWrittenMark || isText && bytes.ContainsAny(text, ".,")
	c.isCode = c.isCode || isCode(text, isText)
	if isText && !c.yearLast && (c.values == 1 || c.reads(sqltype.KindTimestamp) != nil) {
		c.tryFormats(text, format)
	}
	c.readings = slices.DeleteFunc(c.readings, func(r *reading) bool { return !r.take(cell) })
}

// isCode reports a spelling that a number would not keep: 007, +33612345678 or 12E4.
func isCode(text []byte, isText bool) bool {
	if bytes.ContainsAny(text, ".,") {
		return len(text) > 1 && text[0] == '0' && text[1] != '.' && text[1] != ','
	}
	return len(text) > 1 && text[0] == '0' || isText && bytes.ContainsAny(text, "+eE ") && bytes.IndexByte(text, '-') < 0
}

func (r *reading) take(cell records.Cell) bool {
	text := cell.Text()
	switch {
	case !r.trial.Reads(cell):
		return false
	case r.kind == sqltype.KindBoolean:
		// A column of 0 and 1 is more often a count, and one of F and T a code.
		return text[0] > '9' && (len(text) > 1 || !bytes.ContainsAny(text, "FTft"))
	case r.kind == sqltype.KindJSON:
		return cell.Kind() == sqltype.KindJSON || text[0] == '{' || text[0] == '['
	case r.kind == sqltype.KindDouble:
		digits := r.trial.Digits(cell)
		r.digits = records.Digits{
			Whole: max(r.digits.Whole, digits.Whole), Places: max(r.digits.Places, digits.Places),
			FitsDouble: r.digits.FitsDouble && digits.FitsDouble,
		}
		r.hasExponent = r.hasExponent || bytes.ContainsAny(text, "eE")
	case r.format != "" && r.trial.Time().After(r.latest):
		r.latest = r.trial.Time()
	}
	return true
}

var (
	numericDate = lazy.Regexp(`^\d\d?([/.-])\d\d?[/.-](\d{4}|\d\d)(.*)$`)
	namedDate   = lazy.Regexp(`^\d\d?([ -])[A-Za-z]{3}[ -]\d\d$`)
	clocks      = []string{"%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p", "%H:%M:%S%z", "%H:%M:%S %z"}
)

// tryFormats adds the formats that a date with its year last could have.
func (c *column) tryFormats(text []byte, format filespec.Format) {
	if match := namedDate().FindSubmatch(text); match != nil {
		c.yearLast = true
		c.try(sqltype.Date, reading{format: strings.Join([]string{"%d", "%b", "%y"}, string(match[1]))}, format)
	}
	match := numericDate().FindSubmatch(text)
	if match == nil {
		return
	}
	separator, year, rest := string(match[1]), "%Y", string(match[3])
	if len(match[2]) == 2 {
		if year = "%y"; separator == "." && len(text) < len("01.02.24") {
			return // As likely a version number.
		}
	}
	c.yearLast = true
	for _, order := range []string{dayFirst, monthFirst} {
		date := "%" + order[:1] + separator + "%" + order[1:2] + separator + year
		if rest == "" {
			c.try(sqltype.Date, reading{format: date, order: order}, format)
			continue
		}
		gap := rest[:len(rest)-len(strings.TrimLeft(rest, " ,T"))]
		for _, clock := range clocks {
			c.try(sqltype.Timestamp, reading{format: date + gap + clock, order: order}, format)
		}
	}
}

// find returns the first surviving reading that meets a condition, or nil.
func (c *column) find(meets func(*reading) bool) *reading {
	if i := slices.IndexFunc(c.readings, meets); i >= 0 && c.values > 0 {
		return c.readings[i]
	}
	return nil
}

func (c *column) reads(kind sqltype.Kind) *reading {
	return c.find(func(r *reading) bool { return r.kind == kind && r.format == "" })
}

func (c *column) readsNumber(kind sqltype.Kind, mark string) *reading {
	return c.find(func(r *reading) bool { return r.kind == kind && r.mark == mark })
}

func (c *column) readsInOrder(order string) *reading {
	return c.find(func(r *reading) bool { return r.format != "" && r.order == order })
}
