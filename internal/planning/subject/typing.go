package subject

import (
	"fmt"

	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/exact"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// typing is what a mapping makes of the columns that read gives.
type typing struct {
	key, ts, end, deleted sqltext.SQL
	values                map[string]sqltext.SQL
	// rules must all hold in a usable record.
	rules []rule
	// relevant is false for the records of a log that set no mapped column.
	relevant sqltext.SQL
}

// rule is one way in which a record can be unusable.
type rule struct {
	holds          sqltext.SQL
	reason, column string
	value          sqltext.SQL
}

// typer works out each mapping's typing.
type typer struct {
	*layout
	d spelling
}

func (y typer) typing(in *input) typing {
	t := typing{
		ts: y.d.always(), deleted: sqltext.Bool(false), end: y.d.null(sqltype.Timestamp), values: map[string]sqltext.SQL{},
	}
	// exempt spares a record the rules that follow.
	var exempt sqltext.SQL
	require := func(holds sqltext.SQL, column, reason string, value sqltext.SQL) {
		if !exempt.IsZero() {
			holds = sqltext.Or(exempt, holds)
		}
		t.rules = append(t.rules, rule{holds, reason, column, value})
	}
	present := func(value sqltext.SQL, column, what string) {
		require(sqltext.Expr("{1} is not null", value), column, what+" is NULL", y.d.null(sqltype.Text))
	}
	convert := func(value sqltext.SQL, expression model.Expression, to sqltype.Type, fallback string) sqltext.SQL {
		converted, fallible := y.convert(value, in.typeOf(expression), to)
		if column := columnOf(expression, fallback); fallible {
			require(sqltext.Expr("({1} is null or {2} is not null)", value, converted), column,
				fmt.Sprintf("%s is not a valid %s", fallback, to), y.d.text(value, in.typeOf(expression)))
		}
		return converted
	}

	if !in.Delete.IsZero() {
		t.deleted = sqltext.Expr("coalesce({1}, false)",
			convert(sqltext.Const("_delete"), in.Delete, sqltype.Boolean, "delete"))
	}
	if !in.Scope.IsZero() {
		present(sqltext.Const("_scope"), columnOf(in.Scope, y.subject.Scope), "the scope")
	}
	t.key = y.keyText(in)
	if y.deletesByIDAlone(in) {
		exempt = sqltext.Expr("{1} and _id is not null", t.deleted)
		t.key = sqltext.Expr("coalesce({1}, '')", t.key)
	}
	present(sqltext.Const("_key"), columnOf(in.Key, y.subject.Key), "the key")
	if !in.Date.IsZero() {
		present(sqltext.Const("_ts"), columnOf(in.Date, "date"), "the date")
		t.ts = convert(sqltext.Const("_ts"), in.Date, sqltype.Timestamp, "date")
	}
	if in.group.hasSQLPeriod() {
		present(sqltext.Const("_period"), columnOf(in.PeriodSQL, "record_period"), "the record period")
	}

	exempt = sqltext.When(!in.Delete.IsZero(), t.deleted)
	if !in.EndDate.IsZero() {
		t.end = in.exclusiveEnd(y.d, convert(sqltext.Const("_end"), in.EndDate, sqltype.Timestamp, "end_date"))
		require(sqltext.Expr("coalesce({1} >= {2}, true)", t.end, t.ts), columnOf(in.EndDate, "end_date"),
			"the end date is before the start", y.d.text(sqltext.Const("_end"), in.typeOf(in.EndDate)))
	}
	for i, column := range in.Required {
		present(name("_required_%d", i+1), column.Text, "required column "+column.Text)
	}
	var labels []string
	for _, column := range in.Columns {
		declared, _ := y.subject.Columns.Find(column.Name)
		value := sqltext.Ident(column.Name)
		t.values[column.Name] = convert(value, column.Value, declared.Type, column.Name)
		if in.FileType == model.TransactionalLog {
			labels = append(labels, column.Label)
			value = sqltext.Expr("case when _attribute <> {1} or {2} is not null then true end", sqltext.Text(column.Label),
				value)
		}
		if column.Required {
			present(value, column.Name, "required column "+column.Name)
		}
	}
	if len(labels) > 0 {
		t.relevant = sqltext.Or(sqltext.Expr("_attribute in ({1})", sqltext.Texts(labels)), exempt)
	}
	return t
}

// convert is exact from a text and to an integer. A decimal's scale and a date
// are how a definition asks for a computed value to be rounded or cut.
func (y typer) convert(value sqltext.SQL, from, to sqltype.Type) (converted sqltext.SQL, fallible bool) {
	if from.Kind == sqltype.KindText || from.IsNumber() && to.IsInteger() {
		return exact.Convert(y.d, value, from, to)
	}
	return y.d.Convert(value, from, to), false
}

// deletesByIDAlone reports whether a deletion of an event can do without a key and a date.
func (y typer) deletesByIDAlone(in *input) bool {
	return y.isEvent() && !in.Delete.IsZero() && in.RecordID != "" &&
		(in.group.override == model.OverrideRecordID || in.group.override == model.OverrideNone)
}

// keyText spells a key as text. A lookup's numbers are spelled as those of the column that they match.
func (y typer) keyText(in *input) sqltext.SQL {
	key, from := sqltext.Const("_key"), in.typeOf(in.Key)
	if match, _ := y.subject.Columns.Find(in.Match); match.Type.IsNumber() && from.IsNumber() && match.Type != from &&
		(match.Type.Kind == sqltype.KindDecimal || from.Kind == sqltype.KindDecimal) {
		to := match.Type
		if to.Kind != sqltype.KindDecimal {
			to = sqltype.Double
		}
		key, from = y.d.Convert(key, from, to), to
	}
	return y.d.text(key, from)
}

func columnOf(expression model.Expression, fallback string) string {
	if expression.IsColumn {
		return expression.Text
	}
	return fallback
}

func (t typing) obeysRules() sqltext.SQL {
	return sqltext.Each(" and ", t.rules, func(r rule) sqltext.SQL { return r.holds })
}
