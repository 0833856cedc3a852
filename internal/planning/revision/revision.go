// Package revision keeps every row that a node has held, with the clocks of the runs between which it did.
//
// It follows what the node's step tells the record of changes. The rows that the node will
// have are compared with the open revisions: as a rule only those of the keys that change.
package revision

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/xform/xform/internal/planning/step"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// keeper plans the upkeep of one node's revisions.
type keeper struct {
	step   *step.Step
	change step.Change
	table  sqltext.Table
	// columns are those of the table without model.KnownColumns: the node's, and any that it once had.
	columns sqltype.Columns
	// by are the node's columns by which the rows of a change are found.
	by      sqltype.Columns
	missing plan.Condition
	// last is the time of the last revision, and clock that of this step's.
	last, clock sqltext.Var
	// changes is the work table of the table's change set, which has size rows.
	changes sqltext.Table
	size    sqltext.Var
}

// Plan adds the upkeep of its node's revisions to a step that is otherwise planned.
func Plan(s *step.Step) error {
	table := s.Result(model.Revisions.Of(s.Node.Name))
	_, exists := s.Catalog.Entry(table, s.Node.Name)
	if !s.Node.KeepsRevisions {
		if exists {
			// They fall behind from here on, which a later step that keeps them again must know.
			s.Stage(plan.Quiet(plan.LetNull(s.Memory.Keep("revised_at"))))
		}
		return nil
	}
	if s.Mode.Reconciles() && (!s.Mode.Writes() || s.Node.Subject != nil) {
		return nil
	}
	k := keeper{
		step: s, change: changeOf(s), table: table, changes: s.WorkTable("revised"),
		last: s.Memory.Keep("revised_at"), clock: s.Var("revision_time", sqltype.KindTimestamp),
		size: s.Var("revised_rows", sqltype.KindBigInt),
	}
	if clash := k.change.Columns.Pick(model.KnownColumns.Names()); len(clash) > 0 {
		return s.Mistake(fmt.Sprintf("%s would have two columns named %s", table.Name, clash[0].Name),
			"it adds known_from and known_to: give your column another name")
	}
	if len(k.change.Columns) == 0 {
		return nil
	}
	var stored sqltype.Columns
	if exists {
		stored = s.Warehouse.Relations[table].Columns
	}
	all := tableColumns(stored, k.change.Columns)
	k.columns = slices.DeleteFunc(slices.Clone(all), func(c sqltype.Column) bool { return model.KnownColumns.Has(c.Name) })
	k.by = k.columns.Pick(lookup(s.Node, k.change.Columns))
	var err error
	k.missing, err = s.Outputs.LastingTable(
		dialect.TableDefinition{Table: table, Columns: all, Lookups: [][]string{k.by.Names()}})
	if err == nil {
		s.Stage(k.stage())
		k.write(all)
	}
	return err
}

// changeOf is what the step does to its node's rows. One that has told nothing leaves them alone.
func changeOf(s *step.Step) step.Change {
	if change, told := s.Changes.Of(s.Node.Name); told {
		return change
	}
	columns, _ := s.Catalog.Columns(s.Result(s.Node.Name))
	return step.Change{Columns: columns, Replaces: plan.Any{}, Edits: plan.Any{}}
}

// tableColumns keeps each stored column where it is, in a type that holds its old values and its new ones.
func tableColumns(stored, own sqltype.Columns) sqltype.Columns {
	if len(stored) == 0 {
		return slices.Concat(own, model.KnownColumns)
	}
	all := slices.Clone(stored)
	for _, column := range own {
		i := slices.IndexFunc(all, func(had sqltype.Column) bool { return strings.EqualFold(had.Name, column.Name) })
		switch {
		case i < 0:
			all = append(all, column)
		case all[i].Type.Holds(column.Type):
		case column.Type.Holds(all[i].Type):
			all[i].Type = column.Type
		default:
			all[i].Type = sqltype.Text
		}
	}
	return all
}

// lookup names the node's key, or without one its first column.
func lookup(node *model.Node, own sqltype.Columns) []string {
	switch {
	case node.Subject != nil:
		return node.Subject.MemberColumns().Names()
	case node.Transformation != nil && len(own.Pick(node.Transformation.Key)) > 0:
		return node.Transformation.Key
	}
	return own[:1].Names()
}

func (k keeper) stage() plan.Block {
	s, whole := k.step, k.step.Flag("revises_all")
	causes := plan.Any{k.missing, k.change.Replaces, s.Decision.Rebuilds(), plan.Not{Condition: plan.Is(k.last)}}
	return plan.Block{
		plan.Let{Var: whole, Value: causes},
		plan.When(plan.All{plan.Is(s.Memory.Rows), plan.Not{Condition: plan.Is(whole)}},
			plan.Compute(whole, sqltext.Expr("not exists (select 1 from {1})", k.table))),
		plan.When(plan.Is(whole), k.findLast(), plan.LetBool(s.Memory.Dirty, true)),
		plan.When(plan.Any{plan.Is(whole), k.change.Edits},
			plan.Compute(k.clock, s.Dialect.Greatest(plan.Now, k.last)),
			plan.If{Condition: plan.Is(whole), Then: k.compareAll(), Else: k.compareSome()},
			plan.Set{Vars: []sqltext.Var{k.size}, Query: sqltext.Expr("select count(*) from {1}", k.changes)},
			plan.When(plan.Is(k.size), plan.Let{Var: k.last, Value: plan.Copy(k.clock)})),
	}
}

// findLast takes the time of the last revision from the table, or else the dawn of time.
func (k keeper) findLast() plan.Statement {
	dawn := sqltext.Time(time.Date(1, time.January, 1, 0, 0, 0, 0, time.UTC))
	return plan.If{
		Condition: k.missing,
		Then:      plan.Block{plan.Compute(k.last, dawn)},
		Else: plan.Block{plan.Set{Vars: []sqltext.Var{k.last},
			Query: sqltext.Expr("select coalesce(max(coalesce(known_to, known_from)), {1}) from {2}", dawn, k.table)}},
	}
}

func (k keeper) write(columns sqltype.Columns) {
	s, lookups := k.step, [][]string{k.by.Names()}
	rows := sqltext.Expr("select * from {1}", k.changes)
	apply := func(why string, effect plan.Effect) plan.Block {
		return plan.Block{plan.Apply{
			Why: why, Table: k.table, Effect: effect, Rows: rows, Columns: columns, Key: columns, Keyless: true, Lookups: lookups,
		}}
	}
	edits := plan.All{plan.Is(k.size), plan.Not{Condition: k.missing}}
	s.Write(plan.When(k.missing, apply("Store the first revisions.", plan.Insert)),
		plan.When(edits, apply("Close the revisions of the rows that go, and open those of the rows that come.", plan.Changes)))
	s.Changes.Tell(step.Change{
		Relation: k.table.Name, Columns: columns, Replaces: k.missing, All: rows, Edits: edits, Size: k.size.SQL(),
		Removed: sqltext.Expr("{1} where {2} = {3}", rows, op, opRemove),
		Added:   sqltext.Expr("{1} where {2} = {3}", rows, op, opAdd),
	})
}
