package update

import (
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// comparison finds the change set that makes some stored rows, called old, equal some fresh ones.
type comparison struct {
	dialect      dialect.Expressions
	columns, key sqltype.Columns
	sameKey      sqltext.SQL
	fresh, old   sqltext.SQL
	// These conditions may be empty. Compared filters the old rows that can match, replaces says
	// whether one that differs is replaced, and mayGo filters those that go if nothing matches them.
	compared, replaces, mayGo sqltext.SQL
	// time, if set, is a column whose stored value the change set also has, as _xf_stored_time.
	time string
}

func (c comparison) delta() sqltext.SQL {
	if len(c.key) == 0 {
		return c.keyless()
	}
	return c.keyed()
}

// allAdded is delta where there are no old rows.
func (c comparison) allAdded() sqltext.SQL {
	return sqltext.Expr("select {1} as {2}, fresh.*\nfrom (\n  {3}\n) as fresh",
		dialect.Cast(c.dialect, opAdd, sqltype.Text), op, c.fresh)
}

func where(condition sqltext.SQL) sqltext.SQL {
	return sqltext.When(!condition.IsZero(), sqltext.Expr("where {1}", condition))
}

// differs looks at the key too, unless equal values of its type are always the same.
func (c comparison) differs() sqltext.SQL {
	differences := sqltext.Each("\nor ", c.columns, func(column sqltype.Column) sqltext.SQL {
		isPlain := column.Type.IsTime() || column.Type.IsInteger()
		return sqltext.When(!c.key.Has(column.Name) || !isPlain, sqltext.Expr("{1} is distinct from {2}",
			c.dialect.Exact(fresh(column.Name), column.Type), c.dialect.Exact(old(column.Name), column.Type)))
	})
	if differences.IsZero() {
		return sqltext.Bool(false)
	}
	return differences
}

func (c comparison) keyed() sqltext.SQL {
	andThen := func(condition sqltext.SQL) sqltext.SQL {
		return sqltext.When(!condition.IsZero(), sqltext.Expr("{1} and ", condition))
	}
	return sqltext.New(`
		select case when _xf_old._xf_stored is null then {add} else {change} end as {op}{stored_time}, fresh.*
		from (
			{fresh}
		) as fresh
		left join (
			select *, true as _xf_stored from (
				{old}
			) as stored
			{compared}
		) as _xf_old on {same_key}
		where _xf_old._xf_stored is null or {replaces}(
			{differs}
		)
		union all
		select {remove}{stored_time}, _xf_old.*
		from (
			{old}
		) as _xf_old
		where {may_go}not exists (
			select 1 from (
				{fresh}
			) as fresh
			where {same_key}
		)`, sqltext.Holes{
		"op": op, "add": opAdd, "change": opChange, "remove": opRemove, "compared": where(c.compared),
		"stored_time": sqltext.When(c.time != "", sqltext.Expr(", {1} as _xf_stored_time", old(c.time))),
		"fresh":       c.fresh, "old": c.old, "same_key": c.sameKey,
		"replaces": andThen(c.replaces), "differs": c.differs(), "may_go": andThen(c.mayGo),
	})
}

// bothSides selects fresh rows with an _xf_side of 1, and the old rows that are compared with -1.
func bothSides(fresh, old, compared sqltext.SQL) sqltext.SQL {
	return sqltext.New(`
		select 1 as _xf_side, * from (
			{fresh}
		) as fresh
		union all
		select -1, * from (
			{old}
		) as _xf_old
		{compared}`, sqltext.Holes{"fresh": fresh, "old": old, "compared": where(compared)})
}

// keyless replaces all the copies of each row whose number of copies differs.
func (c comparison) keyless() sqltext.SQL {
	return sqltext.New(`
		select case _xf_side when 1 then {add} else {remove} end as {op}, {columns}
		from (
			{counted}
		) as counted
		where _xf_surplus > 0 or {lost}`, sqltext.Holes{
		"op": op, "add": opAdd, "remove": opRemove, "columns": sqltext.Idents(c.columns.Names()),
		"lost":    sqltext.And(sqltext.Const("_xf_surplus < 0"), c.mayGo),
		"counted": dialect.Tally(c.dialect, bothSides(c.fresh, c.old, c.compared), c.columns),
	})
}
