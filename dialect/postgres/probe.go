package postgres

import "github.com/xform/xform/internal/sql/sqltext"

// ProbeJoin implements dialect.Prober. "offset 0" keeps the planner from turning the subquery back into a join.
func (spelling) ProbeJoin(table sqltext.Table, alias, on sqltext.Fragment) sqltext.SQL {
	return sqltext.New(`
		cross join lateral (
			select * from {table} as {alias}
			where
				{on}
			offset 0
		) as {alias}`, sqltext.Holes{"table": table, "alias": alias, "on": on})
}
