package activitystream

import (
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// RowID selects plan.RowIDColumn of the stream's rows, called stored. It is NULL where the engine has none.
func RowID(d dialect.Expressions) sqltext.SQL {
	id := dialect.Cast(d, sqltext.Null, sqltype.BigInt)
	if locator, locates := d.(dialect.Locator); locates {
		id = locator.RowID(sqltext.Const("stored"))
	}
	return sqltext.Expr("{1} as {2}", id, sqltext.Const(plan.RowIDColumn))
}

func wholeRow(d dialect.Expressions) sqltext.SQL { return sqltext.Expr("stored.*, {1}", RowID(d)) }

// Locating lists the columns beside activity that tell one fetched row from another. A row id is far cheaper than the key.
func Locating(d dialect.Expressions) sqltext.SQL {
	if _, locates := d.(dialect.Locator); locates {
		return sqltext.Const(plan.RowIDColumn)
	}
	return sqltext.Const("_transformation, activity_id")
}

// SameStoredRow is SameRow for rows that have activity and the columns of Locating.
func SameStoredRow(d dialect.Expressions, a, b sqltext.SQL) sqltext.SQL {
	if _, locates := d.(dialect.Locator); locates {
		return sqltext.Expr("{1}.{3} = {2}.{3}", a, b, sqltext.Const(plan.RowIDColumn))
	}
	return SameRow(a, b)
}

// Search finds the stream's rows, called stored, that match one of a few rows, called wanted.
type Search struct{ Wanted, On sqltext.SQL }

// Rows selects what Fetch does, in one scan. Fetch is quicker, unless few of the columns are used or the rows are few.
func (s Search) Rows(d dialect.Expressions, stream sqltext.Table) sqltext.SQL {
	return s.selectOf(d, stream, wholeRow(d))
}

func (s Search) selectOf(d dialect.Expressions, stream sqltext.Table, columns sqltext.SQL) sqltext.SQL {
	join := sqltext.Expr("join {1} as stored on\n  {2}", stream, s.On)
	if prober, probes := d.(dialect.Prober); probes {
		join = prober.ProbeJoin(stream, sqltext.Const("stored"), s.On)
	}
	return sqltext.Expr("select {1}\nfrom (\n  {2}\n) as wanted\n{3}", columns, s.Wanted, join)
}

// Fetch selects, with RowID, the whole rows that some searches find. No row may
// be found twice. Where it can, Fetch searches first and then reads the other
// columns of only the rows found.
func Fetch(d dialect.Expressions, stream sqltext.Table, searches ...Search) sqltext.SQL {
	stored := sqltext.Const("stored")
	each := func(columns sqltext.SQL) sqltext.SQL {
		return sqltext.Each("\nunion all\n", searches, func(search Search) sqltext.SQL { return search.selectOf(d, stream, columns) })
	}
	whole := wholeRow(d)
	locator, locates := d.(dialect.Locator)
	if !locates {
		return each(whole)
	}
	return sqltext.Expr("select {1}\nfrom {2} as stored\nwhere {3}", whole, stream,
		locator.IsFound(stored, each(locator.RowID(stored))))
}
