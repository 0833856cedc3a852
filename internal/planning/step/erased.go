package step

import (
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/erased"
)

// Erased is the target's list of erased people.
func (e *Env) Erased() erased.List {
	return erased.List{
		Erasure: e.Warehouse.Erasure, Project: e.Project, Store: e.State, MayGrow: !e.RunsAtOnce && !e.Warehouse.Offline(),
	}
}

// ErasedRows is the condition on the node's rows that they are an erased person's. It is empty if none can be.
func (s *Step) ErasedRows(columns sqltype.Columns) (sqltext.SQL, error) {
	if len(s.Node.Personal) > 0 && !s.Warehouse.Offline() {
		// A mistake in personal must not wait for the first erasure.
		anyone := s.Erased()
		anyone.MayGrow = true
		if _, err := anyone.Rows(s.Node, columns); err != nil {
			return sqltext.SQL{}, err
		}
	}
	return s.Erased().Rows(s.Node, columns)
}

// The first is true once a call has looked at the list, and the second if anyone is on it.
var (
	listRead     = sqltext.Var{Name: "erased_list_read", Kind: sqltype.KindBoolean}
	anyoneErased = sqltext.Var{Name: "anyone_erased", Kind: sqltype.KindBoolean}
)

// IfAnyoneErased spares a stored plan some statements while the list is empty, for one query in each call.
func (e *Env) IfAnyoneErased(statements ...plan.Statement) plan.Block {
	if !e.Erased().MayGrow {
		return statements
	}
	return plan.Block{
		plan.Unless(plan.Is(listRead), plan.Set{
			Vars:  []sqltext.Var{anyoneErased, listRead},
			Query: sqltext.Expr("select exists (select 1 from {1}), true", e.State.Erased()),
		}),
		plan.When(plan.Is(anyoneErased), statements...),
	}
}

// CountErased has the step say how many of some rows meet a condition of the list, and returns whether any do.
func (s *Step) CountErased(rows, isErased sqltext.SQL) (plan.Statement, plan.Condition) {
	count := s.Var("erased_rows", sqltype.KindBigInt)
	return plan.Block{
		plan.Set{
			Why: "Count the rows of erased people.", Vars: []sqltext.Var{count},
			Query: sqltext.Expr("select count(*) from {1} where {2}", rows, isErased),
		},
		plan.When(plan.Is(count), s.NoteErased(count)),
	}, plan.Is(count)
}

// NoteErased puts a count of dropped rows on the step's line.
func (s *Step) NoteErased(count sqltext.Fragment) plan.Statement {
	return plan.Compute(s.Message, sqltext.Expr("coalesce({1} || '; ', '') || 'dropped ' || cast({2} as varchar) "+
		"|| case {2} when 1 then ' row' else ' rows' end || {3}", s.Message, count, sqltext.Text(erased.Note)))
}

// WarnOfOtherIDs tells of the ids that some rows, which are fit to follow "from", link to erased people.
func (s *Step) WarnOfOtherIDs(columns sqltype.Columns, rows sqltext.SQL) plan.Statement {
	commands := s.Erased().OtherIDs(s.Node, columns, rows)
	if commands.IsZero() {
		return nil
	}
	return plan.Check{
		Warn: true, Node: s.Node.Name, Position: s.Node.Position, Message: erased.OtherIDsWarning + ":", Query: commands,
	}
}
