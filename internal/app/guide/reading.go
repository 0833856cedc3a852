package guide

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/filespec"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/records"
)

// checkReading checks the flags that say where a file's cells are.
func (s *session) checkReading() error {
	rows := &s.Reading.Rows
	for _, flag := range []struct {
		name    string
		given   *string
		choices string
	}{
		{"--file-format", (*string)(&s.Reading.Format), "csv tsv xlsx json jsonl parquet"},
		{"--header", &s.Header, "true false"},
		{"--short-rows", &s.ShortRows, "fail pad"},
		{"--quotes", (*string)(&rows.Quotes), "enclose literal"},
	} {
		if *flag.given == "" {
			continue
		}
		q := Question{Flag: flag.name}
		for name := range strings.FieldsSeq(flag.choices) {
			q.Choices = append(q.Choices, Choice{Name: name})
		}
		var err error
		if *flag.given, err = s.ask(q, *flag.given); err != nil {
			return err
		}
	}
	rows.NoHeader, rows.PadShort = s.Header == "false", s.ShortRows == "pad"
	switch {
	case rows.Skip < 0 || rows.SkipFooter < 0 || rows.SkipFooter > 1000:
		return errors.New("--skip-rows must be at least 0, and --skip-footer from 0 to 1000")
	case s.Century != 0 && (s.Century < 1000 || s.Century > 9900):
		return fmt.Errorf("--century is %d, and must be a year, such as 1930", s.Century)
	case rows.Escape != "":
		return filespec.CheckEscape(rows.Escape)
	}
	return nil
}

// surveyFile reads the file, and again if its first row proves to be a record.
func (s *session) surveyFile(ctx context.Context) error {
	err := records.Survey(ctx, s.Path, s.shown, s.Reading, &s.survey)
	if err != nil || s.Header != "" || !s.survey.header.Format.HasRows() {
		return err
	}
	value, isLikely := s.survey.valueInHeader()
	if value == "" {
		return nil
	}
	q := Question{
		Text: fmt.Sprintf("The first row holds %q, which looks like a value. Does that row name the columns?", value),
		Flag: "--header", Default: "true",
		Choices: []Choice{{"true", "it is the header"}, {"false", "it is a record, and the file has no header"}},
		Guess:   fmt.Sprintf("the first row is taken for the header, though its %q looks like a value", value),
	}
	if isLikely {
		q.Default = "false"
		q.Guess = fmt.Sprintf("the first row is taken for a record, since its %q looks like a value, "+
			"so the columns are named by position", value)
	}
	if s.Header, err = s.ask(q, ""); err != nil || s.Header == "true" {
		return err
	}
	s.Reading.Rows.NoHeader, s.survey = true, survey{}
	return records.Survey(ctx, s.Path, s.shown, s.Reading, &s.survey)
}

var yearName = lazy.Regexp(`^(19|20)\d\d$`)

// valueInHeader returns a name that could be a value of its column, and whether the row is more likely a record.
// Years often name columns, and so does a word above numbers or dates.
func (s *survey) valueInHeader() (value string, isLikely bool) {
	hasWordAboveValues := false
	for _, c := range s.columns {
		name := records.TextCell(c.header)
		reads := func(r *reading) bool { return r.kind != sqltype.KindJSON && r.trial.Reads(name) }
		switch isTyped := c.values > 0 && len(c.readings) > 0; {
		case c.header == "" || slices.Contains(nullMarkers, c.header) || placeName().MatchString(c.header):
		case slices.ContainsFunc(c.readings, reads) && (c.values > 0 || !c.readings[0].trial.Reads(name)),
			isAddress([]byte(c.header)) && (c.values == 0 || isAddress([]byte(c.example))):
			if !isLikely {
				value, isLikely = c.header, !yearName().MatchString(c.header)
			}
		case isTyped:
			hasWordAboveValues = true
		case c.holdsHeader:
			value = cmp.Or(value, c.header)
		}
	}
	if hasWordAboveValues && !isLikely {
		return "", false
	}
	return value, isLikely && !hasWordAboveValues
}

var flagsForSettings = strings.NewReplacer(
	"set the source's `encoding` to the file's, such as `encoding: ", "give the file's encoding, such as `--encoding ",
	"set `encoding: ", "give `--encoding ", "set `sheet`", "set `--sheet`", "`format`", "`--file-format`",
	", or set `on_invalid: park` to set such rows aside", "", "set `delimiter`", "set `--delimiter`",
	"`short_rows: ", "`--short-rows ", "`skip_footer`", "`--skip-footer`", "`escape`", "`--escape`", "`quotes: ",
	"`--quotes ",
	"declare `columns`: the header is the first row that holds them", "give `--skip-rows 1` if it is a title",
)

// withFlags words a hint for someone who has no definition yet.
func withFlags(err error) error {
	if problem, isProblem := errors.AsType[*records.Problem](err); isProblem {
		problem.Hint = flagsForSettings.Replace(problem.Hint)
		return problem.Diagnostic()
	}
	return err
}
