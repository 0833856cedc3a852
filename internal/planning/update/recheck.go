package update

import (
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

func (u *staging) suspects() sqltext.Var { return u.Var("keys_to_recheck", sqltype.KindBigInt) }

// isSuspect holds for a change that the window alone cannot justify: a row that
// seems lost may only have moved in time, and one that seems to have moved into
// the window may be a second row of its key.
func (u *staging) isSuspect() sqltext.SQL {
	if !u.isBeforeEnd(sqltext.Null).IsZero() {
		return sqltext.New(`
			({op} = {remove} and ({from} is not null or {to} is not null or _xf_stored_time > {now})
				or {op} = {change} and (_xf_stored_time < {from} or _xf_stored_time >= {to}))`, sqltext.Holes{
			"op": op, "remove": opRemove, "change": opChange, "from": u.readFrom, "to": plan.ReconcileTo, "now": plan.Now,
		})
	}
	return sqltext.New(
		"({op} = {remove} and ({from} is not null or _xf_stored_time > {now}) or {op} = {change} and _xf_stored_time < {from})",
		sqltext.Holes{"op": op, "remove": opRemove, "change": opChange, "from": u.readFrom, "now": plan.Now})
}

// recheck looks the suspect keys up in the whole query, and compares again with what it finds.
func (u *staging) recheck() plan.Statement {
	found := func(name string) sqltext.SQL { return sqltext.Column("_xf_found", name) }
	sameKey := sqltext.Each(" and ", u.stagedKey(), func(column sqltype.Column) sqltext.SQL {
		stored, _ := u.key.Find(column.Name)
		return u.equal(changedRows, u.Dialect.Convert(found(column.Name), column.Type, stored.Type),
			sqltext.Column("_xf_suspect", column.Name), stored.Type)
	})
	holes := sqltext.Holes{
		"whole": u.read(u.present(u.isAfterFloor(u.ReadTime))), "delta": u.delta, "is_suspect": u.isSuspect(),
		"same_key": sameKey,
		"stage":    u.stage, "recheck": u.past, "time": found(u.Time), "from": u.readFrom,
		"is_due": sqltext.And(u.isDue(found(u.Time))),
		"op":     op, "remove": opRemove, "exact": u.exact, "now": plan.Now,
	}
	holes["outside"] = sqltext.New("{time} < {from}", holes)
	if early := u.isBeforeEnd(found(u.Time)); !early.IsZero() {
		holes["outside"] = sqltext.Expr("({1} or not {2})", holes["outside"], early)
	}
	holes["compared"] = u.windowComparison().delta()
	return plan.When(plan.All{plan.Is(u.suspects()), plan.Not{Condition: u.replacesAll()}},
		u.Fill(u.past, "Look in the whole query for keys that seem to have left or entered the window.", sqltext.New(`
			select * from (
				{whole}
			) as _xf_found
			where exists (select 1 from {delta} as _xf_suspect where {is_suspect} and {same_key})`, holes)),
		plan.Exec{
			SQL: sqltext.New(`insert into {stage} select * from {recheck} as _xf_found where {outside} and {is_due}`, holes),
		},
		u.validate(),
		u.Fill(u.delta, "Compare again. A row whose new time is not yet due stays, unless the result must be exact.",
			sqltext.New(`
			select * from (
				{compared}
			) as _xf_suspect
			where {op} <> {remove}
				or {exact} and _xf_stored_time <= {now}
				or not exists (select 1 from {recheck} as _xf_found where {same_key})`, holes)),
		u.count())
}
