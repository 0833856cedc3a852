package update

import (
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// A table's key may hold NULL, and an engine may compare such keys far more slowly than by plain equality. So
// a step notes whether the rows on one side of a comparison have any, which they hardly ever do.

// keyedRows is some rows that are compared with others by key.
type keyedRows string

const (
	validRows   keyedRows = "valid"
	readRows    keyedRows = "read"
	changedRows keyedRows = "changed"
	// anyRows are those of which nothing is noted.
	anyRows keyedRows = ""
)

func (u *staging) keysAreWhole(rows keyedRows) sqltext.Var {
	return u.Flag(string(rows) + "_keys_are_whole")
}

// noteWholeKeys adds to a Set of aggregates over some rows whether none of their keys has a NULL, where that matters.
func (u *staging) noteWholeKeys(rows keyedRows, set *plan.Set, figures []sqltext.SQL) []sqltext.SQL {
	if _, matters := u.Dialect.(dialect.KeyMatcher); !matters || !u.NullableKey || len(u.key) == 0 {
		return figures
	}
	set.Vars = append(set.Vars, u.keysAreWhole(rows))
	return append(figures, sqltext.Each(" and ", u.key.Names(), func(name string) sqltext.SQL {
		return sqltext.Expr("count({1}) = count(*)", sqltext.Ident(name))
	}))
}

// equal compares two values of a key, one of which is that of some rows.
func (u *staging) equal(rows keyedRows, a, b sqltext.SQL, t sqltype.Type) sqltext.SQL {
	matcher, matters := u.Dialect.(dialect.KeyMatcher)
	switch {
	case !u.NullableKey:
		return sqltext.Expr("{1} = {2}", a, b)
	case matters && rows != anyRows:
		return matcher.SameKeyKnowing(u.keysAreWhole(rows), a, b, t)
	}
	return u.Dialect.SameKey(a, b, t)
}

// sameKey holds for a fresh and an old row of one key, one of which is among some rows.
func (u *staging) sameKey(rows keyedRows, key sqltype.Columns) sqltext.SQL {
	return sqltext.Each(" and ", key, func(column sqltype.Column) sqltext.SQL {
		return u.equal(rows, fresh(column.Name), old(column.Name), column.Type)
	})
}

// hasAddedKey holds for an old row whose key the change set adds.
func (u *staging) hasAddedKey() sqltext.SQL {
	return sqltext.Expr("exists (select 1 from {1} as fresh where {2} = {3} and {4})",
		u.delta, op, opAdd, u.sameKey(validRows, u.key.Pick(u.stagedKey().Names())))
}
