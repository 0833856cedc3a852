package guide

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/sqltype"
)

var (
	snapshotName  = lazy.Regexp(`snapshot|as_?of`)
	stateTimeName = lazy.Regexp(`snapshot|as_?of|effective|valid_from`)
	otherTimeName = lazy.Regexp(`birth|dob|updated|modified|due|expir|export|deleted`)
)

func (s *session) timeColumns() []*column {
	return slices.DeleteFunc(slices.Clone(s.source.columns), func(c *column) bool { return !c.Type.IsTime() })
}

func (s *session) chooseDate() (err error) {
	if err := s.checkGivenDate(); err != nil {
		return err
	}
	times := s.timeColumns()
	q := Question{Text: "Which column says when it happened?", Flag: "--date"}
	usual := func(c *column) bool { return !otherTimeName().MatchString(c.words()) }
	proposed := cmp.Or(first(times, func(c *column) bool { return usual(c) && !s.hasGaps(c) }), first(times, usual),
		first(times, func(*column) bool { return true }))
	if s.As == string(model.KindSubject) {
		q.Text = "Which column says from when a record is true?"
		stated := first(times, func(c *column) bool { return stateTimeName().MatchString(c.words()) })
		if stated != nil || !s.meaning.key.repeats {
			proposed = stated
		}
	}
	if s.Date == snapshotTime {
		s.Date = none
	}
	unread := first(s.source.columns, (*column).hasOpenOrder)
	switch {
	case len(times) > 0 || s.Date != "":
	case s.As == string(model.KindSubject):
		return nil
	case unread != nil:
		return notTime(unread)
	default:
		return &diag.Diagnostic{
			Message: fmt.Sprintf("%s has no column of dates or times, which an %s needs", s.shown, s.As),
			Hint:    "`--date none` dates every record by its file",
		}
	}
	s.meaning.date, err = s.askColumn(q, s.Date, times, proposed,
		"the time of the file: the date in its name, or else when it lands")
	return err
}

// checkGivenDate says why the column that --date names is not among the choices.
func (s *session) checkGivenDate() error {
	for _, c := range s.source.columns {
		if c.answersTo(s.Date) && !c.Type.IsTime() {
			if c.values > 0 {
				return notTime(c)
			}
			c.Type = sqltype.Timestamp
			s.source.reading.Columns[slices.Index(s.source.columns, c)] = c.Column
		}
	}
	return nil
}

func (c *column) hasOpenOrder() bool {
	return !c.Type.IsTime() && c.readsInOrder(dayFirst) != nil && c.readsInOrder(monthFirst) != nil
}

func notTime(c *column) error {
	if c.hasOpenOrder() {
		return &diag.Diagnostic{
			Message: fmt.Sprintf("column %s has dates such as %q, which could have the day or the month first", c.Name,
				c.example),
			Hint: "give --date-order dmy or mdy, which sets the column's `format`",
		}
	}
	return &diag.Diagnostic{
		Message: fmt.Sprintf("not every value of column %s is a date or a time in a known spelling; its first is %q",
			c.Name, c.example),
		Hint: "add the file with `--as source`, then give the column a type and a `format`",
	}
}

func (s *session) chooseFileType() (err error) {
	date := s.meaning.date
	q := Question{Text: "What do the records of one date say?", Flag: "--file-type",
		Default: string(model.TransactionalProfile), Choices: []Choice{
			{string(model.Temporal), "they list every member, and one that is missing has left"},
			{string(model.TransactionalProfile), "each gives one member's new state, and the others stay as they are"},
		}}
	if date != nil && snapshotName().MatchString(date.words()) {
		q.Default = string(model.Temporal)
	}
	q.Quiet = s.Date != "" && s.Key != ""
	if s.source.series != nil {
		q.Guess = fmt.Sprintf("the files of the series are taken for %s: %s", q.Default,
			q.Choices[slices.Index(q.names(), q.Default)].Detail)
	}
	s.FileType, err = s.ask(q, s.FileType)
	return err
}
