package step

import (
	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// Section returns a step that stages and commits in one transaction.
func (s *Step) Section() plan.Section { return s.section(nil) }

// SectionThatFails returns a step that commits what it can and then fails, as a
// source does when the files before a refused one have landed.
func (s *Step) SectionThatFails(cause error) plan.Section {
	return s.section(plan.When(s.Succeeded(),
		// Its line of history is written again, as a failure.
		plan.Commit{Body: plan.Block{plan.Exec{SQL: sqltext.Expr("delete from {1} where run_id = {2} and node = {3}",
			s.State.Steps(), plan.RunID, sqltext.Text(s.Node.Name))}}},
		plan.Attempt{
			Label: s.Node.Name, Body: plan.Block{plan.Raise{Cause: Placed(cause, s.Node.Position)}}, Error: s.Message,
			OnFailure: plan.Block{plan.LetText(s.Status, plan.StatusFailed), s.stopDependants()},
		}))
}

func (s *Step) section(afterCommit plan.Statement) plan.Section {
	var commit plan.Block
	if s.Mode.Writes() && s.failure == nil {
		commit = s.commit()
	}
	body := plan.Block{s.before, s.begin(commit), s.cleanUp(), afterCommit, s.finish(), s.after}
	s.forgetStatements()
	return plan.Section{Title: s.Node.Name, Nodes: []string{s.Node.Name}, Body: body.Flatten()}
}

// PassSection returns steps that stage one by one, so that each can fail or pause
// alone, and then commit together with the work of their pass.
func PassSection(stream string, steps []*Step, pass *Work) plan.Section {
	section := plan.Section{Title: stream}
	failure := pass.Var("error", sqltype.KindText)
	var body, stamps, writes, failures, endings plan.Block
	var accepted plan.Any
	read := pass.nextCommit()
	stageLog, log := pass.Changes.log([]string{stream}, sqltext.SQL{})
	for _, s := range steps {
		section.Nodes = append(section.Nodes, s.Node.Name)
		accepted = append(accepted, s.Succeeded())
		body = append(body, s.begin(s.handOver))
		stamps = append(stamps, plan.When(plan.Is(s.Memory.Dirty), plan.Let{Var: s.FinishedAt, Value: plan.Clock{}}))
		if s.failure == nil {
			writes = append(writes, plan.When(s.Succeeded(), s.commitWrites(pass.Changes, read)))
		}
		failures = append(failures, plan.When(s.Succeeded(), plan.Let{Var: s.Message, Value: plan.Copy(failure)}, s.fail()))
		endings = append(endings, s.cleanUp(), s.finish())
		s.forgetStatements()
	}
	if pass.Mode.Writes() {
		pass.Stage(plan.Quiet(stageLog), stamps)
		pass.Write(plan.Quiet(log), writes)
		body = append(body, plan.When(accepted, pass.attempt(stream, failure, failures)))
	} else {
		body = append(body, pass.cleanUp())
	}
	section.Body = append(body, endings).Flatten()
	return section
}

// forgetStatements frees what the section has a copy of, as a step lives as long as the planning.
func (s *Step) forgetStatements() {
	s.stage, s.writes, s.lastWrites, s.previews, s.handOver = nil, nil, nil, nil, nil
	s.Outputs.ddl, s.Changes.told = tableChanges{}, nil
}

func (s *Step) selected() plan.Condition {
	var selected plan.Condition = plan.Selected(s.Node.Name)
	if s.Only != nil {
		selected = plan.All{selected, s.Only}
	}
	if s.Also != nil {
		selected = plan.Any{selected, s.Also}
	}
	return selected
}

// begin decides and stages, and goes on with accept if the step stands.
func (s *Step) begin(accept plan.Block) plan.Statement {
	return plan.If{
		Condition: s.selected(),
		Then: plan.Block{
			plan.Quiet(s.start(s.Node)),
			plan.When(s.Succeeded(), s.repeatable(plan.Attempt{
				Label: s.Node.Name, Error: s.Message, OnFailure: s.failUnlessPaused(),
				Body: plan.Block{
					plan.Routine("read the node's state: first build, resync, repair or pause", s.Decision.decide()),
					plan.When(s.Succeeded(), s.work(accept)),
				},
			})),
			plan.Quiet(plan.When(s.hasStatus(plan.StatusPaused), s.clearCounts(), s.stopDependants())),
			plan.Let{Var: s.FinishedAt, Value: plan.Clock{}},
		},
		Else: plan.Block{plan.Quiet(PassThrough(s.Node))},
	}
}

func (s *Step) work(accept plan.Block) plan.Block {
	if s.failure != nil {
		return plan.Block{plan.Raise{Cause: s.failure}}
	}
	block := plan.Block{s.Decision.refuse()}
	if s.Mode == Preview {
		return append(block, s.previews, s.Decision.warnOfUnsharedResync(), s.endStaging())
	}
	return append(block, s.Outputs.ddl.early, s.stage, s.warnOfStaleRows(), s.Anomaly.check(), s.undoIfPaused(),
		plan.When(s.Succeeded(), s.checks.stage, plan.Quiet(s.endStaging()), accept))
}

// warnOfStaleRows lets a scheduled reconciliation fail, under --warn-error, when it leaves what it has found.
func (s *Step) warnOfStaleRows() plan.Statement {
	if !s.Mode.Reconciles() {
		return nil
	}
	return plan.When(plan.All{plan.Is(s.Unapplied), plan.Any{plan.Is(s.Changed), plan.Is(s.Removed)}},
		plan.LetText(s.Warning, "it holds stale rows, which xform reconcile --repair would follow"))
}

// canPauseAltered reports whether the step may pause after it has changed its table's columns.
func (s *Step) canPauseAltered() bool { return len(s.Outputs.ddl.early) > 0 && s.Node.Anomaly() != nil }

// undoIfPaused fails the attempt, which is how a plan takes back what it has written.
func (s *Step) undoIfPaused() plan.Statement {
	if !s.canPauseAltered() {
		return nil
	}
	return plan.When(s.hasStatus(plan.StatusPaused), plan.Raise{Cause: &diag.Diagnostic{Message: "paused"}})
}

func (s *Step) failUnlessPaused() plan.Block {
	if !s.canPauseAltered() {
		return s.fail()
	}
	return plan.Block{
		plan.If{Condition: s.hasStatus(plan.StatusPaused), Then: s.pause(s.Node, s.Anomaly.found), Else: s.fail()},
	}
}

func (s *Step) fail() plan.Block {
	return plan.Block{plan.Quiet(plan.LetText(s.Status, plan.StatusFailed), s.clearCounts(),
		plan.LetBool(Changed(s.Node.Name), false),
		s.stopDependants())}
}

func (s *Step) stopDependants() plan.Block {
	return plan.Block{plan.LetBool(plan.Failed, true), plan.LetBool(blocks(s.Node), true)}
}

func (s *Step) finish() plan.Statement {
	if s.IsUnheard {
		return plan.When(s.history.isSetback(), s.history.writeSetback(),
			plan.Report{Node: s.Node.Name, Outcome: s.OutcomeVars})
	}
	return plan.Block{
		plan.Quiet(plan.When(plan.Is(s.Status), s.history.writeSetback(), s.history.leaveLineIfIdle(),
			plan.When(s.hasStatus(plan.StatusFailed), plan.Commit{Body: s.checks.failures}),
			plan.Report{Node: s.Node.Name, Outcome: s.OutcomeVars})),
		s.judgeFreshness(),
	}
}
