package activitystream

import (
	"maps"

	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// Constants gives the value of each column that is the same in all of some rows.
// Such a column stays out of their sort, which it would only make wider.
type Constants map[string]sqltext.SQL

// personKeys tell one person from another. The second keeps an anonymous id apart from a customer who is spelled the same.
func personKeys(d dialect.Expressions, constants Constants) sqltext.SQL {
	if !constants["anonymous_customer_id"].IsZero() {
		return d.Bytewise(sqltext.Const("customer"))
	}
	return sqltext.Expr("{1}, customer is null", d.Bytewise(sqltext.Const("coalesce(customer, anonymous_customer_id)")))
}

// occurrenceWindow orders one person's rows of one activity.
func occurrenceWindow(d dialect.Expressions, person sqltext.SQL, constants Constants) sqltext.SQL {
	unlessConstant := func(name string) sqltext.SQL {
		return sqltext.When(constants[name].IsZero(), sqltext.Expr(", {1}", d.Bytewise(sqltext.Spelling(name))))
	}
	var frame sqltext.SQL
	if counter, needsFrame := d.(dialect.Counter); needsFrame {
		frame = counter.CountingFrame()
	}
	return sqltext.New(`
		window occurrences as (
			partition by {person}{activity}
			order by ts, {id}{node}
			{frame}
		)`, sqltext.Holes{
		"person": person, "activity": unlessConstant("activity"), "frame": frame,
		"id": d.Bytewise(sqltext.Const("activity_id")), "node": unlessConstant("_transformation"),
	})
}

// Numbered selects a stream's columns from rows that have all but the two
// derived ones, and hold every row of each of their people's activities.
func Numbered(d dialect.Expressions, rows sqltext.SQL, constants Constants) sqltext.SQL {
	return numbered(d, rows, sqltext.SQL{}, personKeys(d, constants), constants)
}

// NumberedApart is Numbered in two parts: the rows that have a customer, and the others. The rows have _identity.
func NumberedApart(d dialect.Expressions, rows sqltext.SQL, constants Constants) (known, anonymous sqltext.SQL) {
	known = numbered(d, rows, sqltext.Const("where customer is not null"), d.Bytewise(sqltext.Const("customer")), constants)
	constants = maps.Clone(constants)
	constants["customer"] = dialect.Cast(d, sqltext.Null, sqltype.Text)
	// The first test follows from the second, and can be made before the links are joined.
	return known, numbered(d, rows, sqltext.Const("where _identity in ('open', 'anonymous') and customer is null"),
		d.Bytewise(sqltext.Const("anonymous_customer_id")), constants)
}

func numbered(d dialect.Expressions, rows, where, person sqltext.SQL, constants Constants) sqltext.SQL {
	values := map[string]sqltext.SQL{
		"activity_occurrence":  dialect.Cast(d, sqltext.Const("row_number() over occurrences"), sqltype.Integer),
		"activity_repeated_at": sqltext.Const("lead(ts) over occurrences"),
	}
	maps.Copy(values, constants)
	columns := sqltext.Each(",\n", ColumnNames(), func(name string) sqltext.SQL {
		return sqltext.Join(" as ", []sqltext.SQL{values[name], sqltext.Spelling(name)})
	})
	return sqltext.New(`
		select
			{columns}
		from (
			{rows}
		) as resolved
		{clauses}`, sqltext.Holes{
		"columns": columns, "rows": rows,
		"clauses": sqltext.Join("\n", []sqltext.SQL{where, occurrenceWindow(d, person, constants)}),
	})
}

// Visible selects the rows of some nodes. If other nodes may yield the same
// activities, it numbers the rows afresh, so that the hidden ones leave no trace.
func Visible(d dialect.Expressions, stream sqltext.Table, nodes []string, renumber bool) sqltext.SQL {
	rows := sqltext.Expr("select * from {1} where _transformation in ({2})", stream, sqltext.Texts(nodes))
	if renumber {
		return Numbered(d, rows, nil)
	}
	return rows
}
