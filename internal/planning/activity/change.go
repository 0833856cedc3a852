package activity

import (
	activitystream "github.com/xform/xform/activity_stream"
	"github.com/xform/xform/internal/planning/step"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
)

var (
	op       = sqltext.Const(plan.OpColumn)
	opRemove = sqltext.Text(plan.OpRemove)
)

// change applies the gathered changes to a stream that exists. It resolves and
// renumbers only the people whom they can touch, or with relinkAll every anonymous id.
func (p *Pass) change(relinkAll plan.Any) {
	renumbering := activitystream.Renumbering{
		Dialect: p.Dialect, Stream: p.table,
		Arrivals: p.WorkTable("arrivals"), Departures: p.WorkTable("departures"), Moves: p.WorkTable("moves"),
		Touched: p.WorkTable("touched"), Tails: p.WorkTable("tails"),
	}
	devices, neighbours, realiased, changeSet := p.WorkTable("devices"), p.WorkTable("neighbours"),
		p.WorkTable("realiased"), p.WorkTable("change_set")
	stored := sqltext.Const("stored")
	holes := sqltext.Holes{
		"stream": p.table, "changes": p.changes, "departures": renumbering.Departures, "devices": devices,
		"neighbours": neighbours, "realiased": realiased, "own": activitystream.OwnCustomer(),
		"row_id": activitystream.RowID(p.Dialect), "op": op, "add": sqltext.Text(plan.OpAdd), "remove": opRemove,
		"departed": activitystream.SameStoredRow(p.Dialect, stored, sqltext.Const("departures")),
		"locating": activitystream.Locating(p.Dialect),
	}
	identity := p.identity(
		sqltext.New(`
			select anonymous_customer_id, ts, customer from {neighbours} where _identity = 'link'
			union all
			select anonymous_customer_id, ts, customer from {changes} where _identity = 'link' and {op} <> {remove}`, holes),
		sqltext.New(`
			select anonymous_customer_id, ts from {neighbours} where _identity = 'open'
			union all
			select anonymous_customer_id, ts from {changes} where _identity = 'open' and {op} <> {remove}`, holes))
	aliases := p.currentAliases(realiased)
	arriving := identity.Linked(sqltext.New("select * from {changes} where {op} <> {remove}", holes))

	p.Stage(plan.When(plan.Is(p.hasChanges),
		p.Fill(renumbering.Departures, "Fetch the stored rows that are replaced or removed.", p.departuresQuery(holes)),
		p.Fill(devices, "List the anonymous ids that have a row to resolve, or whose links change.", devicesQuery(holes)),
		plan.When(relinkAll, plan.Exec{Why: "The identity window has changed.", SQL: sqltext.New(`
			insert into {devices} select distinct anonymous_customer_id, true from {stream} where _identity = 'link'`, holes)}),
		p.Fill(neighbours, "Fetch their links, and the rows that those may now give to someone else.", p.neighboursQuery(holes)),
		p.resolve(identity),
		plan.Routine("if an alias changed, follow the chains again", p.realias(realiased, renumbering.Departures)),
		p.Fill(renumbering.Arrivals, "Resolve the added and changed rows.",
			activitystream.Aliased(arriving, sqltext.Expr("{1}, {2}", op, carried), aliases)),
		p.Fill(renumbering.Moves, "Find the other rows whose customer changes.", movesQuery(holes, identity, aliases)),
		p.Fill(renumbering.Touched, "List the people and activities that gain or lose a row.", renumbering.TouchedQuery()),
		p.Fill(renumbering.Tails, "Fetch their rows from the first change on.", renumbering.TailsQuery()),
		p.Fill(changeSet, "Renumber them, and keep the rows that differ.", renumbering.ChangeSetQuery())))
	p.Changes.Tell(step.Change{
		Relation: p.table.Name, Columns: activitystream.Columns(), Replaces: p.isNew, Edits: plan.Is(p.hasChanges),
		Removed: renumbering.ReplacedQuery(changeSet),
		Added:   sqltext.Expr("select * from {1} where {2} <> {3}", changeSet, op, opRemove),
		Size:    sqltext.Expr("2 * (select count(*) from {1})", changeSet), IsStaged: true,
	})
	p.Write(plan.When(plan.Is(p.hasChanges),
		p.apply("Change the stream.", plan.Changes, sqltext.Expr("select * from {1}", changeSet))))
}

func (p *Pass) departuresQuery(holes sqltext.Holes) sqltext.SQL {
	departs := []sqltext.SQL{sqltext.New("changes.{op} <> {add}", holes)}
	if sifter, sifts := p.Dialect.(dialect.Sifter); sifts {
		departs = append(departs, sqltext.Expr("stored.activity_id in (\n  {1}\n)",
			sifter.WithOutlier(sqltext.New("select activity_id from {changes} where {op} <> {add}", holes), "activity_id")))
	}
	holes["changed"] = activitystream.SameRow(sqltext.Const("stored"), sqltext.Const("changes"))
	holes["departs"] = sqltext.Join(" and ", departs)
	return sqltext.New(`
		select changes.{op}, {row_id}, stored.*
		from {stream} as stored
		join {changes} as changes on {changed}
		where {departs}`, holes)
}

func devicesQuery(holes sqltext.Holes) sqltext.SQL {
	return sqltext.New(`
		select anonymous_customer_id, bool_or(_identity = 'link') as is_relinked
		from (
			select anonymous_customer_id, _identity from {changes} where _identity in ('link', 'open')
			union all
			select anonymous_customer_id, _identity from {departures} where _identity = 'link'
		) as changed
		group by anonymous_customer_id`, holes)
}

func (p *Pass) neighboursQuery(holes sqltext.Holes) sqltext.SQL {
	// An engine would try the parts of a plain "or" on every row of the stream, before the join.
	holes["on_devices"] = activitystream.Search{
		Wanted: dialect.WithOutlier(p.Dialect, sqltext.New(
			"select anonymous_customer_id, bool_or(is_relinked) as is_relinked from {devices} group by 1", holes),
			"anonymous_customer_id"),
		On: sqltext.Expr("stored.anonymous_customer_id = wanted.anonymous_customer_id\nand {1}", sqltext.Const(
			"case wanted.is_relinked when true then _identity in ('link', 'open') when false then _identity = 'link' end")),
	}.Rows(p.Dialect, p.table)
	return sqltext.New(`
		select {locating}, activity, ts, anonymous_customer_id, _identity,
			{own} as customer,
			customer as stored_customer, _aliased_from as stored_aliased_from
		from (
			{on_devices}
		) as stored
		where not exists (select 1 from {departures} as departures where {departed})`, holes)
}

// movesQuery resolves again the open rows of relinked ids, and the rows of realiased customers.
func movesQuery(holes sqltext.Holes, identity activitystream.Identity, aliases sqltext.SQL) sqltext.SQL {
	kept := sqltext.New("{locating}, activity, ts, anonymous_customer_id, stored_customer, stored_aliased_from", holes)
	holes["relinked"],
		holes["kept"] = identity.Linked(sqltext.New("select * from {neighbours} where _identity = 'open'", holes)), kept
	holes["is_neighbour"] = activitystream.SameStoredRow(identity.Dialect, sqltext.Const("stored"), sqltext.Const("neighbours"))
	linked := sqltext.New(`
		select {kept}, linked_customer
		from (
			{relinked}
		) as relinked
		union all
		select {locating}, activity, ts, anonymous_customer_id, customer, _aliased_from, realiased.old_id
		from (select stored.*, {row_id} from {stream} as stored) as stored
		join {realiased} as realiased on realiased.stored_id = stored.customer and realiased.old_id = coalesce(_aliased_from, customer)
		where not exists (select 1 from {departures} as departures where {departed})
			and not exists (select 1 from {neighbours} as neighbours where neighbours._identity = 'open' and {is_neighbour})`, holes)
	return sqltext.New(`
		select * from (
			{resolved}
		) as resolved
		where customer is distinct from stored_customer or _aliased_from is distinct from stored_aliased_from`,
		sqltext.Holes{"resolved": activitystream.Aliased(linked, kept, aliases)})
}
