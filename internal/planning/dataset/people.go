package dataset

import (
	"slices"

	activitystream "github.com/xform/xform/activity_stream"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// fetchPeople fills a work table with what the dataset reads of the touched people's rows of the stream.
func (p *byPerson) fetchPeople(people sqltext.Table) plan.Block {
	const why = "Fetch those people's rows of the dataset's activities."
	if _, hasIndexes := p.Dialect.(dialect.Prober); hasIndexes {
		return p.Fill(people, why, p.probeForPeople())
	}
	first, all := p.asked.Primary.Activities, p.asked.ActivityNames()
	if len(first) == 0 {
		first = all
	}
	touched := sqltext.Expr("select value from {1}", p.touched.Table)
	block := p.Fill(people, why, p.scanForPeople(first, touched, touched))
	others := slices.DeleteFunc(all, func(name string) bool { return slices.Contains(first, name) })
	if len(others) == 0 {
		return block
	}
	return append(block, plan.Exec{
		Why: "Add the appended rows of those who have a primary one.",
		SQL: sqltext.Expr("insert into {1}\n{2}", people, p.scanForPeople(others,
			dialect.WithOutlier(p.Dialect, sqltext.Expr("select customer from {1}", people), "customer"),
			sqltext.Expr("select anonymous_customer_id from {1} where customer is null", people))),
	})
}

// scanForPeople searches for customers and anonymous ids apart, as a scan can skip rows only by a plain column.
func (p *byPerson) scanForPeople(activities []string, customers, anonymousIDs sqltext.SQL) sqltext.SQL {
	return sqltext.New(`
		select {of_customers} from {stream}
		where customer in (
			{customers}
		) and activity in ({activities})
		union all
		select {columns} from {stream}
		where anonymous_customer_id in ({anonymous_ids}) and customer is null and activity in ({activities})`, sqltext.Holes{
		"of_customers": p.streamColumns(activities, append([]string{"anonymous_customer_id"}, optionalColumns...)),
		"columns":      p.streamColumns(activities, optionalColumns), "activities": sqltext.Texts(activities),
		"stream": p.Input(p.asked.Stream), "customers": customers, "anonymous_ids": anonymousIDs,
	})
}

func (p *byPerson) probeForPeople() sqltext.SQL {
	isRead := sqltext.Expr("stored.activity in ({1})", p.activities())
	wanted := sqltext.Expr("select value, true as is_anonymous from {1}", p.touched.Table)
	found := activitystream.Fetch(p.Dialect, p.Input(p.asked.Stream),
		activitystream.Search{Wanted: wanted, On: sqltext.Expr("stored.customer = wanted.value and {1}", isRead)},
		// A plain "customer is null" could be looked up in the index of customers, where it finds every anonymous row.
		activitystream.Search{Wanted: wanted, On: sqltext.Expr(
			"stored.anonymous_customer_id = wanted.value and (stored.customer is null) = wanted.is_anonymous and {1}", isRead)})
	return sqltext.Expr("select {1} from (\n  {2}\n) as found", p.streamColumns(p.asked.ActivityNames(), optionalColumns), found)
}

// streamColumns has NULL for those of some optional columns that the dataset does not read of some activities.
func (p *byPerson) streamColumns(activities, optional []string) sqltext.SQL {
	return sqltext.Each(", ", activitystream.Columns(), func(column sqltype.Column) sqltext.SQL {
		if !slices.Contains(optional, column.Name) || p.mayRead(column.Name, activities) {
			return sqltext.Ident(column.Name)
		}
		return dialect.Named{Name: column.Name, Value: dialect.Cast(p.Dialect, sqltext.Null, column.Type)}.SQL()
	})
}

var optionalColumns = []string{"activity_id", "feature_json", "link", "revenue_impact", "_identity", "_aliased_from"}

func (p *byPerson) mayRead(column string, activities []string) bool {
	parts := p.asked.Parts()
	_, feedsIt := p.Node.VisibleActivities[p.asked.Stream]
	// The id breaks ties where several activities are numbered together.
	ordersByID := slices.ContainsFunc(parts, func(part model.ActivityRows) bool { return len(part.Activities) > 1 })
	if feedsIt || column == "activity_id" && ordersByID {
		return true
	}
	for i, names := range p.asked.Namespaces {
		isRead := slices.Contains(names.Names, column) || column == "feature_json" && len(names.Features) > 0 ||
			column == "activity_id" && len(names.Enrichments) > 0
		if isRead && slices.ContainsFunc(parts[i].Activities, func(name string) bool { return slices.Contains(activities, name) }) {
			return true
		}
	}
	return false
}
