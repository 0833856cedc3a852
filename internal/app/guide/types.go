package guide

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/filespec"
	"github.com/xform/xform/internal/sql/sqltype"
)

// The orders of a date whose year is last, and the answer that leaves the matter open.
const (
	dayFirst   = "dmy"
	monthFirst = "mdy"
	asText     = "text"
)

// mostPlaces is the finest scale that is proposed as a decimal. Beyond it lie measurements.
const mostPlaces = 6

// source is what is proposed for the source.
type source struct {
	name, files string
	// series is nil unless the files' names give their snapshot times.
	series  *series
	reading filespec.Options
	columns []*column
}

func (s *session) chooseTypes() error {
	s.source.reading = s.Reading
	mark, err := s.chooseDecimal()
	if err != nil {
		return err
	}
	order, err := s.chooseDateOrder()
	if err != nil {
		return err
	}
	for i, c := range s.survey.columns {
		if types := s.survey.header.Types; types != nil {
			c.Type, c.values, c.markers = types[i], c.values+len(c.markers), nil
			if c.Type.IsTime() && c.values > 0 && c.reads(sqltype.KindTimestamp) == nil {
				c.Type, c.note = sqltype.Text, "a timestamp cannot hold all its values exactly"
			}
		} else {
			c.propose(mark, order)
		}
	}
	if s.source.reading.Decimal == asText {
		s.source.reading.Decimal = ""
	}
	for _, c := range s.source.columns {
		if err := s.chooseCentury(c); err != nil {
			return err
		}
		s.chooseNullValues(c)
		if c.Decimal == s.source.reading.Decimal || c.Decimal == "." && !c.hasComma && s.source.reading.Decimal == "" {
			c.Decimal = ""
		}
		if c.note != "" && !c.isPlainCode {
			s.warnf("", "column %s is left as text: %s", c.Name, c.note)
		}
		s.source.reading.Columns = append(s.source.reading.Columns, c.Column)
		if s.Reading.Rows.NoHeader {
			s.source.reading.Rows.Fields = append(s.source.reading.Rows.Fields, c.Name)
		}
	}
	return nil
}

// marks returns the decimal marks by which all of a column's values are numbers.
func (c *column) marks() (marks []string) {
	for _, mark := range []string{".", ","} {
		if c.readsNumber(sqltype.KindDouble, mark) != nil && !c.isCode && !codeName().MatchString(c.Name) {
			marks = append(marks, mark)
		}
	}
	return marks
}

// chooseDecimal returns the mark for the columns whose numbers read both ways. Any other column shows its own.
func (s *session) chooseDecimal() (string, error) {
	var shown []string
	var open []*column
	for _, c := range s.source.columns {
		switch marks := c.marks(); {
		case len(marks) == 1:
			shown = include(shown, marks[0])
		case len(marks) == 2 && c.hasWrittenMark:
			open = append(open, c)
		}
	}
	question := Question{Flag: "--decimal", Default: asText, Choices: []Choice{
		{".", "1,234 is more than a thousand, and 1.234 less than two"}, {",", "the reverse"},
		{asText, "keep such columns as text"},
	}}
	if s.Reading.Decimal != "" {
		return s.ask(question, s.Reading.Decimal)
	}
	hasCommas := first(open, func(c *column) bool { return c.hasComma }) != nil
	if len(open) == 0 || !hasCommas && slices.Equal(shown, []string{"."}) {
		return ".", nil
	}
	question.Text = fmt.Sprintf("The numbers of %s read both ways. Which is the decimal mark?", examples(open))
	if len(shown) == 1 || len(shown) == 0 && !hasCommas {
		question.Default = append(shown, ".")[0]
		question.Guess = fmt.Sprintf("the numbers of %s read both ways, and %q is taken for the decimal mark",
			examples(open), question.Default)
	}
	return s.ask(question, "")
}

// examples names some columns, each with a value.
func examples(columns []*column) string {
	var names []string
	for _, c := range columns {
		names = append(names, fmt.Sprintf("%s (%.40q)", c.Name, c.example))
	}
	return "column " + diag.Join(names, "and")
}

// chooseDateOrder returns the order for dates that read both ways. That of the file's other dates is proposed.
func (s *session) chooseDateOrder() (string, error) {
	var shown []string
	var open []*column
	for _, c := range s.source.columns {
		switch day, month := c.readsInOrder(dayFirst) != nil, c.readsInOrder(monthFirst) != nil; {
		case day && month:
			open = append(open, c)
		case day:
			shown = include(shown, dayFirst)
		case month:
			shown = include(shown, monthFirst)
		}
	}
	if len(open) == 0 && s.DateOrder == "" {
		return asText, nil
	}
	question := Question{
		Text: fmt.Sprintf("The dates of %s read both ways. Which comes first, the day or the month?", examples(open)),
		Flag: "--date-order", Default: asText, Choices: []Choice{
			{dayFirst, "03/04/2024 is 3 April"}, {monthFirst, "03/04/2024 is March 4"}, {asText, "keep such columns as text"},
		},
	}
	if len(shown) == 1 {
		question.Default = shown[0]
		question.Guess = fmt.Sprintf("the dates of %s read both ways, and are taken as %s like the file's others",
			examples(open), shown[0])
	}
	return s.ask(question, s.DateOrder)
}

var (
	pastName   = lazy.Regexp(`birth|born|(^|_)dob(_|$)`)
	futureName = lazy.Regexp(`expir|matur|retire|(^|_)(due|end|ends|until)(_|$)`)
)

// chooseCentury places a column's two-digit years. The proposal keeps them out of the far future, and births out of
// the future altogether.
func (s *session) chooseCentury(c *column) error {
	if !strings.Contains(c.Format, "%y") {
		return nil
	}
	if s.Century != 0 {
		c.Century = s.Century
		return nil
	}
	const yearsAhead = 10
	year, proposed := time.Now().Year(), filespec.DefaultCentury
	switch latest := c.find(func(r *reading) bool { return r.format == c.Format }).latest; {
	case pastName().MatchString(c.words()):
		proposed = year - 99
	case !futureName().MatchString(c.words()) && latest.Year() > year+yearsAhead:
		proposed = year + yearsAhead - 99
	}
	question := Question{
		Text: fmt.Sprintf("The years of %s have two digits. From which year on do they count?", examples([]*column{c})),
		Flag: "--century", Default: strconv.Itoa(proposed),
		Guess: fmt.Sprintf("the two-digit years of %s are taken to be from %d to %d", examples([]*column{c}), proposed,
			proposed+99),
	}
	for _, from := range slices.Compact(
		slices.Sorted(slices.Values([]int{1900, year - 99, proposed, filespec.DefaultCentury, 2000}))) {
		question.Choices = append(question.Choices, Choice{strconv.Itoa(from), fmt.Sprint("to ", from+99)})
	}
	answer, err := s.ask(question, "")
	if err == nil {
		c.Century, err = strconv.Atoi(answer)
	}
	return err
}

var (
	codeName = lazy.Regexp(
		`(^|_)(zip|zipcode|postcode|postal|phone|telephone|tel|mobile|fax|ssn|isbn|ean|sku|version)(_|$)`)
	timeName = lazy.Regexp(`date|time|(^|_)(day|ts|at|on|when|dob)$`)
)

// propose gives a column the most specific type that reads all its values.
func (c *column) propose(mark, order string) {
	c.Type = sqltype.Text
	isNumber := c.find(func(r *reading) bool { return r.kind == sqltype.KindDouble }) != nil
	switch {
	case c.reads(sqltype.KindBoolean) != nil:
		c.Type = sqltype.Boolean
	case c.reads(sqltype.KindJSON) != nil:
		c.Type = sqltype.JSON
	case isNumber && (c.reads(sqltype.KindDate) == nil || !timeName().MatchString(c.Name)):
		c.proposeNumber(mark)
	default:
		c.proposeTime(order)
	}
	if c.Type == sqltype.Text && c.note == "" && !codeName().MatchString(c.Name) {
		c.note = c.misfits.reason()
	}
}

// proposeNumber takes openMark only for numbers that read both ways.
func (c *column) proposeNumber(openMark string) {
	marks, mark := c.marks(), openMark
	switch {
	case c.isCode:
		c.note, c.isPlainCode = "a number would not keep how its values are written", true
		return
	case len(marks) == 0:
		c.note, c.isPlainCode = "its name is that of a code", true
		return
	case len(marks) == 1:
		mark = marks[0]
	case !c.hasWrittenMark:
		mark = "."
	case mark == asText:
		c.note = "its marks could be decimal or group thousands; --decimal says which"
		return
	}
	// Prices that happen to end in .00 are no integers.
	hasMark := mark == "," && c.hasComma || mark == "." && c.hasPoint
	if c.readsNumber(sqltype.KindBigInt, mark) != nil && !hasMark {
		c.Type = sqltype.BigInt
	} else if c.Type = c.readsNumber(sqltype.KindDouble, mark).exactType(hasMark); c.Type == sqltype.Text {
		c.note = "its numbers have so many digits that they are identifiers, or would be rounded"
	}
	if c.Type.IsNumber() && c.hasWrittenMark {
		c.Decimal = mark
	}
}

// exactType returns a type that keeps every digit of the numbers that a reading has met.
func (r *reading) exactType(hasMark bool) sqltype.Type {
	const narrow, wide, roomToGrow = 18, 38, 4
	scale := max(2, r.digits.Places)
	switch {
	case !hasMark && r.digits.Places == 0 && !r.hasExponent:
	case (scale > mostPlaces || r.hasExponent) && r.digits.FitsDouble:
		return sqltype.Double
	case r.digits.Whole+scale+roomToGrow <= narrow:
		return sqltype.Decimal(narrow, scale)
	case r.digits.Whole+scale <= wide:
		return sqltype.Decimal(wide, scale)
	}
	return sqltype.Text
}

func (c *column) proposeTime(order string) {
	day, month := c.readsInOrder(dayFirst), c.readsInOrder(monthFirst)
	chosen := cmp.Or(c.readsInOrder(order), day, month, c.readsInOrder(""))
	switch {
	case day != nil && month != nil && order == asText:
		c.note = "its dates could have the day or the month first; --date-order says which"
	case chosen != nil:
		c.Type, c.Format = sqltype.Type{Kind: chosen.kind}, chosen.format
	case c.reads(sqltype.KindDate) != nil && !c.hasClock:
		c.Type = sqltype.Date
	case c.reads(sqltype.KindTimestamp) != nil:
		c.Type = sqltype.Timestamp
	}
}

// chooseNullValues takes a typed column's markers for NULL, in that column alone: in a text, NA may be Namibia.
func (s *session) chooseNullValues(c *column) {
	c.NullValues = c.errors
	if c.Type != sqltype.Text {
		c.NullValues = slices.Concat(c.errors, c.markers)
	}
	if slices.Sort(c.NullValues); len(c.NullValues) > 0 {
		s.warnf("the column's `null_values` lists them", "in column %s, %q is taken to mean no value", c.Name,
			strings.Join(c.NullValues, `, `))
	}
}
