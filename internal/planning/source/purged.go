package source

import (
	"github.com/xform/xform/internal/planning/exception"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// compareWithPurged finds out whether a query's rows differ from its last load,
// which is purged. The step that erases that load keeps a checksum in its place.
func (p *planner) compareWithPurged(rows sqltext.SQL, content sqltype.Columns, last, differs sqltext.Var) plan.Block {
	kept, erased := p.Var("kept_checksum", sqltype.KindText), p.Var("erased_checksum", sqltype.KindText)
	p.Write(plan.When(plan.Is(erased), p.intake.KeepChecksum(last, erased)))
	return plan.Block{
		plan.Set{Vars: []sqltext.Var{kept}, Query: p.intake.Checksum(last)},
		plan.Unless(plan.Is(kept), plan.Set{
			Vars:  []sqltext.Var{erased},
			Query: p.checksum(sqltext.Expr("(select * from {1} where _load_id = {2})", p.typed, last), content),
		}),
		plan.Set{Why: "Compare the result with the purged load.", Vars: []sqltext.Var{differs}, Query: sqltext.Expr(
			"select coalesce({1}, {2}) <> {3}", kept, erased, subquery(p.checksum(rows, content)))},
	}
}

// checksum selects a text that depends on some rows and not on their order: the
// sum of their hashes' first digits, read one by one since engines share no way to read hexadecimal.
func (p *planner) checksum(rows sqltext.SQL, columns sqltype.Columns) sqltext.SQL {
	const digitsInBigInt = 15
	var digits []sqltext.SQL
	for i := range digitsInBigInt {
		digits = append(digits, sqltext.Expr("cast(strpos('123456789abcdef', substr(digest, {1}, 1)) as bigint) * {2}",
			sqltext.Int(i+1), sqltext.Int(int64(1)<<(4*i))))
	}
	return sqltext.New(`
		select cast(coalesce(sum(cast({number} as decimal(38, 0))), 0) as varchar)
		from (select {digest} as digest from {rows} as summed) as digests`, sqltext.Holes{
		"number": sqltext.Join("\n+ ", digits), "digest": exception.Digest(p.Dialect, exception.Fields(columns)), "rows": rows,
	})
}
