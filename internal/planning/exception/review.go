package exception

import (
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/state"
)

// findings is what a step knows of its records.
type findings struct {
	// sightings has a row for each appearance of a bad record.
	sightings sqltext.SQL
	// mended has the records that have since arrived in a usable form, by occasion, and the load that did it.
	// It is empty where no id is trusted.
	mended sqltext.SQL
	// vanished holds if a record with no sighting is no longer bad, rather than out of view.
	vanished sqltext.SQL
	// erased holds for a stored exception that must not be kept without a sighting.
	erased sqltext.SQL
	// seenAgain holds if a sighting counts although its load is not new.
	seenAgain sqltext.SQL
}

// review reads the stored exceptions into a work table, whose size an engine knows even before it has analysed theirs.
func (k Keeper) review(found findings) Review {
	table := k.Store.Exceptions()
	stored, sightings := k.workTable("stored"), k.workTable("sightings")
	mended, changes := k.workTable("mended"), k.workTable("changes")
	changed, opened := k.variable("changed", sqltype.BigInt), k.variable("opened", sqltype.BigInt)
	parked := k.variable("parked", sqltype.BigInt)
	if found.mended.IsZero() {
		found.mended = sqltext.Expr("select source, scope, record_id, occasion, load_id from {1} where false", sightings)
	}
	return Review{
		WorkTables: []sqltext.Table{stored, sightings, mended, changes},
		Stage: plan.Block{
			k.fill("", stored, sqltext.Expr("select * from {1} where {2}", table,
				sqltext.And(sqltext.Expr("node = {1}", sqltext.Text(k.Node)), k.Part.holds()))),
			k.fill("Collect the parked records.", sightings, found.sightings),
			k.fill("Find those that have since come in a usable form.", mended, found.mended),
			k.raiseLastID(table),
			k.fill("Fold them into exceptions, and keep those that differ from the stored ones.", changes, k.changes(found)),
			plan.Set{Vars: []sqltext.Var{changed, opened, parked}, Query: sqltext.Expr(
				"select count(*), count(case when opens then 1 end), count(case when warns then 1 end) from {1}", changes)},
			plan.When(plan.Is(opened), k.raiseLastID(changes)),
			plan.When(plan.Is(parked), k.warning(parked, changes)),
		},
		Write: plan.Block{
			plan.When(plan.Is(changed), plan.Apply{
				Why: "Store the exceptions.", Table: table.Table, Columns: table.Columns, Key: table.Columns[:1],
				Rows: sqltext.Expr("select * from {1}", changes),
			}),
			plan.When(plan.Is(opened), k.notification(opened)),
		},
		Changed: plan.Is(changed),
	}
}

func (k Keeper) warning(parked sqltext.Var, changes sqltext.Table) plan.Check {
	d, message := k.Store.Dialect, "records were parked as exceptions (see xform exceptions list)"
	if k.Part == UnmatchedValues {
		message = "unmatched values were parked as exceptions (see xform exceptions list)"
	}
	return plan.Check{Warn: true, Node: k.Node, Message: message, Query: sqltext.New(`
		select {parked} || ' in all, such as ' || coalesce(last_file || ' row ' || {row}, substr(record_id, 1, 80))
			|| ': ' || reason
		from {changes}
		where warns
		order by id
		limit 1`, sqltext.Holes{
		"changes": changes, "parked": dialect.Cast(d, parked, sqltype.Text),
		"row": dialect.Cast(d, sqltext.Const("row_no"), sqltype.Text),
	})}
}

// notification counts those of both reviews if the node has two, as it replaces the one about records.
func (k Keeper) notification(opened sqltext.Var) plan.Statement {
	count := opened.SQL()
	if k.Part == UnmatchedValues {
		count = sqltext.Expr("{1} + coalesce({2}, 0)", opened, Keeper{Node: k.Node}.variable("opened", sqltype.BigInt))
	}
	return k.Store.Put(k.Store.Events(), state.Row{
		"run_id": plan.RunID, "node": sqltext.Text(k.Node), "event": sqltext.Text(string(state.EventExceptions)),
		"message":    sqltext.Expr("'new exceptions: ' || {1}", dialect.Cast(k.Store.Dialect, count, sqltype.Text)),
		"created_at": plan.Now,
	})
}

// lastID belongs to the run, since several nodes may stage new exceptions before any commits.
var lastID = sqltext.Var{Name: "last_exception_id", Kind: sqltype.KindBigInt}

func (k Keeper) raiseLastID(rows sqltext.Fragment) plan.Set {
	return plan.Set{Vars: []sqltext.Var{lastID}, Query: sqltext.Expr("select {1} from {2}",
		k.Store.Dialect.Greatest(sqltext.Const("coalesce(max(id), 0)"), lastID), rows)}
}

// changes is the change set of the node's exceptions.
func (k Keeper) changes(found findings) sqltext.SQL {
	d := k.Store.Dialect
	return sqltext.New(`
		with counted as (
			select source, scope, record_id, occasion, seen.load_id, stored.counted_load,
				seen.reason, seen.column_name, seen.bad_value, seen.record, seen.digest, seen.row_no, seen.file, seen.seen_at,
				row_number() over (
					partition by source, scope, record_id
					order by mended.load_id is not null, load_rank desc, seen.row_no desc, {digest}, {reason}
				) as newness,
				dense_rank() over (partition by source, scope, record_id order by seen.load_id) as arrival,
				dense_rank() over (partition by source, scope, record_id order by seen.load_id desc) as recency
			from {sightings} as seen
			left join {mended} as mended using (source, scope, record_id, occasion)
			left join {stored} as stored using (source, scope, record_id)
		),
		tallied as (
			select counted.*, max(load_id) over w as last_load,
				coalesce(max(case when load_id > coalesce(counted_load, -1) then recency end) over w, 0) as new_loads,
				max(case when arrival = 1 then seen_at end) over w as first_seen,
				max(case when arrival = 1 then file end) over w as first_file,
				max(case when recency = 1 then seen_at end) over w as last_seen,
				max(case when recency = 1 then file end) over w as last_file
			from counted
			window w as (partition by source, scope, record_id)
		),
		found as (
			select * from tallied where newness = 1
		),
		merged as (
			select source, scope, record_id, stored.id, stored.note,
				stored.status as old_status, stored.cleared_by as old_cleared_by,
				found.digest is null and {erased} as erased,
				coalesce(found.digest <> stored.digest, false) as differs,
				coalesce(found.load_id <> stored.load_id or found.reason <> stored.reason, false) as moved,
				case
					when mended.load_id is not null then mended.load_id
					when found.digest is null then coalesce(stored.cleared_by, case when {vanished} then 0 end)
				end as cleared_by,
				case
					when found.new_loads > 0 then found.new_loads
					when found.digest is not null and {seen_again} then 1
					else 0
				end as new_sightings,
				{details},
				stored.times_seen, {counted_load} as counted_load,
				coalesce(stored.first_seen, found.first_seen) as first_seen,
				coalesce(stored.first_file, found.first_file) as first_file,
				stored.last_seen as old_last_seen, found.last_seen, stored.last_file as old_last_file, found.last_file
			from found
			full join {stored} as stored using (source, scope, record_id)
			left join (
				select source as mended_source, scope as mended_scope, record_id as mended_id, occasion, load_id
				from {mended}
			) as mended on mended_source = source and mended_scope = scope and mended_id = record_id
				and mended.occasion = coalesce(found.occasion, '')
		),
		judged as (
			select merged.*,
				case
					when old_status = {resolved} and (new_sightings = 0 or not differs and coalesce(old_cleared_by, 0) = 0)
						then {resolved}
					when cleared_by is null then {open}
					when cleared_by = old_cleared_by then old_status
					else {closed}
				end as status
			from merged
		)
		select case when id is null then {add} when erased then {remove} else {change} end as {op},
			coalesce(id, {last_id} + row_number() over (partition by id order by load_id, row_no, {record_id})) as id,
			{node} as node, source, scope, record_id, status, note, cleared_by,
			reason, column_name, bad_value, record, digest, load_id, row_no,
			coalesce(times_seen, 0) + new_sightings as times_seen, counted_load, first_seen, first_file,
			case when new_sightings > 0 then last_seen else old_last_seen end as last_seen,
			case when new_sightings > 0 then last_file else old_last_file end as last_file,
			status = {open} and old_status is distinct from {open} as opens,
			new_sightings > 0 and status <> {resolved} as warns
		from judged
		where id is null or erased or differs or moved or new_sightings > 0 or cleared_by is distinct from old_cleared_by`,
		sqltext.Holes{
			"stored": k.workTable("stored"), "node": dialect.Cast(d, sqltext.Text(k.Node), sqltype.Text),
			"sightings": k.workTable("sightings"),
			"last_id":   lastID, "mended": k.workTable("mended"), "vanished": found.vanished, "erased": found.erased,
			"seen_again": found.seenAgain,
			"digest":     d.Bytewise(sqltext.Const("seen.digest")), "reason": d.Bytewise(sqltext.Const("seen.reason")),
			"record_id":    d.Bytewise(sqltext.Const("record_id")),
			"counted_load": d.Greatest(sqltext.Const("stored.counted_load"), sqltext.Const("found.last_load")),
			"details":      sqltext.Each(",\n", detailColumns, newestDetail),
			"open":         Open, "closed": Closed, "resolved": Resolved,
			"op": sqltext.Ident(plan.OpColumn), "add": sqltext.Text(plan.OpAdd), "change": sqltext.Text(plan.OpChange),
			"remove": sqltext.Text(plan.OpRemove),
		})
}

// detailColumns describe the newest bad form of a record.
var detailColumns = []string{"reason", "column_name", "bad_value", "record", "digest", "load_id", "row_no"}

func newestDetail(column string) sqltext.SQL {
	return sqltext.Expr("case when found.digest is null then stored.{1} else found.{1} end as {1}", sqltext.Ident(column))
}
