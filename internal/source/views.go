package source

import (
	"slices"

	"github.com/xform/xform/internal/ledger"
	"github.com/xform/xform/internal/model"
	"github.com/xform/xform/internal/sqltext"
	"github.com/xform/xform/internal/sqltype"
)

// The functions here take typed records and loads as something that can follow
// "from", so that the step can ask of its work tables what the views will show.

func (p *planner) acceptedLoads() sqltext.SQL {
	return sqltext.Expr("(select * from {1} where source = {2})", p.ledger.Accepted(), sqltext.Text(p.Node.Name))
}

func withLoadColumns(own, more sqltype.Columns, records, loads, where sqltext.SQL) sqltext.SQL {
	ofRecord := func(column sqltype.Column) sqltext.SQL { return sqltext.Column("records", column.Name) }
	return sqltext.New(`
		select
			{columns}
		from {records} as records
		join {loads} as loads on loads.load_id = records._load_id
		{where}`, sqltext.Holes{
		"records": records, "loads": loads, "where": where,
		"columns": sqltext.Join(",\n", []sqltext.SQL{
			sqltext.Each(", ", own, ofRecord),
			sqltext.Const("records._load_id, loads.loaded_at as _loaded_at, loads.snapshot_time as _snapshot_time"),
			sqltext.Const("loads.file as _file, records._row"),
			sqltext.Each(", ", more, ofRecord),
		}),
	})
}

// allRecords has the shape of ledger.Records.
func (p *planner) allRecords(records, loads sqltext.SQL) sqltext.SQL {
	return withLoadColumns(p.stored, ledger.ParkColumns, records, loads, sqltext.SQL{})
}

// shownRecords is the source's own table.
func (p *planner) shownRecords(records, loads sqltext.SQL) sqltext.SQL {
	shown := withLoadColumns(p.columns, nil, records, loads, sqltext.Const("where loads.shown and records._reason is null"))
	if p.source.Mode != model.ModeUpsert {
		return shown
	}
	var kept sqltext.SQL
	if !p.source.Delete.IsZero() {
		kept = sqltext.Expr(" and not coalesce(({1}), false)", sqltext.User(p.source.Delete))
	}
	return sqltext.New(`
		select {columns}
		from (
			select shown.*,
				row_number() over (partition by {key} order by _snapshot_time desc, _load_id desc, _row desc) as _xf_age
			from (
				{shown}
			) as shown
		) as {name}
		where _xf_age = 1{kept}`, sqltext.Holes{
		"columns": sqltext.Idents(slices.Concat(p.columns, model.LoadColumns).Names()),
		"key":     p.comparable(p.key()), "shown": shown, "name": sqltext.Ident(p.Node.Name), "kept": kept,
	})
}

func (p *planner) key() sqltype.Columns { return p.stored.Pick(p.source.Key) }

// comparable lists columns in a form fit for grouping and sorting.
func (p *planner) comparable(columns sqltype.Columns) sqltext.SQL {
	return sqltext.Each(", ", columns, func(column sqltype.Column) sqltext.SQL {
		return p.Dialect.Comparable(sqltext.Ident(column.Name), column.Type)
	})
}
