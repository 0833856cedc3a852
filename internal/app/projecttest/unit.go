package projecttest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/xform/xform/internal/app"
	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/planning/step"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/engine"
)

// runUnit cuts a copy of the project down to what lies between the given rows
// and the node, and runs that as any project is run.
func runUnit(ctx context.Context, original *app.Project, test *model.Node, options Options) (finding, error) {
	s := newScratch(original, test.Test, options.OnTarget)
	// In the copy, the given tables have their names in the scratch warehouse.
	copied := *test.Test
	if len(s.moved) > 0 {
		copied.Given = s.Node(test.Name).Test.Given
	}
	copied.Node, copied.Now = s.Node(test.Test.Node.Name), cmp.Or(test.Test.Now, options.Now)
	cut, err := cutDown(s.Project, copied.Node, copied.Given)
	if err == nil {
		err = s.refuseRealRows(cut)
	}
	if err != nil {
		return finding{}, s.asWritten(err)
	}
	found, err := cut.run(ctx, &copied, original.Dialect.Name())
	return found, cmp.Or(s.asWritten(err), s.remove(ctx))
}

func (c *cut) run(ctx context.Context, test *model.Test, ownDialect string) (finding, error) {
	w, err := c.Open(ctx, engine.Options{Access: engine.Exclusive, Holder: "a unit test"})
	if err != nil {
		return finding{}, err
	}
	defer w.Close()
	for _, given := range test.Given {
		if err := c.supply(ctx, w, given, test.Now); err != nil {
			return finding{}, err
		}
	}
	for _, other := range c.Nodes {
		if other.Dataset != nil {
			c.blankFeatures(other.Dataset)
		}
	}
	result, err := w.Run(ctx, app.Request{Caller: "test", Now: test.Now, FailFast: true})
	if err != nil {
		return finding{}, err
	}
	for _, outcome := range result.Outcomes {
		if outcome.Status == plan.StatusFailed {
			return finding{}, c.explain(outcome.Node, *outcome.Diagnostic, ownDialect)
		}
	}
	actual, err := yielded(ctx, w, test)
	if err != nil {
		return finding{}, err
	}
	return compare(test.Expect, actual)
}

// explain adds to a step's failure what a unit test may have done to cause it.
func (c *cut) explain(name string, cause diag.Diagnostic, ownDialect string) error {
	if _, isGiven := c.givenActivities[c.Node(name)]; isGiven {
		cause.Message = "the given rows cannot enter the stream: " + cause.Message
		cause.Hint = cmp.Or(cause.Hint,
			"each row needs an activity_id of its own, a ts, and a customer or an anonymous_customer_id")
		return &cause
	}
	cause.Message = fmt.Sprintf("%s could not run %s: %s", c.engineName(), name, cause.Message)
	missing := slices.DeleteFunc(slices.Clone(c.Node(name).ExternalReads), c.isGiven)
	switch {
	case len(missing) > 0:
		cause.Hint = "add rows for " + diag.Join(missing, "and") + " under given"
	case cause.Hint == "" && textType().MatchString(cause.Message):
		cause.Hint = "a given column that has no value is text; declare another type, as in {columns: {amount: double}, " +
			"rows: […]}"
	case cause.Hint == "" && ownDialect != c.Dialect.Name():
		cause.Hint = dialectHint
	}
	return &cause
}

var textType = lazy.Regexp(`(?i)\b(varchar|text)\b`)

const dialectHint = "unit tests run in DuckDB; SQL that only the target reads needs a twin, as in sql: {duckdb: …, " +
	"default: …}, or else --on-target"

func (c *cut) engineName() string {
	if c.Dialect.Name() == embeddedDialect {
		return "DuckDB"
	}
	return "the target"
}

// yielded reads a node's rows. An activity's features are columns too.
func yielded(ctx context.Context, w *app.Warehouse, test *model.Test) (engine.Result, error) {
	node, expected, r := test.Node, test.Expect.Columns, reader{w.Session, w.Dialect, test.Now}
	if node.Kind != model.KindActivity {
		inspected, err := w.Inspect(ctx)
		if err != nil {
			return engine.Result{}, err
		}
		inputs := step.NewEnv(w.Project.Project, w.Dialect, inspected, step.Preview).
			InputsOf(&model.Node{Reads: []string{node.Name}})
		return r.read(ctx, inputs.AtClock(sqltext.Expr("select * from {1}", sqltext.Ident(node.Name))))
	}
	snapshot, err := w.Store.Read(ctx, w.Session)
	if err != nil {
		return engine.Result{}, err
	}
	own := snapshot.Nodes[node.Name].Columns
	features := slices.Clone(own)
	if own.Has("feature_json") {
		for _, column := range expected {
			features = append(features, sqltype.Column{Name: column.Name, Type: sqltype.Text})
		}
	}
	columns := []sqltext.SQL{sqltext.Const("*")}
	for _, column := range features {
		if key, isFeature := strings.CutPrefix(strings.ToLower(column.Name), "feature_"); isFeature && key != "json" {
			value := w.Dialect.JSONField(sqltext.Const("feature_json"), column.Name[len("feature_"):], column.Type)
			columns = append(columns, sqltext.Expr("{1} as {2}", value, sqltext.Ident(column.Name)))
		}
	}
	return r.read(ctx, sqltext.Expr("select {1} from {2} where _transformation = {3} order by ts, activity_id",
		sqltext.Join(", ", columns), sqltext.Ident(node.Transformation.Activity.Stream), sqltext.Text(node.Name)))
}
