package update

import (
	"slices"
	"strings"

	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// newKeys spares a node the search for stored keys when the staged ones are above the highest that it has read,
// as those of a table that only grows are.
type newKeys struct {
	*staging
	// column is an integer part of the key.
	column  sqltext.SQL
	highest sqltext.Var
}

// findNewKeys returns nil if the key has no such part.
func findNewKeys(u *staging) *newKeys {
	for _, column := range u.stagedKey() {
		// The bookkeeping must hold no key that an erasure would have to find.
		isPersonal := func(personal model.Personal) bool { return strings.EqualFold(personal.Column, column.Name) }
		if column.Type.IsInteger() && !slices.ContainsFunc(u.Node.Personal, isPersonal) {
			return &newKeys{u, sqltext.Ident(column.Name), u.Memory.Keep("highest_key")}
		}
	}
	return nil
}

// allKeysAreNew is true when a cursor has staged no key that can be stored.
func (u *staging) allKeysAreNew() sqltext.Var { return u.Flag("all_keys_are_new") }

// mayHideKeys is true when a stored row of a staged key may lie outside the range that was read.
func (u *staging) mayHideKeys() sqltext.Var { return u.Flag("range_may_hide_keys") }

func (n *newKeys) countAbove() sqltext.SQL {
	return sqltext.Expr("count(case when {1} > {2} then 1 end)", n.column, n.highest)
}

// raised is the highest key after the staged rows. Only a reading of all rows can first tell it.
func (n *newKeys) raised() sqltext.SQL {
	return sqltext.Expr("case when {1} then coalesce({2}, 0) when {2} > {3} then {2} else {3} end",
		n.readsAllRows(), dialect.Cast(n.Dialect, sqltext.Expr("max({1})", n.column), sqltype.BigInt), n.highest)
}

// unlessNew runs a search that fills old with the stored rows of some staged ones only if it could find any.
func (n *newKeys) unlessNew(staged sqltext.SQL, old sqltext.Table, search plan.Block) plan.Block {
	if n == nil {
		return search
	}
	return plan.Block{
		plan.Set{
			Vars: []sqltext.Var{n.allKeysAreNew()}, Query: sqltext.Expr("select {1} = count(*) from {2}", n.countAbove(), staged),
		},
		plan.If{Condition: plan.Is(n.allKeysAreNew()), Then: n.Fill(old, "", n.StandIn(n.columns)), Else: search},
	}
}

// clearOfHiding follows the count of added rows: if all of those are above the highest key, none can be stored elsewhere.
func (n *newKeys) clearOfHiding(staged sqltext.Fragment) plan.Statement {
	if n == nil {
		return nil
	}
	return plan.Quiet(plan.Set{
		Vars:  []sqltext.Var{n.mayHideKeys(), n.highest},
		Query: sqltext.Expr("select {1} < {2},\n  {3}\nfrom {4}", n.countAbove(), n.Added, n.raised(), staged),
	})
}

// openWindow forgets the highest key if the query may have changed, as rows of the former one may stay.
func (n *newKeys) openWindow() plan.Statement {
	if n == nil {
		return nil
	}
	storesOnlyStaged := plan.Any{n.Empty}
	if n.Settings.Resync.OnlyAfter == nil {
		storesOnlyStaged = append(storesOnlyStaged, n.replacesAll())
	}
	return plan.Quiet(plan.Let{Var: n.readsAllRows(), Value: storesOnlyStaged},
		plan.When(plan.Any{n.Decision.Rebuilds(), n.Decision.ColumnsChanged()}, plan.LetNull(n.highest)))
}
