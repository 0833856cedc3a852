package step

import (
	"time"

	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/state"
)

const quickStaging = 100 * time.Millisecond

func (s *Step) stagedAt() sqltext.Var { return s.Var("staged_at", sqltype.KindTimestamp) }

// endStaging works out whether the step has anything to commit, and what it passes on.
func (s *Step) endStaging() plan.Block {
	d, dirty, changes := s.Decision, s.Memory.Dirty, s.changesRows()
	if s.Mode == Preview {
		changes = s.mayChangeRows()
	}
	var passed plan.Block
	for _, relation := range s.followed {
		passed = append(passed, plan.LetBool(logMoved(relation), true))
	}
	return plan.Block{
		plan.Let{Var: dirty, Value: plan.Any{
			plan.Is(dirty), d.Rebuilds(), s.FoundChanges(), plan.Is(d.Repair),
			plan.Is(d.columnsChanged()), plan.Is(s.Anomaly.waived), plan.Is(s.Anomaly.found), d.BecomesAuto(),
		}},
		s.announce(changes), plan.When(changes, plan.LetBool(dirty, true)), plan.When(plan.Is(dirty), passed),
		plan.Let{Var: s.isRebuilt(), Value: plan.Any{d.Rebuilds(), plan.Is(d.columnsChanged())}},
		plan.Let{Var: s.stagedAt(), Value: plan.Clock{}},
		plan.When(plan.Any{d.Rebuilds(), d.BecomesAuto()}, plan.Let{Var: s.Anomaly.builtRun, Value: plan.Copy(plan.RunID)}),
		plan.Let{Var: cascades(s.Node), Value: plan.All{d.Rebuilds(), d.isBuilt()}},
		plan.When(plan.Any{plan.Is(cascades(s.Node)), plan.Is(d.Repair)}, plan.LetBool(othersMarked, true)),
	}
}

// commitWrites returns all that a step which succeeded writes: its DDL, its rows and its bookkeeping.
// Read is the number of the commit before which the step has seen its inputs' changes.
func (s *Step) commitWrites(commit *Changes, read sqltext.SQL) plan.Block {
	figures := s.numbers(commit)
	figures["row_count"] = s.Anomaly.rowsAfter()
	if !s.Mode.Reconciles() || s.Node.Update() == model.Auto {
		figures["last_read"], figures["basis"] = read, sqltext.Text(s.basis)
	}
	return plan.Block{s.Outputs.ddl.before, s.writes, s.Outputs.ddl.after, s.checks.writes, s.bookkeeping(figures)}
}

// commit returns the end of a step that shares no pass.
func (s *Step) commit() plan.Block {
	relations := append([]string{s.Node.Name}, s.relations().beside[s.Node]...)
	stage, log := s.Changes.log(relations, sqltext.Expr("({1} + 2 * {2} + {3})", s.Added, s.Changed, s.Removed))
	return plan.Block{
		plan.Quiet(stage), plan.Let{Var: s.FinishedAt, Value: plan.Clock{}},
		plan.Commit{Body: plan.Block{plan.Quiet(log), s.commitWrites(s.Changes, s.Changes.number), s.lastWrites}},
	}
}

func (s *Step) bookkeeping(figures state.Row) plan.Statement {
	if s.IsUnheard {
		return plan.When(plan.Is(s.Memory.Dirty), s.Memory.store(figures))
	}
	if s.Mode.Reconciles() {
		return plan.When(plan.Is(s.Memory.Dirty), s.Memory.store(figures), s.history.write())
	}
	figures["is_quick"] = sqltext.Expr("{1} < {2}",
		s.Dialect.Microseconds(s.StartedAt, s.stagedAt()), sqltext.Int(quickStaging.Microseconds()))
	var anomaly plan.Statement
	if s.Node.Anomaly() != nil {
		anomaly = plan.When(plan.Is(s.Anomaly.found), s.Notify(state.EventAnomaly, s.Anomaly.found))
	}
	return plan.Routine("store the node's state and history", plan.When(plan.Is(s.Memory.Dirty),
		s.Memory.store(figures), s.history.write(), anomaly, s.Decision.passOn(s.State)))
}
