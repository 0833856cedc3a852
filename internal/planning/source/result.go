package source

import (
	"slices"

	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/ledger"
)

var written = ledger.ParkColumns.Pick([]string{"_written"})

// landResult makes a load of the query's result, unless that equals the last load.
func (p *planner) landResult(query sqltext.SQL, given sqltype.Columns) error {
	result, load := p.WorkTable("result"), ledger.Result{
		Differs: p.flag("differs"), LastIsPurged: p.flag("last_is_purged"),
		ID: p.Var("load_id", sqltype.KindBigInt), Last: p.Var("last_load_id", sqltype.KindBigInt),
		Rows: p.Var("load_rows", sqltype.KindBigInt), Parked: p.Var("parked_rows", sqltype.KindBigInt),
	}
	p.Stage(p.Fill(result, "Run the source's query.", query))
	if err := p.dropErased(result, given); err != nil {
		return err
	}
	faults := slices.Concat(p.misfits(given), p.keyless(given))
	if p.source.OnInvalid != model.Park {
		p.Stage(p.refuseFaults(result.SQL(), faults,
			"the query of "+p.Node.Name+" has rows that cannot be used; mend them in the SQL, or set on_invalid: park",
			sqltext.SQL{}))
		faults = nil
	}
	// The written form tells apart the parked rows, whose bad values are all NULL.
	content, record := slices.Concat(p.stored, written), slices.Concat(p.stored, ledger.ParkColumns)
	rows := subquery(
		sqltext.Expr("select {1},\n  {2}\nfrom {3}", p.converted(given, p.stored), p.parkColumns(given, faults), result))
	holes := sqltext.Holes{
		"rows": rows, "typed": p.typed, "id": load.ID, "last": load.Last, "differs": load.Differs,
		"content": sqltext.Idents(content.Names()), "exact": p.exact(content),
		"columns": sqltext.Idents(record.Names()),
		"order":   sqltext.Each(", ", slices.Concat(p.columns, p.storedOnly(), written), p.sortKey),
	}
	p.Stage(
		p.intake.Measure(load, rows),
		plan.If{
			Condition: plan.Is(load.LastIsPurged),
			Then:      p.compareWithPurged(rows, content, load.Last, load.Differs),
			Else: plan.Block{plan.Set{Why: "Compare the result with the last load, row for row.",
				Vars: []sqltext.Var{load.Differs}, Query: sqltext.New(`
				select {last} is null or exists (
					select 1
					from (
						select {content}, 1 as _xf_side from {rows} as result
						union all
						select {content}, -1 from {typed} where _load_id = {last}
					) as sides
					group by {exact}
					having sum(_xf_side) <> 0
				)`, holes)}},
		})

	// A result has no order of its own, so its rows are numbered by their values.
	holes["numbered"] = sqltext.New(`
		select cast({id} as bigint) as _load_id, row_number() over (order by {order}) as _row, {columns}
		from {rows} as result
		where {differs}`, holes)
	p.records = sqltext.New(`
		(
			select _load_id, _row, {columns} from {typed}
			union all
			select *
			from (
				{numbered}
			) as numbered
		)`, holes)
	p.Write(
		plan.When(plan.Is(load.Differs), plan.Apply{
			Why: "Land the result.", Table: p.typed, Effect: plan.Insert, Rows: holes["numbered"].SQL(),
			Columns: slices.Concat(ledger.PlaceColumns, record), Key: ledger.PlaceColumns,
		}),
		p.intake.LandResult(p.Dialect, load))
	return nil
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
