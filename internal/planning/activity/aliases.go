package activity

import (
	activitystream "github.com/xform/xform/activity_stream"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// followAliases returns a SELECT of each old_id with the new_id at the end of
// its chain, and the statements that must run before it.
func (p *Pass) followAliases(aliasRows sqltext.SQL) (sqltext.SQL, plan.Block) {
	hops, further := p.WorkTable("hops"), p.WorkTable("further_hops")
	length, short := p.Var("hop_length", sqltype.KindBigInt), p.Var("hops_fall_short", sqltype.KindBoolean)
	measure := plan.Set{
		Vars:  []sqltext.Var{short, length},
		Query: sqltext.Expr("select {1},\n  {2} * 4", activitystream.HopsFallShort(hops, length), length),
	}
	return activitystream.ChainEnds(hops), plan.Block{
		p.Fill(hops, "Take the latest alias of each old id.", activitystream.FirstHops(p.Dialect, aliasRows)),
		plan.LetInt(length, 1), measure,
		plan.While{Condition: plan.Is(short), Body: plan.Block{
			p.Fill(further, "Follow the chains four times as far.", activitystream.DoubledHops(hops)),
			p.Fill(hops, "", activitystream.DoubledHops(further)),
			measure,
		}},
	}
}

func (p *Pass) storedAliases() sqltext.SQL {
	return sqltext.Expr("select old_id, new_id from {1} where stream = {2}", p.State.Aliases(), sqltext.Text(p.table.Name))
}

func (p *Pass) storeAliases(effect plan.Effect, rows sqltext.SQL) plan.Apply {
	table := p.State.Aliases()
	return plan.Apply{
		Why: "Store where each alias leads.", Table: table.Table, Effect: effect, Columns: table.Columns,
		Key: table.Columns.Pick(table.Key), Lookups: table.Lookups,
		Rows: sqltext.Expr("select cast({1} as varchar) as stream, ends.* from (\n  {2}\n) as ends",
			sqltext.Text(p.table.Name), rows),
	}
}

// realias fills a work table with the old ids whose chain now ends elsewhere:
// plan.OpColumn, old_id, new_id, and stored_id, the customer that their rows have.
func (p *Pass) realias(realiased, departures sqltext.Table) plan.Statement {
	holes := sqltext.Holes{
		"stream": p.table, "changes": p.changes, "departures": departures, "own": activitystream.OwnCustomer(),
		"departed": activitystream.SameRow(sqltext.Const("stored"), sqltext.Const("departures")), "stored": p.storedAliases(),
		"op": op, "add": sqltext.Text(plan.OpAdd), "change": sqltext.Text(plan.OpChange), "remove": opRemove,
	}
	ends, follow := p.followAliases(sqltext.New(`
		select anonymous_customer_id, ts, {own} as customer
		from {stream} as stored
		where _identity = 'alias' and not exists (select 1 from {departures} as departures where {departed})
		union all
		select anonymous_customer_id, ts, customer from {changes} where _identity = 'alias' and {op} <> {remove}`, holes))
	holes["ends"] = ends
	changed := p.Var("aliases_changed", sqltype.KindBoolean)
	p.Write(
		plan.Quiet(plan.When(plan.Is(changed), p.storeAliases(plan.Changes, sqltext.Expr("select * from {1}", realiased)))))
	return plan.Block{
		plan.Compute(changed, sqltext.New(
			"exists (select 1 from {changes} where _identity = 'alias') or exists (select 1 from {departures} where "+
				"_identity = 'alias')", holes)),
		plan.If{
			Condition: plan.Is(changed),
			Then: plan.Block{follow, p.Fill(realiased, "Find the ids whose chain now ends elsewhere.", sqltext.New(`
				select case when stored.old_id is null then {add} when ends.old_id is null then {remove} else {change} end as {op},
					coalesce(ends.old_id, stored.old_id) as old_id, ends.new_id, coalesce(stored.new_id, ends.old_id) as stored_id
				from (
					{ends}
				) as ends
				full join (
					{stored}
				) as stored on stored.old_id = ends.old_id
				where ends.new_id is distinct from stored.new_id`, holes))},
			Else: p.Fill(realiased, "", p.StandIn(sqltype.Columns{
				{Name: plan.OpColumn, Type: sqltype.Text}, {Name: "old_id", Type: sqltype.Text},
				{Name: "new_id", Type: sqltype.Text}, {Name: "stored_id", Type: sqltype.Text},
			})),
		},
	}
}

// currentAliases selects the stored aliases as realias has changed them.
func (p *Pass) currentAliases(realiased sqltext.Table) sqltext.SQL {
	return sqltext.New(`
		{stored} and not exists (select 1 from {realiased} as realiased where realiased.old_id = aliases.old_id)
		union all
		select old_id, new_id from {realiased} where new_id is not null`,
		sqltext.Holes{"stored": p.storedAliases(), "realiased": realiased})
}
