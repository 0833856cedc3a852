package guide

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/filespec"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/sqltype"
)

// none is the answer that names no column.
const none = "none"

// meaning is what the user says of the columns. Each may be nil.
type meaning struct{ recordID, key, date *column }

func (s *session) chooseKind() (err error) {
	if s.As == "" && s.Key+s.Date+s.FileType != "" {
		return &diag.Diagnostic{
			Message: "--key, --date and --file-type need --as", Hint: "give --as source, activity, subject or event",
		}
	}
	s.As, err = s.ask(Question{
		Text: fmt.Sprintf("%s has %d records. What are they?", s.shown, s.survey.rows), Flag: "--as",
		Default: string(model.KindSource),
		Choices: []Choice{
			{string(model.KindSource), "just a table, for SQL to read"},
			{string(model.KindActivity), "things that customers did, for the activity stream"},
			{string(model.KindSubject), "members of a population, whose history is to be kept"},
			{string(model.KindEvent), "dated records about people or things"},
		},
	}, s.As)
	return err
}

func (s *session) chooseMeaning() error {
	var steps []func() error
	switch kind := model.Kind(s.As); {
	case s.FileType != "" && kind != model.KindSubject:
		return errors.New("--file-type applies only to --as subject")
	case s.Date != "" && kind == model.KindSource:
		return errors.New("--date applies only to an activity, a subject or an event")
	case kind == model.KindSource:
		steps = append(steps, s.chooseUpsertKey, s.chooseRecordID)
	case kind == model.KindSubject:
		steps = append(steps, s.chooseMember, s.chooseRecordID, s.chooseDate)
	default:
		steps = append(steps, s.chooseRecordID, s.choosePerson, s.chooseDate)
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	s.checkKey()
	return nil
}

// checkKey warns of a key that would split one person or member in two, or merge several records.
func (s *session) checkKey() {
	key := s.meaning.key
	if key == nil {
		return
	}
	if key.respelled != "" {
		s.warnf(fmt.Sprintf("to make them one, write lower(%s) where the definition reads the column", identifier(key.Name)),
			"%s has addresses that differ only in letter case, such as %q, and each spelling is a key of its own",
			key.header, key.respelled)
	}
	if s.As == string(model.KindSubject) && s.meaning.date == nil && key.repeats {
		s.warnf("choose another --key, or a --date that tells the records apart",
			"%s repeats in this file, so only each member's last record will count", key.header)
	}
}

// askColumn asks for one of some columns. With noneMeans, the answer may be none, which gives nil.
func (s *session) askColumn(
	q Question, given string, among []*column, proposed *column, noneMeans string,
) (*column, error) {
	for _, c := range among {
		q.Choices = append(q.Choices, Choice{c.Name, s.describe(c)})
		if given == c.header {
			given = c.Name
		}
	}
	if noneMeans != "" {
		q.Choices, q.Default = append(q.Choices, Choice{none, noneMeans}), none
	}
	if proposed != nil {
		q.Default = proposed.Name
	}
	answer, err := s.ask(q, given)
	return first(among, func(c *column) bool { return c.Name == answer }), err
}

func first(columns []*column, meets func(*column) bool) *column {
	if i := slices.IndexFunc(columns, meets); i >= 0 {
		return columns[i]
	}
	return nil
}

func (s *session) describe(c *column) string {
	if c.values == 0 {
		return "empty"
	}
	text := fmt.Sprintf("%-13s  %s", c.Type, runewidth.Truncate(c.example, 30, "…"))
	if s.identifies(c) && s.survey.rows > 1 {
		text += " (unique)"
	}
	return text
}

func (s *session) hasGaps(c *column) bool { return c != nil && c.values < s.survey.rows }

func (s *session) identifies(c *column) bool { return !c.repeats && !s.hasGaps(c) }

var (
	ownIDName = lazy.Regexp(`^_?(id|uuid|guid|(record|row|event|activity|unique)_?(id|uuid|guid))$`)
	// referenceName is the name of a column that identifies something, which need not be the record.
	referenceName = lazy.Regexp(
		`(^|_)(id|uuid|guid|number|num|no|nr|key|code|ref|reference|e_?mail|sku|symbol|ticker)$|[a-z]{4}(id|number)$`)
	personNames = []lazy.Pattern{
		lazy.Regexp(
			`^(customer|user|person|member|employee|emp|client|contact|patient|student|visitor)(_?(id|uuid|number|no|key))?$`),
		lazy.Regexp(`e_?mail(_address)?$`),
		lazy.Regexp(`^(account|owner|entity)(_?(id|uuid|number|no|key))?$`),
	}
)

// namesRecord reports a column whose name says that it is the record's own id: id, or order_id in orders.csv.
func (s *session) namesRecord(c *column) bool {
	name := filespec.Normalize(c.header)
	thing, isID := strings.CutSuffix(strings.ReplaceAll(name, "_", ""), "id")
	if ownIDName().MatchString(name) || !isID || thing == "" {
		return ownIDName().MatchString(name)
	}
	plurals := []string{thing, thing + "s", thing + "es", strings.TrimSuffix(thing, "y") + "ies"}
	stem := strings.Split(stemOf(s.shown), "_")
	for i := range stem {
		if slices.Contains(plurals, strings.Join(stem[i:], "")) {
			return true
		}
	}
	return false
}

func (s *session) ownID() *column {
	return first(s.source.columns, func(c *column) bool { return s.namesRecord(c) && s.identifies(c) })
}

func (s *session) chooseRecordID() (err error) {
	kind := model.Kind(s.As)
	if kind == model.KindSubject && s.RecordID == "" {
		return nil
	}
	proposed := s.ownID()
	if proposed != nil && kind != model.KindSource && (isPerson(proposed) || proposed.answersTo(s.Key)) {
		proposed = nil
	}
	q := Question{
		Text: "Which column is each record's own id, and not that of a person or anything else?", Flag: "--record-id",
	}
	id, err := s.askColumn(q, s.RecordID, s.source.columns, proposed, "the records have no id of their own")
	if s.meaning.recordID = id; err != nil || id == nil {
		return err
	}
	const hint = "records with one id are taken for one record, so a later one replaces the earlier; `--record-id " +
		"none` keeps them all"
	var doubt string
	switch {
	case s.hasGaps(id):
		return &diag.Diagnostic{
			Message: fmt.Sprintf("%s cannot be the record id: some records have no value in it", id.header),
			Hint:    "choose another, or `--record-id none`",
		}
	case referenceName().MatchString(id.words()) && !s.namesRecord(id),
		isPerson(id) && kind != model.KindSource && kind != model.KindSubject:
		doubt = "seems to name something else, and may not be the record's own id"
	case id.repeats:
		doubt = "repeats in this file, and so may not be the record's own id"
	default:
		return nil
	}
	s.user.Warn(&diag.Diagnostic{Severity: diag.Warning, Message: id.header + " " + doubt, Hint: hint})
	return nil
}

// answersTo reports whether a flag's value names the column.
func (c *column) answersTo(given string) bool {
	_, named := Question{Choices: []Choice{{Name: c.Name}}}.match(given)
	return named || given == c.header
}

func isPerson(c *column) bool {
	return slices.ContainsFunc(personNames, func(name lazy.Pattern) bool { return name().MatchString(c.words()) })
}

func (c *column) couldName() bool {
	return c.values > 0 && (c.Type == sqltype.Text || c.Type.IsNumber())
}

// likelyPerson returns the column whose name most suggests a person, or else any reference.
func likelyPerson(among []*column) *column {
	for _, name := range append(slices.Clone(personNames), referenceName) {
		if c := first(among, func(c *column) bool { return c.couldName() && name().MatchString(c.words()) }); c != nil {
			return c
		}
	}
	return nil
}

func (s *session) chooseUpsertKey() (err error) {
	if s.Key != "" {
		s.meaning.key, err = s.askColumn(Question{Flag: "--key"}, s.Key, s.source.columns, nil, "")
	}
	return err
}

func (s *session) choosePerson() (err error) {
	among, id := s.source.columns, s.meaning.recordID
	if s.As == string(model.KindEvent) && id != nil && id.answersTo(s.Key) {
		return &diag.Diagnostic{
			Message: fmt.Sprintf("%s cannot be both the record id and the key, which names the person and not the record",
				id.header),
			Hint: "give the record's own id, or `--record-id none`",
		}
	}
	if id != nil && !id.answersTo(s.Key) {
		among = slices.DeleteFunc(slices.Clone(among), func(c *column) bool { return c == id })
	}
	q := Question{Text: "Which column names the person?", Flag: "--key"}
	s.meaning.key, err = s.askColumn(q, s.Key, among, likelyPerson(among), "")
	return err
}

func (s *session) chooseMember() (err error) {
	columns := s.source.columns
	isReference := func(c *column) bool { return referenceName().MatchString(c.words()) }
	proposed := cmp.Or(
		s.ownID(),
		first(columns, func(c *column) bool { return s.identifies(c) && personNames[0]().MatchString(c.words()) }),
		// In a file of changes, or of several snapshots, the key repeats.
		first(columns[:1], func(c *column) bool { return isReference(c) && (!c.repeats || len(s.timeColumns()) > 0) }),
		first(columns, func(c *column) bool { return isReference(c) && s.identifies(c) }),
		likelyPerson(columns),
		first(columns[:1], s.identifies))
	q := Question{Text: "Which column identifies a member?", Flag: "--key"}
	s.meaning.key, err = s.askColumn(q, s.Key, columns, proposed, "")
	return err
}
