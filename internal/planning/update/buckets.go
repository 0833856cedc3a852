package update

import (
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// hashBuckets is the number of buckets of a node with no time.
const hashBuckets = 1024

// buckets finds the parts of a query's result that are not as they were. A bucket's
// figure is of the rows that were staged, so it holds whatever the query did meanwhile.
type buckets struct {
	*auto
	differing, figures sqltext.Table
}

func newBuckets(a *auto) *buckets {
	return &buckets{auto: a, differing: a.WorkTable("differing_buckets"), figures: a.WorkTable("figures")}
}

func fields(alias func(name string) sqltext.SQL, columns sqltype.Columns) []dialect.Field {
	found := make([]dialect.Field, len(columns))
	for i, column := range columns {
		found[i] = dialect.Field{Name: column.Name, Value: alias(column.Name), Type: column.Type}
	}
	return found
}

// figure is an aggregate: the count and the hash of some rows, as text.
func figure(d dialect.Expressions, columns sqltype.Columns) sqltext.SQL {
	return sqltext.Expr("cast(count(*) as varchar) || ' ' || cast(coalesce(sum({1}), 0) as varchar)",
		d.Hash(fields(sqltext.Ident, columns)))
}

// of is the bucket of a staged or a stored row, whose columns an alias gives.
func (b *buckets) of(alias func(name string) sqltext.SQL) (sqltext.SQL, sqltype.Type) {
	if b.Time != "" {
		return dialect.Cast(b.Dialect, alias(b.Time), sqltype.Date), sqltype.Date
	}
	hashed := b.key
	if len(hashed) == 0 {
		hashed = b.columns
	}
	bucket := sqltext.Expr("abs({1} % {2})", b.Dialect.Hash(fields(alias, hashed)), sqltext.Int(hashBuckets))
	return dialect.Cast(b.Dialect, bucket, sqltype.Integer), sqltype.Integer
}

// figuresOf selects each bucket of some staged rows, as text, and its figure.
func (b *buckets) figuresOf(rows sqltext.Fragment) sqltext.SQL {
	bucket, _ := b.of(sqltext.Ident)
	return sqltext.New(`
		select coalesce(cast(_xf_bucket as varchar), '') as bucket, figure
		from (
			select {bucket} as _xf_bucket,
				{figure} as figure
			from {rows}
			group by 1
		) as grouped`, sqltext.Holes{"bucket": bucket, "figure": figure(b.Dialect, columnsOf(b.Staged)), "rows": rows})
}

func (b *buckets) read() plan.Block {
	_, t := b.of(sqltext.Ident)
	count, first, last := b.Var("differing_buckets", sqltype.KindBigInt), b.Var("first_bucket", t.Kind), b.Var("last_bucket", t.Kind)
	rows := sqltext.Expr("(\n  {1}\n) as staged", b.staging.read(b.wanted(sqltext.SQL{})))
	holes := sqltext.Holes{
		"figures": b.figuresOf(rows), "buckets": b.State.Buckets(), "node": sqltext.Text(b.Node.Name), "differing": b.differing,
		"value": dialect.Cast(b.Dialect, sqltext.Const("nullif(coalesce(fresh.bucket, old.bucket), '')"), t),
	}
	// The range lets an engine skip by time.
	differs := func(alias func(string) sqltext.SQL) sqltext.SQL {
		bucket, _ := b.of(alias)
		return sqltext.And(
			sqltext.When(b.Time != "", sqltext.Expr("{1} >= {2} and {3} <= {4}", alias(b.Time), first, bucket, last)),
			sqltext.Expr("{1} in (select value from {2})", bucket, b.differing))
	}
	hasUntimed := b.Flag("has_rows_with_no_time")
	return plan.Block{
		b.Fill(b.differing, "Count and hash each bucket of the query's rows, and keep those that are not as stored.",
			sqltext.New(`
			select coalesce(fresh.bucket, old.bucket) as bucket, {value} as value
			from (
				{figures}
			) as fresh
			full join (select * from {buckets} where node = {node}) as old on old.bucket = fresh.bucket
			where fresh.figure is distinct from old.figure`, holes)),
		plan.Routine("if any differ, stage their rows, and fetch the stored ones into "+b.old.Name,
			plan.Set{
				Vars:  []sqltext.Var{count, first, last, hasUntimed},
				Query: sqltext.New("select count(*), min(value), max(value), count(*) > count(value) from {differing}", holes),
			},
			plan.When(plan.Is(count), plan.If{
				Condition: plan.Any{plan.Is(b.hasParked), plan.Is(hasUntimed)},
				Then:      plan.Block{plan.LetBool(b.readsAll, true)},
				Else: plan.Block{
					plan.LetBool(b.isRead, true), plan.LetBool(b.Memory.Dirty, true), plan.LetBool(b.mayHideKeys(), true),
					b.Fill(b.stage, "Read the rows of those buckets.",
						sqltext.Expr("select * from {1}\nwhere {2}", rows, differs(sqltext.Ident))),
					b.Fill(b.old, "Fetch their stored rows.", b.stored(differs(old))),
				},
			})),
	}
}

// keepFigures stages the figures of the buckets that were read, and has the commit store them.
func (b *buckets) keepFigures() plan.Statement {
	table, node := b.State.Buckets(), sqltext.Text(b.Node.Name)
	b.Write(plan.Quiet(plan.When(plan.Is(b.isRead),
		plan.If{
			Condition: plan.Is(b.readsAll),
			Then:      plan.Block{plan.Exec{SQL: sqltext.Expr("delete from {1} where node = {2}", table, node)}},
			Else: plan.Block{plan.Exec{
				SQL: sqltext.Expr("delete from {1} where node = {2} and bucket in (select bucket from {3})", table, node,
					b.differing),
			}},
		},
		plan.Apply{
			Table: table.Table, Effect: plan.Insert, Columns: table.Columns,
			Rows: sqltext.Expr("select {1} as node, bucket, figure from {2}", node, b.figures),
		})))
	return plan.Routine("keep the figures of the buckets that were read",
		b.Fill(b.figures, "Count and hash the buckets that were read.", b.figuresOf(b.stage)))
}
