package activitystream

import (
	"github.com/xform/xform/internal/dialect"
	"github.com/xform/xform/internal/sqltext"
	"github.com/xform/xform/internal/sqltype"
)

// occurrenceWindow orders one person's rows of one activity. Its second key
// keeps an anonymous id apart from a customer who is spelled the same.
func occurrenceWindow(d dialect.Expressions) sqltext.SQL {
	return sqltext.New(`
		window occurrences as (
			partition by {person}, customer is null, {activity}
			order by ts, {id}, {node}
		)`, sqltext.Holes{
		"person":   d.Bytewise(sqltext.Const("coalesce(customer, anonymous_customer_id)")),
		"activity": d.Bytewise(sqltext.Const("activity")),
		"id":       d.Bytewise(sqltext.Const("activity_id")), "node": d.Bytewise(sqltext.Const("_transformation")),
	})
}

// Numbered selects a stream's columns from rows that have all but the two
// derived ones, and hold every row of each of their people's activities.
func Numbered(d dialect.Expressions, rows sqltext.SQL) sqltext.SQL {
	return sqltext.New(`
		select activity_id, ts, customer, anonymous_customer_id, activity, feature_json, revenue_impact, link,
			{occurrence} as activity_occurrence,
			lead(ts) over occurrences as activity_repeated_at,
			_transformation, _identity, _aliased_from
		from (
			{rows}
		) as resolved
		{window}`, sqltext.Holes{
		"occurrence": dialect.Cast(d, sqltext.Const("row_number() over occurrences"), sqltype.Integer),
		"rows":       rows, "window": occurrenceWindow(d),
	})
}

// Visible selects the rows of some nodes. If other nodes may yield the same
// activities, it numbers the rows afresh, so that the hidden ones leave no trace.
func Visible(d dialect.Expressions, stream sqltext.Table, nodes []string, renumber bool) sqltext.SQL {
	rows := sqltext.Expr("select * from {1} where _transformation in ({2})", stream, sqltext.Texts(nodes))
	if renumber {
		return Numbered(d, rows)
	}
	return rows
}
