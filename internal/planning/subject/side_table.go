package subject

import (
	"slices"

	"github.com/xform/xform/internal/planning/step"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// sideTable is a table that is worked out from a subject's versions, and commits with them.
type sideTable struct {
	keyedTable
	// empty holds when every row is written, and the table must not be read.
	empty plan.Condition
	// changes is a work table, which holds the table's change set if differs, the number of its rows, is above 0.
	changes sqltext.Table
	differs sqltext.Var
}

func declareSideTable(
	s *step.Step, work *workspace, derived model.Derived, definition dialect.TableDefinition, key ...string,
) (sideTable, error) {
	definition.Table = s.Result(derived.Of(s.Node.Name))
	empty, err := s.Outputs.SideTable(definition)
	return sideTable{
		keyedTable: keyedTable{
			table: definition.Table, columns: definition.Columns,
			key: slices.Concat(s.Node.Subject.MemberColumns(), definition.Columns.Pick(key)),
		},
		empty: empty, changes: work.sideChanges(derived), differs: work.step.Var("differences"+string(derived), sqltype.KindBigInt),
	}, err
}

// compare fills the change set that turns some stored rows into the rebuilt ones.
func (t sideTable) compare(d spelling, work *workspace, rebuilt, stored sqltext.SQL) plan.Block {
	return work.fill("Keep the rows that differ from the stored ones.", t.changes, t.difference(d, subquery(rebuilt), stored))
}

// count ends the staging of a change set.
func (t sideTable) count() plan.Statement {
	return plan.Set{Vars: []sqltext.Var{t.differs}, Query: sqltext.Expr("select count(*) from {1}", t.changes)}
}

// write adds the table's writes to a step, and tells its readers of them. All selects every row, for when it is empty.
func (t sideTable) write(s *step.Step, all sqltext.SQL) {
	s.Write(plan.When(t.empty, t.apply("Store every row.", plan.Insert, all)),
		plan.When(plan.Is(t.differs), t.apply("Store the rows that changed.", plan.Changes, everyRow(t.changes))))
	s.Changes.Tell(step.Change{
		Relation: t.table.Name, Columns: t.columns, Replaces: t.empty, All: all, Edits: plan.Is(t.differs),
		Removed: t.replacedBy(t.changes), Added: sqltext.Expr("select * from {1} where {2} <> {3}", t.changes, op, opRemove),
		Size: sqltext.Expr("2 * {1}", t.differs),
	})
}
