// Package source plans a source's step: it lands an SQL source's result, accepts
// what is in the ledger, and keeps the views through which others read it.
package source

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/xform/xform/internal/planning/step"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/ledger"
	"github.com/xform/xform/internal/warehouse/state"
)

// Section plans the whole of a source's step.
func Section(s *step.Step, arrival ledger.Arrival) plan.Section {
	err := arrival.Failure
	if err == nil || arrival.SomeLanded {
		if err = planStep(s, arrival); err == nil {
			s.Judge()
			s.KeepAccess()
		}
	}
	if err != nil {
		s.Fail(cmp.Or(arrival.Failure, err))
	} else if arrival.Failure != nil {
		return s.SectionThatFails(arrival.Failure)
	}
	return s.Section()
}

// noticeable is the shortest landing whose time is worth a statement to report.
const noticeable = 50 * time.Millisecond

type planner struct {
	*step.Step
	source *model.Source
	ledger ledger.Ledger
	intake *ledger.Intake
	// typed is the table of the source's records, and stored its own columns. The
	// source's table has only columns, which leaves out those of older loads.
	typed           sqltext.Table
	stored, columns sqltype.Columns
	// shape is the source's table: columns and the load columns.
	shape sqltype.Columns
	// records are the source's typed records as the step will leave them.
	records sqltext.SQL
}

func planStep(s *step.Step, arrival ledger.Arrival) error {
	p := &planner{Step: s, source: s.Node.Source, ledger: s.State.Ledger()}
	if s.Mode.Reconciles() {
		return nil
	}
	prepare := func() error { return p.prepareFiles(arrival) }
	if p.source.Query != nil {
		prepare = p.prepareQuery
	}
	if err := prepare(); err != nil {
		return err
	}
	p.shape = slices.Concat(p.columns, model.LoadColumns)
	p.Outputs.Occupies(p.Result(s.Node.Name), state.RoleView)
	if arrival.Took >= noticeable {
		p.Decision.LookUp(
			plan.Compute(p.StartedAt, p.Dialect.AddMicroseconds(p.StartedAt, sqltext.Int(-arrival.Took.Microseconds()))))
	}
	s.HasNothingNew = arrival.IsIdle
	p.warnOf(arrival.Warnings)
	if arrival.Dropped > 0 {
		p.Stage(p.NoteErased(sqltext.Int(arrival.Dropped)))
	}
	p.accept()
	p.explain(arrival.Note)
	return p.keepViews()
}

// warnOf tells what landing has to say of the files, within the step.
func (p *planner) warnOf(warnings []string) {
	const mostTold = 5
	if more := len(warnings) - mostTold; more > 0 {
		warnings = append(warnings[:mostTold:mostTold], fmt.Sprintf("and %d more", more))
	}
	if len(warnings) > 0 {
		p.Stage(plan.Check{
			Warn: true, Node: p.Node.Name, Position: p.Node.Position, Message: "look at these files of " + p.Node.Name,
			Query: sqltext.Expr("select warning from (values {1}) as warnings (warning)",
				sqltext.Each(", ", warnings,
					func(warning string) sqltext.SQL { return sqltext.Expr("({1})", sqltext.Text(warning)) })),
		})
	}
}

// keepViews moves the views to the table of typed records, and then drops any older one.
func (p *planner) keepViews() error {
	all := ledger.TypedDefinition(p.typed, p.stored).Columns
	views := []step.View{
		{Table: p.ledger.Records(p.Node.Name),
			Query: sqltext.Expr("select {1} from {2}", sqltext.Idents(all.Names()), p.typed), Columns: all},
		{Table: p.Result(p.Node.Name), Query: p.shownRecords(p.typed.SQL(), p.acceptedLoads()), Columns: p.shape},
	}
	for _, view := range views {
		view.Owner = p.Node.Name
		lookUp, write, err := p.KeepView(view, nil)
		if err != nil {
			return err
		}
		p.Decision.LookUp(lookUp)
		p.Write(write)
	}
	for _, table := range p.olderTables() {
		p.Write(plan.Exec{
			Why: "Drop the records as earlier settings typed them.", SQL: sqltext.Expr("drop table if exists {1}", table),
		})
	}
	return nil
}

// typedTables lists the source's stored tables of typed records.
func (p *planner) typedTables() []sqltext.Table {
	return p.ledger.TypedTables(p.Node.Name, p.Warehouse.Relations)
}

func (p *planner) olderTables() []sqltext.Table {
	return slices.DeleteFunc(p.typedTables(), func(table sqltext.Table) bool { return table == p.typed })
}

func (p *planner) flag(name string) sqltext.Var { return p.Var(name, sqltype.KindBoolean) }

// subquery makes a SELECT fit to follow "from" and to take an alias.
func subquery(query sqltext.SQL) sqltext.SQL { return sqltext.Expr("(\n  {1}\n)", query) }
