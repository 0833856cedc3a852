package activitystream

import (
	"time"

	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/sqltext"
)

// OwnCustomer is the customer that a stored row's own SQL gave it.
func OwnCustomer() sqltext.SQL {
	return sqltext.Const("case when _identity not in ('open', 'anonymous') then coalesce(_aliased_from, customer) end")
}

// Identity resolves open rows by the links of their anonymous ids. Its two
// work tables split the common case, an id with one customer, which a plain join
// serves, from shared devices, which need a sort.
type Identity struct {
	Dialect dialect.Expressions
	Window  time.Duration
	// Links selects anonymous_customer_id, ts and customer of every link that
	// matters, and Open the first two of every row to resolve.
	Links, Open     sqltext.SQL
	Owners, Moments sqltext.Table
}

// OwnersQuery fills Owners: each linked id and its customer, which is NULL if it has several.
func (i Identity) OwnersQuery() sqltext.SQL {
	return sqltext.New(`
		select anonymous_customer_id, case when count(*) = 1 then min(customer) end as customer
		from (
			select distinct anonymous_customer_id, customer from (
				{links}
			) as links
		) as pairs
		group by anonymous_customer_id`, sqltext.Holes{"links": i.Links})
}

// MomentsQuery fills Moments: the customer of a shared id at each time at which it has an open row.
// Each link holds the id from the start of the identity window before it, or
// from just after the previous link if that is later; the first, from the beginning.
func (i Identity) MomentsQuery() sqltext.SQL {
	// The smallest customer is ranked, not taken by min: that would keep the
	// bytewise collation, under which the stream's indexes cannot find it. A window
	// hands out each span's customer, as a planner that underestimates the spans makes a join quadratic.
	d := i.Dialect
	return sqltext.New(`
		with links as (
			select *, row_number() over (partition by anonymous_customer_id, ts order by {customer}) as place
			from (
				{links}
			) as links
			where anonymous_customer_id in (select anonymous_customer_id from {owners} where customer is null)
		),
		spans as (
			select anonymous_customer_id, customer, row_number() over in_turn as span,
				{starts_at} as starts_at
			from links
			where place = 1
			window in_turn as (partition by anonymous_customer_id order by ts)
		),
		marks as (
			select anonymous_customer_id, starts_at as ts, span, customer, 0 as is_row from spans
			union all
			select distinct anonymous_customer_id, ts, 1, cast(null as varchar), 1
			from (
				{open}
			) as open_rows
			where anonymous_customer_id in (select anonymous_customer_id from {owners} where customer is null)
		),
		placed as (
			select anonymous_customer_id, ts, is_row, customer,
				max(span) over (partition by anonymous_customer_id order by ts, is_row rows unbounded preceding) as span
			from marks
		)
		select anonymous_customer_id, ts, customer
		from (
			select anonymous_customer_id, ts, is_row, max(customer) over (partition by anonymous_customer_id, span) as customer
			from placed
		) as held
		where is_row = 1`, sqltext.Holes{
		"links": i.Links, "open": i.Open, "owners": i.Owners, "customer": d.Bytewise(sqltext.Const("customer")),
		"starts_at": d.Greatest(
			d.AddMicroseconds(sqltext.Const("lag(ts) over in_turn"), sqltext.Int(1)),
			d.AddMicroseconds(sqltext.Const("ts"), sqltext.Int(-i.Window.Microseconds()))),
	})
}

// Linked selects rows, whose customer is their own, with one more column: their customer after links.
func (i Identity) Linked(rows sqltext.SQL) sqltext.SQL {
	return sqltext.New(`
		select given.*, coalesce(given.customer, owners.customer, moments.customer) as linked_customer
		from (
			{rows}
		) as given
		left join {owners} as owners
			on owners.anonymous_customer_id = case when given._identity = 'open' then given.anonymous_customer_id end
		left join {moments} as moments on moments.anonymous_customer_id = owners.anonymous_customer_id and moments.ts = given.ts`,
		sqltext.Holes{"rows": rows, "owners": i.Owners, "moments": i.Moments})
}

// Unlinked is Linked for rows none of which is open.
func Unlinked(rows sqltext.SQL) sqltext.SQL {
	return sqltext.Expr("select *, customer as linked_customer from (\n  {1}\n) as given", rows)
}

// Aliased selects some columns of linked rows, then customer and _aliased_from.
// Aliases selects old_id and new_id, and is empty SQL if there are none.
func Aliased(linked, columns, aliases sqltext.SQL) sqltext.SQL {
	holes := sqltext.Holes{"linked": linked, "columns": columns, "aliases": aliases}
	if aliases.IsZero() {
		return sqltext.New(`
			select {columns}, linked_customer as customer, cast(null as varchar) as _aliased_from
			from (
				{linked}
			) as linked`, holes)
	}
	return sqltext.New(`
		select {columns}, coalesce(aliases.new_id, linked_customer) as customer, aliases.old_id as _aliased_from
		from (
			{linked}
		) as linked
		left join (
			{aliases}
		) as aliases on aliases.old_id = linked_customer`, holes)
}
