package source

import (
	"slices"

	"github.com/xform/xform/internal/dialect"
	"github.com/xform/xform/internal/ledger"
	"github.com/xform/xform/internal/plan"
	"github.com/xform/xform/internal/sqltext"
	"github.com/xform/xform/internal/sqltype"
	"github.com/xform/xform/internal/state"
)

// landResult makes a load of the query's result, unless that equals the last load.
func (p *planner) landResult(query sqltext.SQL, given sqltype.Columns) {
	result, differs := p.WorkTable("result"), p.flag("differs")
	id, last, count := p.Var("load_id", sqltype.BigInt), p.Var("last_load_id", sqltype.BigInt), p.Var("load_rows", sqltype.BigInt)
	holes := sqltext.Holes{
		"result": result, "typed": p.typed, "ledger": p.ledger.Landed(), "landed": p.landed,
		"id": id, "last": last, "count": count, "differs": differs, "now": plan.Now, "typed_in": sqltext.Text(p.typed.Name),
		"columns": sqltext.Idents(p.stored.Names()), "converted": p.converted(given, p.stored), "comparable": p.comparable(p.stored),
		"order":   sqltext.Each(", ", slices.Concat(p.columns, p.storedOnly()), p.sortKey),
		"no_text": dialect.Cast(p.Dialect, sqltext.Null, sqltype.Text), "no_number": dialect.Cast(p.Dialect, sqltext.Null, sqltype.BigInt),
	}
	p.Stage(
		p.Fill(result, "Run the source's query.", query),
		p.checkExact(result.SQL(), given), p.checkKeys(result, given),
		plan.Set{Vars: []sqltext.Var{id, last, count}, Query: sqltext.New(`
			select (select coalesce(max(load_id), 0) + 1 from {ledger}),
				(select max(load_id) from ({landed}) as landed where not purged),
				(select count(*) from {result})`, holes)},
		plan.Set{Why: "Compare the result with the last load, row for row.", Vars: []sqltext.Var{differs}, Query: sqltext.New(`
			select {last} is null or exists (
				select 1
				from (
					select {converted}, 1 as _xf_side from {result}
					union all
					select {columns}, -1 from {typed} where _load_id = {last}
				) as sides
				group by {comparable}
				having sum(_xf_side) <> 0
			)`, holes)})

	// A result has no order of its own, so its rows are numbered by their values.
	holes["numbered"] = sqltext.New(`
		select cast({id} as bigint) as _load_id, row_number() over (order by {order}) as _row, {columns}
		from (select {converted} from {result}) as result
		where {differs}`, holes)
	p.landed = sqltext.New(`
		{landed}
		union all
		select {id}, {no_text}, {now}, {now}, {count}, 0, false, false, {no_number}, {typed_in}, {no_text}
		where {differs}`, holes)
	p.records = sqltext.New(`
		(
			select _load_id, _row, {columns}, _reason from {typed}
			union all
			select numbered.*, {no_text}
			from (
				{numbered}
			) as numbered
		)`, holes)
	p.Write(plan.When(plan.Is(differs),
		plan.Apply{
			Why: "Land the result.", Table: p.typed, Effect: plan.Insert, Rows: holes["numbered"].SQL(),
			Columns: slices.Concat(ledger.PlaceColumns, p.stored), Key: ledger.PlaceColumns,
		},
		p.State.Add(state.Table{TableDefinition: p.ledger.Definitions()[0], Key: ledger.LoadKey.Names()}, state.Row{
			"load_id": id, "source": sqltext.Text(p.Node.Name), "state": sqltext.Text(ledger.StateLanded),
			"snapshot_time": plan.Now, "time_was_set": sqltext.Bool(false), "loaded_at": plan.Now, "first_of_run": id,
			"row_count": count, "parked_count": sqltext.Int(0), "excluded": sqltext.Bool(false), "purged": sqltext.Bool(false),
			"typed_in": sqltext.Text(p.typed.Name),
		})))
}

// storedOnly lists the columns that the records keep and the source's table does not show.
func (p *planner) storedOnly() sqltype.Columns {
	return slices.DeleteFunc(slices.Clone(p.stored), func(column sqltype.Column) bool { return p.columns.Has(column.Name) })
}

// sortKey gives one order on every engine.
func (p *planner) sortKey(column sqltype.Column) sqltext.SQL {
	value := p.Dialect.Comparable(sqltext.Ident(column.Name), column.Type)
	if column.Type.Kind == sqltype.KindText {
		value = p.Dialect.Bytewise(value)
	}
	return sqltext.Expr("{1} nulls last", value)
}

// checkKeys refuses the rows with no key at all, which upsert would silently merge into one.
func (p *planner) checkKeys(result sqltext.Table, given sqltype.Columns) plan.Statement {
	if len(p.source.Key) == 0 {
		return nil
	}
	return plan.Check{
		Position: p.Node.Position, Message: "the query of " + p.Node.Name + " has rows whose key is NULL",
		Query: sqltext.Expr("select cast(count(*) as varchar) || ' in all' from (select {1} from {2}) as result where {3} having count(*) > 0",
			p.converted(given, p.key()), result,
			sqltext.Each(" and ", p.source.Key, func(name string) sqltext.SQL { return sqltext.Expr("{1} is null", sqltext.Ident(name)) })),
	}
}
