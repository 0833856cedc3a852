package dataset_test

import (
	"fmt"
	"testing"

	"github.com/xform/xform/internal/clitest"
	"github.com/xform/xform/internal/testkit"
)

const totals = `columns: {n: count(*), total: sum(feature_x), low: min(feature_x), high: max(feature_x), mean: avg(feature_x)}`

var busyJoins = []struct{ name, keys string }{
	{"first_in_between", "activity: b, join: first_in_between, columns: [ts]"},
	{"last_before_self", "activity: a, join: last_before, inclusive: true, columns: [ts]"},
	{"nth_after", "activity: b, join: nth_after, n: 7, where: feature_x > 0, columns: [ts]"},
	{"aggregate_after_self", "activity: a, join: aggregate_after, inclusive: true, " + totals},
	{"aggregate_before_within", "activity: b, join: aggregate_before, within: 30 days, " + totals},
	{"aggregate_in_between", "activity: b, join: aggregate_in_between, " + totals},
	{"aggregate_ever", "activity: b, join: aggregate_ever, " + totals},
}

// BenchmarkOneBusyPerson builds a dataset for each way of joining, over one
// person whose rows then double. A linear join takes about twice as long.
func BenchmarkOneBusyPerson(b *testing.B) {
	for _, engine := range testkit.Engines(b) {
		for _, rows := range []int{100_000, 200_000} {
			b.Run(fmt.Sprintf("%s/%d", engine.Name, rows), func(b *testing.B) {
				p := clitest.New(b, b.TempDir(), engine.NewTarget(b))
				for i, activity := range []string{"a", "b"} {
					p.Write("transformations/"+activity+".yaml", fmt.Sprintf(`kind: activity
sql: |
  select i as activity_id, timestamp '2020-01-01' + (i / 4) * interval '1 minute' as ts, 'bot' as customer,
         cast(i as double precision) / 7 as feature_x
  from generate_series(%d, %d, 2) as numbers(i)`, i+1, rows))
				}
				p.Run("run")
				for _, join := range busyJoins {
					p.Write("transformations/d.yaml", "kind: dataset\nmaterialize: view\nprimary: {activity: a, columns: [activity_id]}\nappend: [{"+join.keys+"}]")
					p.Run("run", "-s", "d")
					b.Run(join.name, func(b *testing.B) {
						for b.Loop() {
							p.Exec("create temporary table answer as select * from d")
						}
					})
				}
			})
		}
	}
}
