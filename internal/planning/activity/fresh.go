package activity

import (
	activitystream "github.com/xform/xform/activity_stream"
	"github.com/xform/xform/internal/planning/step"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
)

// Given is the rows of one activity as its own SQL gives them, before identity and occurrences.
type Given struct {
	Node string
	Rows sqltext.SQL
}

// Resolved works out a whole stream from the given rows of some activities, and the stored rows of the
// others as their own SQL gave them. The work holds the tables that the result reads.
func Resolved(work *step.Work, stream string, given []Given) step.Fresh {
	p := &Pass{Work: work, table: work.Input(stream)}
	holes := sqltext.Holes{
		"columns": names(givenColumns), "stream": p.table, "own": activitystream.OwnCustomer(),
		"nodes": sqltext.Each(", ", given, func(g Given) sqltext.SQL { return sqltext.Text(g.Node) }),
	}
	parts := make([]sqltext.SQL, len(given))
	for i, g := range given {
		holes["node"], holes["rows"] = sqltext.Text(g.Node), g.Rows
		parts[i] = sqltext.New(`
			select {columns}, _identity, cast({node} as varchar) as _transformation
			from (
				{rows}
			) as given`, holes)
	}
	if _, exists := work.Warehouse.Relations[p.table]; exists || work.Warehouse.Offline() {
		parts = append(parts, sqltext.New(`
			select activity, activity_id, ts, {own},
				anonymous_customer_id, feature_json, revenue_impact, link, _identity, _transformation
			from {stream}
			where _transformation not in ({nodes})`, holes))
	}
	rows := sqltext.Join("\nunion all\n", parts)
	having := func(identity string) sqltext.SQL {
		return sqltext.Expr("select anonymous_customer_id, ts, customer from (\n  {1}\n) as all_rows where _identity = {2}",
			rows, sqltext.Text(identity))
	}
	identity := p.identity(having("link"), having("open"))
	aliases, follow := p.followAliases(having("alias"))
	return step.Fresh{
		Prepare: plan.Block{p.findOwners(identity), p.findMoments(identity), follow}, Columns: activitystream.Columns(),
		Rows: activitystream.Numbered(p.Dialect, activitystream.Aliased(identity.Linked(rows), carried, aliases), nil),
	}
}
