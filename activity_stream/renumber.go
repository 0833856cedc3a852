package activitystream

import (
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// Renumbering brings the derived columns up to date for only the people whom a
// change touches, and only from the earliest time at which it touches them.
type Renumbering struct {
	Dialect dialect.Expressions
	Stream  sqltext.Table
	// Arrivals are the added and changed rows, resolved, with plan.OpColumn.
	Arrivals sqltext.Table
	// Departures are the stored rows that are replaced or removed, with plan.OpColumn and RowID.
	Departures sqltext.Table
	// Moves are the other stored rows whose customer changes: Locating, activity, ts and
	// anonymous id, stored_customer, and their new customer and _aliased_from.
	Moves sqltext.Table
	// Touched and Tails are its own work tables.
	Touched, Tails sqltext.Table
}

// SameRow is true when rows of two aliases have one key.
func SameRow(a, b sqltext.SQL) sqltext.SQL {
	return sqltext.Expr(
		"{1}.activity_id = {2}.activity_id and {1}.activity = {2}.activity and {1}._transformation = {2}._transformation", a, b)
}

// TouchedQuery fills Touched: each person and activity that gains or loses a row, and since when.
func (r Renumbering) TouchedQuery() sqltext.SQL {
	return sqltext.New(`
		select activity, coalesce(customer, anonymous_customer_id) as person, customer is null as is_anonymous, min(ts) as since
		from (
			select activity, customer, anonymous_customer_id, ts from {arrivals}
			union all select activity, customer, anonymous_customer_id, ts from {departures}
			union all select activity, customer, anonymous_customer_id, ts from {moves}
			union all select activity, stored_customer, anonymous_customer_id, ts from {moves}
		) as changed
		group by 1, 2, 3`, r.holes())
}

// TailsQuery fills Tails: their stored rows from that time on, and the one before.
func (r Renumbering) TailsQuery() sqltext.SQL {
	inTail := sqltext.Const(`
		stored.activity = wanted.activity
		and (stored.activity_repeated_at is null or stored.activity_repeated_at >= wanted.since)`)
	isAnonymous := sqltext.Const("stored.customer is null")
	if _, hasIndexes := r.Dialect.(dialect.Prober); hasIndexes {
		// The plain test could be looked up in the index of customers, where it finds every anonymous row.
		isAnonymous = sqltext.Const("(stored.customer is null) = wanted.is_anonymous")
	}
	known := Search{
		Wanted: sqltext.Expr("select * from {1} where not is_anonymous", r.Touched),
		On:     sqltext.Expr("stored.customer = wanted.person and {1}", inTail),
	}
	anonymous := Search{
		Wanted: sqltext.Expr("select * from {1} where is_anonymous", r.Touched),
		On:     sqltext.Expr("stored.anonymous_customer_id = wanted.person and {1} and {2}", isAnonymous, inTail),
	}
	if sifter, sifts := r.Dialect.(dialect.Sifter); sifts {
		return sqltext.Expr("{1}\nunion all\n{2}", r.siftedTails(sifter, known.Wanted), anonymous.Rows(r.Dialect, r.Stream))
	}
	return Fetch(r.Dialect, r.Stream, known, anonymous)
}

// siftedTails finds customers' tails in one scan, by the customer alone. The outer join keeps the activity for afterwards.
func (r Renumbering) siftedTails(sifter dialect.Sifter, touched sqltext.SQL) sqltext.SQL {
	reaches := sqltext.Const("coalesce(stored.activity_repeated_at, wanted.since) >= wanted.since")
	people := sqltext.Expr("select person, min(since) as since from ({1}) as touched group by 1", touched)
	ofCustomers := Search{
		Wanted: sifter.WithOutlier(people, "person"),
		On:     sqltext.Expr("stored.customer = wanted.person and {1}", reaches),
	}
	return sqltext.New(`
		select stored.*
		from (
			{of_customers}
		) as stored
		left join ({touched}) as wanted on stored.customer = wanted.person and stored.activity = wanted.activity
		where coalesce({reaches}, false)`, sqltext.Holes{
		"of_customers": ofCustomers.Rows(r.Dialect, r.Stream), "touched": touched, "reaches": reaches,
	})
}

// ChangeSetQuery selects the stream's final change set. Numbering resumes where each tail starts.
func (r Renumbering) ChangeSetQuery() sqltext.SQL {
	holes := r.holes()
	tails := sqltext.Const("tails")
	holes["moved"] = SameStoredRow(r.Dialect, tails, sqltext.Const("moves"))
	holes["departed"] = SameStoredRow(r.Dialect, tails, sqltext.Const("departures"))
	holes["replaced"], holes["row_id"] = SameRow(sqltext.Const("arrivals"), sqltext.Const("departures")),
		sqltext.Const(plan.RowIDColumn)
	holes["window"] = occurrenceWindow(r.Dialect, personKeys(r.Dialect, nil), nil)
	holes["occurrence"] = dialect.Cast(r.Dialect, sqltext.Const("earlier_rows + row_number() over occurrences"),
		sqltype.Integer)
	return sqltext.New(`
		with current_rows as (
			select {change} as {op}, tails.{row_id}, moves.activity is not null as is_written,
				tails.activity_id, tails.ts, tails.anonymous_customer_id, tails.activity, tails.feature_json,
				tails.revenue_impact, tails.link, tails._transformation, tails._identity,
				case when moves.activity is null then tails.customer else moves.customer end as customer,
				case when moves.activity is null then tails._aliased_from else moves._aliased_from end as _aliased_from,
				tails.activity_occurrence as stored_occurrence, tails.activity_repeated_at as stored_repeated_at
			from {tails} as tails
			left join {moves} as moves on {moved}
			where not exists (select 1 from {departures} as departures where {departed})
			union all
			select arrivals.{op}, departures.{row_id}, true,
				arrivals.activity_id, arrivals.ts, arrivals.anonymous_customer_id, arrivals.activity, arrivals.feature_json,
				arrivals.revenue_impact, arrivals.link, arrivals._transformation, arrivals._identity,
				arrivals.customer, arrivals._aliased_from, null, null
			from {arrivals} as arrivals
			left join {departures} as departures on {replaced}
		),
		starts as (
			select activity as start_activity, coalesce(customer, anonymous_customer_id) as person, customer is null as is_anonymous,
				min(activity_occurrence) - 1 as earlier_rows
			from {tails}
			group by 1, 2, 3
		),
		numbered as (
			select *, {occurrence} as activity_occurrence, lead(ts) over occurrences as activity_repeated_at
			from (
				select current_rows.*, coalesce(earlier_rows, 0) as earlier_rows
				from current_rows
				left join starts on start_activity = activity
					and person = coalesce(customer, anonymous_customer_id) and is_anonymous = (customer is null)
			) as resumed
			{window}
		)
		select {op}, {row_id}, {columns}
		from numbered
		where is_written or activity_occurrence <> stored_occurrence or activity_repeated_at is distinct from stored_repeated_at
		union all
		select {op}, {row_id}, {columns}
		from {departures}
		where {op} = {remove}`, holes)
}

// ReplacedQuery selects the stored rows that a table of ChangeSetQuery removes or replaces. All are in Tails.
func (r Renumbering) ReplacedQuery(changeSet sqltext.Table) sqltext.SQL {
	return sqltext.Expr("select * from {1} as tails where exists (select 1 from {2} as written where {3})",
		r.Tails, changeSet, SameStoredRow(r.Dialect, sqltext.Const("tails"), sqltext.Const("written")))
}

func (r Renumbering) holes() sqltext.Holes {
	return sqltext.Holes{
		"stream": r.Stream, "arrivals": r.Arrivals, "departures": r.Departures, "moves": r.Moves,
		"touched": r.Touched, "tails": r.Tails, "columns": sqltext.Each(", ", ColumnNames(), sqltext.Spelling),
		"op": sqltext.Const(plan.OpColumn), "change": sqltext.Text(plan.OpChange), "remove": sqltext.Text(plan.OpRemove),
	}
}
