package guide

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/sqltext"
)

const snapshotTime = "_snapshot_time"

// mapping is a YAML map under construction. The library quotes whatever a file's text needs.
type mapping struct{ *yaml.Node }

func newMapping() mapping { return mapping{&yaml.Node{Kind: yaml.MappingNode}} }

func scalar(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

func list(texts []string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, text := range texts {
		node.Content = append(node.Content, scalar(text))
	}
	return node
}

func (m mapping) put(key string, value *yaml.Node) { m.Content = append(m.Content, scalar(key), value) }

// set adds a key unless its text is empty.
func (m mapping) set(key, text string, comment ...string) {
	if text != "" {
		value := scalar(text)
		value.LineComment = strings.Join(comment, " ")
		m.put(key, value)
	}
}

// setIf adds a key with a number, a boolean or a word, which need no quotes.
func (m mapping) setIf(condition bool, key, plain string) {
	if condition {
		m.put(key, &yaml.Node{Kind: yaml.ScalarNode, Value: plain})
	}
}

func (s *session) definitions() (string, error) {
	documents := []mapping{s.sourceDefinition()}
	switch model.Kind(s.As) {
	case model.KindActivity:
		documents = append(documents, s.activityDefinition())
	case model.KindSubject, model.KindEvent:
		documents = append(documents, s.mappedDefinition())
	}
	var texts []string
	for _, document := range documents {
		text, err := yaml.Dump(document.Node, yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
		if err != nil {
			return "", err
		}
		texts = append(texts, string(text))
	}
	return strings.Join(texts, "---\n"), nil
}

func (s *session) sourceDefinition() mapping {
	m, reading, id := newMapping(), s.source.reading, s.meaning.recordID
	m.set("kind", string(model.KindSource))
	m.set("name", s.source.name)
	m.set("files", s.source.files)
	mode, key, comment := s.mode()
	m.set("mode", string(mode), comment)
	if key != nil {
		m.set("key", key.Name)
	}
	switch series := s.source.series; {
	case series == nil:
	case series.pattern == "":
		m.set("snapshot_time", string(model.SnapshotFromFilename))
	default:
		rule := newMapping()
		rule.set("from", string(model.SnapshotFromFilename))
		rule.set("pattern", series.pattern)
		rule.set("format", series.format)
		m.put("snapshot_time", rule.Node)
	}
	if id != nil {
		m.set("record_id", id.Name)
	}
	m.set("format", string(reading.Format))
	m.set("sheet", reading.Sheet)
	m.set("delimiter", reading.Delimiter)
	m.set("encoding", reading.Encoding)
	m.set("decimal", reading.Decimal)
	m.setIf(reading.Rows.NoHeader, "header", "false")
	m.setIf(reading.Rows.Skip > 0, "skip_rows", strconv.Itoa(reading.Rows.Skip))
	m.setIf(reading.Rows.SkipFooter > 0, "skip_footer", strconv.Itoa(reading.Rows.SkipFooter))
	m.setIf(reading.Rows.PadShort, "short_rows", "pad")
	m.set("escape", reading.Rows.Escape)
	m.set("quotes", string(reading.Rows.Quotes))
	columns := newMapping()
	for _, c := range s.source.columns {
		columns.put(c.Name, c.declaration())
	}
	m.put("columns", columns.Node)
	return m
}

func (c *column) declaration() *yaml.Node {
	long := newMapping()
	long.set("type", c.Type.String())
	long.set("format", c.Format)
	long.setIf(c.Century != 0, "century", strconv.Itoa(c.Century))
	long.set("decimal", c.Decimal)
	if len(c.NullValues) > 0 {
		long.put("null_values", list(c.NullValues))
	}
	long.set("header", strings.Join(c.Headers, ""))
	long.setIf(c.Optional, "optional", "true")
	node := long.Content[1]
	if len(long.Content) > 2 {
		node, long.Style = long.Node, yaml.FlowStyle
	}
	node.LineComment = c.note
	return node
}

// noKeyword matches names that no dialect reserves.
var (
	noKeyword = lazy.Regexp(`^(id|email|name|amount|status|price|[a-z_][a-z0-9]*_[a-z0-9_]+)$`)
	keyword   = lazy.Regexp(`^(current_|json_|pivot_|(session|system)_user$|try_cast$|grouping_id$)`)
)

// identifier quotes a name that could be a keyword.
func identifier(name string) string {
	if noKeyword().MatchString(name) && !keyword().MatchString(name) {
		return name
	}
	return sqltext.Ident(name).String()
}

func (s *session) dateSQL() string {
	if s.meaning.date == nil {
		return snapshotTime
	}
	return identifier(s.meaning.date.Name)
}

// otherColumns are those to which the user gave no meaning.
func (s *session) otherColumns() []*column {
	return slices.DeleteFunc(slices.Clone(s.source.columns), func(c *column) bool {
		return c == s.meaning.key || c == s.meaning.date || c == s.meaning.recordID
	})
}

func (s *session) parkIfNeeded(m mapping) {
	if s.hasGaps(s.meaning.key) || s.hasGaps(s.meaning.date) {
		m.set("on_invalid", string(model.Park), "some records lack a key or a date; `xform exceptions list` shows them")
	}
}

// activityRecords returns what an activity selects from, and the SQL of a record's id there.
func (s *session) activityRecords() (from, id string) {
	from = identifier(s.source.name)
	switch {
	case s.meaning.recordID != nil:
		return from, identifier(s.meaning.recordID.Name)
	case s.Holds == changes, s.source.series != nil && s.meaning.date == nil:
		return from, "cast(_load_id as varchar) || ':' || cast(_row as varchar)"
	case s.Holds == everything && s.source.series == nil:
		return from, "_file || ':' || cast(_row as varchar)"
	}
	// The id stays the same when the record comes again in another file.
	key, date := identifier(s.meaning.key.Name), s.dateSQL()
	return fmt.Sprintf(`(
  select
    *,
    rank() over (partition by %[1]s, %[2]s order by _snapshot_time desc, _load_id desc) as _newest,
    row_number() over (partition by %[1]s, %[2]s, _load_id order by _row) as _nth
  from %[3]s
) as sent
where _newest = 1`, key, date, from),
		fmt.Sprintf("cast(%s as varchar) || ':' || cast(%s as varchar) || ':' || cast(_nth as varchar)", key, date)
}

func (s *session) activityDefinition() mapping {
	from, id := s.activityRecords()
	items := []string{id + " as activity_id", s.dateSQL() + " as ts", identifier(s.meaning.key.Name) + " as customer"}
	for _, c := range s.otherColumns() {
		feature := "feature_" + c.Name
		if c.Name == "json" {
			feature += "_value" // feature_json is all the features at once.
		}
		items = append(items, identifier(c.Name)+" as "+identifier(feature))
	}
	m := newMapping()
	m.set("kind", string(model.KindActivity))
	m.set("name", s.Name)
	if s.project.Version < model.Version2 {
		m.set("update", string(model.FullResync), "a file may bring or correct records of any date")
	}
	s.parkIfNeeded(m)
	m.set("sql", fmt.Sprintf("select\n  %s\nfrom %s\n", strings.Join(items, ",\n  "), from))
	return m
}

// mappedDefinition defines a subject or an event.
func (s *session) mappedDefinition() mapping {
	types, values, from := newMapping(), newMapping(), newMapping()
	var names []string
	renamed := false
	for _, c := range s.otherColumns() {
		name := s.resultName(c)
		names, renamed = append(names, name), renamed || name != c.Name
		types.set(name, c.Type.String())
		values.set(name, identifier(c.Name))
	}
	key := s.resultName(s.meaning.key)
	from.set("source", s.source.name)
	from.set("file_type", s.FileType)
	if key != s.meaning.key.Name {
		from.set("key", identifier(s.meaning.key.Name))
	}
	from.set("date", s.dateSQL())
	switch {
	case s.As != string(model.KindEvent):
	case s.Holds == everything:
		from.set("override", string(model.OverridePeriod), "a newer file replaces all the earlier ones")
		from.set("record_period", "all")
	case s.Holds == overlap && s.meaning.recordID == nil:
		from.set("override", string(model.OverrideDateAndKey), "a newer file replaces a key's records of the same date")
	}
	s.parkIfNeeded(from)
	m := newMapping()
	m.set("kind", s.As)
	m.set("name", s.Name)
	m.set("key", key)
	if len(names) > 0 {
		m.put("columns", types.Node)
		if !renamed {
			values.Node = list(names)
		}
		from.put("columns", values.Node)
	}
	m.put("mappings", &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{from.Node}})
	return m
}

// resultName moves a column out of the way of those that a subject or an event adds.
func (s *session) resultName(c *column) string {
	isAdded := c.Name == "ts" || c.Name == "valid_from" || c.Name == "valid_to" || c.Name == "event" && c == s.meaning.key
	if isAdded {
		return "file_" + c.Name
	}
	return c.Name
}
