package compiler

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/decode"
	"github.com/xform/xform/internal/project/model"
)

// mappingBuilder turns the keys of one mapping into its model.
type mappingBuilder struct {
	*builder
	keys    subjectMappingKeys
	mapping *model.Mapping
}

// at is the place of a key, or of the mapping where the key is absent.
func (m *mappingBuilder) at(key diag.Position) diag.Position { return cmp.Or(key, m.mapping.Position) }

func (m *mappingBuilder) isEvent() bool { return m.node.Kind == model.KindEvent }

func (m *mappingBuilder) label(key string) string {
	return fmt.Sprintf("mapping %d %s", m.mapping.Number, key)
}

func (m *mappingBuilder) build() {
	keys, mapping, subject := m.keys, m.mapping, m.node.Subject
	mapping.Type, mapping.FileType = keys.Type.Or(model.Regular), keys.FileType.V
	mapping.Match, mapping.SkipNull = strings.ToLower(keys.Match.V), keys.SkipNull.V
	if keys.Type.Set == keys.Type.Given() && keys.FileType.Set == keys.FileType.Given() {
		m.checkKeys()
	}

	mapping.Key = m.read("key", keys.Key, subject.Key)
	if mapping.Type == model.Lookup {
		mapping.Scope = m.read("scope", keys.Scope, "")
	} else {
		mapping.Scope = m.read("scope", keys.Scope, subject.Scope)
	}
	mapping.Date = m.read("date", keys.Date, "")
	mapping.EndDate = m.read("end_date", keys.EndDate, "")
	mapping.Where = m.read("where", keys.Where, "")
	mapping.Delete = m.read("delete", keys.Delete, "")
	if mapping.FileType == model.TransactionalLog {
		mapping.Attribute = m.read("attribute", keys.Attribute, "attribute")
	}
	if keyMap := keys.KeyMap; keyMap.Set {
		mapping.KeyMap = &model.KeyMap{
			From: m.read("key_map from", keyMap.V.From, ""), To: m.read("key_map to", keyMap.V.To, ""), Position: keyMap.At,
		}
	}
	mapping.Order = m.read("order", keys.Order, "")
	m.buildEnd()
	m.buildColumns()
	m.buildRecordID()

	mapping.Timeline = strings.ToLower(keys.TargetGroup.V)
	if mapping.Type == model.Lookup {
		mapping.Unmatched = keys.Unmatched.Or(model.UnmatchedWarn)
		m.fingerprintFlag(m.label("parks unmatched"), mapping.Unmatched == model.UnmatchedPark)
		mapping.Timeline += " by " + mapping.Match
		if !keys.TargetGroup.Set {
			// Unnamed lookups of different things must not override one another.
			mapping.Timeline += " of " + strings.Join(slices.Sorted(slices.Values(mapping.ColumnNames())), ",")
		}
	}
}

func (m *mappingBuilder) buildEnd() {
	m.mapping.EndInclusive = m.keys.EndInclusive.V
	m.fingerprintFlag(m.label("end_inclusive"), m.mapping.EndInclusive)
	if openEnd := m.keys.OpenEnd; openEnd.Set {
		day := openEnd.V.Truncate(24 * time.Hour)
		m.mapping.OpenEnd = &day
		m.fingerprintSetting(m.label("open_end"), day.Format(time.DateOnly))
	}
}

// isTimeless reports whether the mapping is a lookup that holds for all time.
func (m *mappingBuilder) isTimeless() bool {
	return m.mapping.Type == model.Lookup && !m.keys.Date.Given()
}

// checkKeys reports the keys that the mapping's type and file type need, and those that they contradict.
func (m *mappingBuilder) checkKeys() {
	keys, role, fileType := m.keys, m.mapping.Type, m.mapping.FileType
	hasTimeline := !m.isEvent() && (role == model.Regular || role == model.Auxiliary || role == model.Lookup)
	marksMembership := role == model.Conception || role == model.Termination
	hasColumns := keys.Columns.Short.Given() || keys.Columns.Long.Given()
	isLog := fileType == model.TransactionalLog

	need := func(needed, given bool, key, hint string) {
		if needed && !given {
			m.errorf(m.mapping.Position, "this mapping has no %s", key).WithHint("%s", hint)
		}
	}
	need(!m.isTimeless() || fileType == model.ValidityRange, keys.Date.Given(), "date",
		"name the column that dates its records, or use _snapshot_time")
	need(hasTimeline && !m.isTimeless(), keys.FileType.Given(), "file_type",
		"choose temporal, transactional_profile, transactional_log or validity_range")
	need(role == model.Auxiliary, keys.TargetGroup.Given(), "target_group",
		"name a group for it, so that it has a timeline of its own")
	need(role == model.Lookup, keys.Match.Given(), "match", "name the subject's column that holds the lookup's key")
	need(fileType == model.ValidityRange, keys.EndDate.Given(), "end_date", "name the column at which each range ends")
	need(isLog || role != model.Regular && !marksMembership, hasColumns, "columns", "list the columns that it supplies")

	refuse := func(refused bool, at diag.Position, key, hint string) {
		if refused && at.Line > 0 {
			m.errorf(at, "%s does not apply to this mapping", key).WithHint("%s", hint)
		}
	}
	const onlyKeyAndDate, onlyLog = "a conception or a termination has only a key and a date",
		"it belongs to file_type: transactional_log"
	refuse(!hasTimeline, keys.FileType.At, "file_type", "a mapping of type "+string(role)+" has none: leave it out")
	refuse(marksMembership, cmp.Or(keys.Columns.Short.At, keys.Columns.Long.At), "columns", onlyKeyAndDate)
	refuse(marksMembership, keys.Delete.At, "delete", onlyKeyAndDate)
	refuse(fileType != model.ValidityRange && role != model.Correction, keys.EndDate.At, "end_date",
		"it belongs to file_type: validity_range and to type: correction")
	refuse(role != model.Lookup, keys.Match.At, "match", "it belongs to type: lookup")
	refuse(role != model.Lookup, keys.Unmatched.At, "unmatched", "it belongs to type: lookup")
	refuse(marksMembership, keys.Order.At, "order", onlyKeyAndDate)
	const onlyEnds = "it belongs to type: termination and to a mapping with an end_date"
	hasEnd := role == model.Termination || keys.EndDate.Given()
	refuse(!hasEnd, keys.EndInclusive.At, "end_inclusive", onlyEnds)
	refuse(!hasEnd, keys.OpenEnd.At, "open_end", onlyEnds)
	refuse(!isLog, keys.Attribute.At, "attribute", onlyLog)
	refuse(!isLog, keys.Value.At, "value", onlyLog)
	refuse(!isLog, keys.SkipNull.At, "skip_null", onlyLog)
	refuse(m.node.Subject.Scope == "", keys.Scope.At, "scope", "first give the node a scope, such as scope: company")

	known := slices.Concat(m.node.Subject.MemberColumns(), m.node.Subject.Columns)
	if keys.Match.Set && !known.Has(keys.Match.V) {
		m.errorf(keys.Match.At, "subject %q has no column %q%s", m.node.Name, keys.Match.V,
			diag.DidYouMean(keys.Match.V, known.Names())).
			WithHint("match names a column of the subject, and key the lookup's own")
	}
}

var (
	bareWord      = lazy.Regexp(`^[\pL_][\pL\pN_]*$`)
	constantWords = []string{"null", "true", "false", "current_date", "current_timestamp"}
)

// read returns the expression of a key, or else the column of a default name, if there is one.
func (m *mappingBuilder) read(key string, sql decode.SQL, defaultColumn string) model.Expression {
	if !sql.Given() {
		return m.column(key, defaultColumn, m.mapping.Position)
	}
	text, ok := m.sqlText(sql)
	if !ok {
		return model.Expression{}
	}
	// A bare word is a column even where it is also a keyword, such as user or order.
	if word := strings.TrimSpace(text.Text); bareWord().MatchString(word) &&
		!slices.Contains(constantWords, strings.ToLower(word)) {
		return m.column(key, word, text.Start)
	}
	parsed, ok := m.expression(sql)
	if !ok {
		return model.Expression{}
	}
	if parsed.IsColumn && strings.Contains(text.Text, `"`) {
		return m.column(key, parsed.Columns[0].Name, text.Start)
	}
	m.refuseClock(parsed.Snippet, "a mapping",
		"a record means the same whenever it is read: use _loaded_at or _snapshot_time")
	m.fingerprintSQL(m.label(key), parsed.Text)
	m.node.Subject.HasSubqueries = m.node.Subject.HasSubqueries || len(parsed.Tables) > 0
	result := model.Expression{Snippet: parsed.Snippet}
	for _, column := range parsed.Columns {
		result.Columns = append(result.Columns, strings.ToLower(column.Name))
	}
	return result
}

func (m *mappingBuilder) column(key, name string, at diag.Position) model.Expression {
	if name == "" {
		return model.Expression{}
	}
	name = strings.ToLower(name)
	m.fingerprintSQL(m.label(key), strconv.Quote(name))
	return model.ColumnExpression(name, at)
}

func plainSQL(text diag.Snippet) decode.SQL {
	return decode.SQL{At: text.Start,
		ByDialect: decode.Map[diag.Snippet]{{Key: decode.Default, KeyAt: text.Start, Value: text, At: text.Start}}}
}

func (m *mappingBuilder) buildRecordID() {
	const hint = "an id that xform makes up or computes cannot be trusted: name the file's own id column, or leave " +
		"record_id out"
	switch id := m.keys.RecordID; {
	case id.Long.Given():
		m.errorf(id.Long.At, "record_id must be a plain column, with no default").WithHint(hint)
	case id.Short.Set:
		switch read := m.read("record_id", plainSQL(id.Short.V), ""); {
		case read.IsColumn && !strings.HasPrefix(read.Text, "_"):
			m.mapping.RecordID = read.Text
		case !read.IsZero():
			m.errorf(id.Short.At, "record_id must be a plain column of the file, not an expression").WithHint(hint)
		}
	}
}

// link reports whether the mapping's sources were found.
func (m *mappingBuilder) link() bool {
	mapping := m.mapping
	mapping.Source = m.readsSource(m.keys.Source)
	keyMapSource := ""
	if mapping.KeyMap != nil {
		if mapping.KeyMap.Source = m.readsSource(m.keys.KeyMap.V.Source); mapping.KeyMap.Source == nil {
			return false
		}
		keyMapSource = mapping.KeyMap.Source.Name
		m.checkDeclared(mapping.KeyMap.Source, mapping.KeyMap.From, mapping.KeyMap.To)
	}
	if mapping.Source == nil {
		return false
	}
	source := mapping.Source.Source
	mapping.OnInvalid = m.keys.OnInvalid.Or(cmp.Or(source.OnInvalid, model.Fail))
	mapping.RecordID = cmp.Or(mapping.RecordID, source.RecordID)
	if declared := source.Columns(); mapping.Type == model.Lookup && !m.keys.Key.Given() && declared.Has(mapping.Match) &&
		!declared.Has(mapping.Key.Text) {
		mapping.Key = m.column("match key", mapping.Match, mapping.Position)
	}
	if m.isTimeless() && mapping.FileType == "" {
		// A load of an upsert source holds only the entries that changed.
		mapping.FileType = model.Temporal
		if source.Mode == model.ModeUpsert {
			mapping.FileType = model.TransactionalProfile
		}
	}
	m.checkDeclared(mapping.Source, mapping.Expressions()...)
	m.linkOverride()
	m.fingerprintSetting(m.label("settings"), mapping.Source.Name, string(mapping.Type), string(mapping.FileType),
		mapping.Timeline,
		string(mapping.Override), string(mapping.Period), mapping.RecordID, string(mapping.OnInvalid), string(source.OnInvalid),
		strconv.FormatBool(mapping.SkipNull), keyMapSource)
	return true
}

func (m *mappingBuilder) readsSource(name decode.Value[string]) *model.Node {
	source := m.find(name, model.KindSource)
	if source != nil {
		m.reads(source.Name, name.At)
	}
	return source
}

// checkDeclared reports the plain columns that a source with declared columns lacks.
func (m *mappingBuilder) checkDeclared(source *model.Node, expressions ...model.Expression) {
	if declared := source.Source.Columns(); len(declared) > 0 {
		m.diagnostics = append(m.diagnostics, model.UnknownColumns(source.Name, declared, expressions)...)
	}
}

func (m *mappingBuilder) linkOverride() {
	keys, mapping := m.keys, m.mapping
	if m.isEvent() && mapping.RecordID != "" && mapping.Key.IsColumn && mapping.RecordID == mapping.Key.Text {
		m.errorf(m.at(keys.RecordID.Short.At), "record_id %q is the event's key, which names the person and not the record",
			mapping.RecordID).
			WithHint(
				"each of a person's events would replace the last: name the event's own id as record_id, here or on source "+
					"%q, or none", mapping.Source.Name)
	}
	switch {
	case keys.Override.Given():
		mapping.Override = keys.Override.V
	case mapping.FileType == model.Temporal:
		mapping.Override = model.OverrideDate
	case m.isEvent() && mapping.RecordID != "":
		mapping.Override = model.OverrideRecordID
	default:
		mapping.Override = model.OverrideNone
		m.requireOverrideOfExports()
	}
	period := cmp.Or(keys.Period.Short.At, keys.Period.Long.At)
	switch {
	case mapping.Override == model.OverrideRecordID && mapping.RecordID == "" && !keys.RecordID.Short.Given() &&
		!keys.RecordID.Long.Given():
		m.errorf(keys.Override.At, "override record_id needs a record_id").
			WithHint("name the column of the records' own ids, here or on the source")
	case mapping.Override.ByPeriod() && period.Line == 0:
		m.errorf(keys.Override.At, "override %s needs a record_period", mapping.Override).
			WithHint("choose day, week, month, quarter, year, all, load or {sql: ...}")
	case mapping.Override.ByPeriod():
		mapping.Period, mapping.PeriodSQL = keys.Period.Short.V, m.read("record_period", keys.Period.Long.V.SQL, "")
	case period.Line > 0 && mapping.Override != "":
		m.warnf(period, "record_period has no effect under override %s", mapping.Override).
			WithHint("set override to record_period or record_period_and_key")
	}
}

// requireOverrideOfExports serves a mapping that states no override, and whose default keeps every load's records.
func (m *mappingBuilder) requireOverrideOfExports() {
	source := m.mapping.Source
	switch {
	case source.Source.Mode != model.ModeReplace:
	case m.isEvent():
		m.errorf(m.mapping.Position,
			"this mapping must state its override, since each export of replace source %q would repeat the last", source.Name).
			WithHint("give it a record_id, or override: record_period with record_period: all if each file has all " +
				"history, or override: none")
	case !m.broken:
		m.refusef(m.mapping.Position,
			"this mapping must state its override, since a record that replace source %q takes back or moves would "+
				"stay in the history", source.Name).
			WithHint("write override: record_period with record_period: all if each export has all history, or " +
				"override: none to keep the records of every export")
	}
}
