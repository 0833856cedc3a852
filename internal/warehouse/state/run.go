package state

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// Command is what a run did.
type Command string

// The commands in table runs.
const (
	CommandRun       Command = "run"
	CommandReconcile Command = "reconcile"
	CommandPrune     Command = "prune"
)

// RunStatus is how a run stands.
type RunStatus string

// The statuses in table runs. The next run finds that one was interrupted.
const (
	RunRunning     RunStatus = "running"
	RunOK          RunStatus = "ok"
	RunFailed      RunStatus = "failed"
	RunInterrupted RunStatus = "interrupted"
)

var (
	runTime        = sqltext.Var{Name: "run_time", Kind: sqltype.KindTimestamp}
	runStatus      = sqltext.Var{Name: "run_status", Kind: sqltype.KindText}
	lastUnfinished = sqltext.Var{Name: "last_run_unfinished", Kind: sqltype.KindBoolean}
)

// Definition digests what a project builds, checks, indexes and grants, in which order, and where it holds people.
func Definition(project *model.Project) string {
	digest := sha256.New()
	addGrants := func(grants []model.Grant) {
		for _, grant := range grants {
			_, _ = fmt.Fprintf(digest, "grant %q %q\n", grant.Role, grant.Columns)
		}
	}
	_, _ = fmt.Fprintln(digest, project.IdentityWindow)
	addGrants(project.Target.Grants)
	for _, node := range project.Nodes {
		if node.Kind != model.KindTest {
			_, _ = fmt.Fprintln(digest, node.Name, node.Fingerprint.SQL, node.Fingerprint.Settings)
		}
		for _, check := range node.Checks {
			_, _ = fmt.Fprintln(digest, check.Terms())
		}
		if node.Grants != nil {
			_, _ = fmt.Fprintln(digest, "in place of the target's grants")
			addGrants(node.Grants)
		}
		for _, index := range node.Indexes {
			_, _ = fmt.Fprintf(digest, "index %q %t\n", index.Columns, index.Unique)
		}
		for _, personal := range node.Personal {
			_, _ = fmt.Fprintln(digest, personal.Of, personal.Column)
		}
		if node.Subject != nil && node.Subject.Of != nil {
			_, _ = fmt.Fprintln(digest, node.Subject.Of.Name)
		}
		if limits := node.Freshness; limits != nil {
			_, _ = fmt.Fprintln(digest, limits.WarnAfter, limits.ErrorAfter)
		}
	}
	return hex.EncodeToString(digest.Sum(nil))
}

// OpenRun numbers the run and records its start, unless plan.RunID is set.
func (s Store) OpenRun(command Command, project *model.Project) plan.Block {
	runs := s.Runs()
	line := Row{
		"run_id": plan.RunID, "command": sqltext.Text(string(command)), "caller": plan.Caller,
		"status": sqltext.Text(string(RunRunning)), "clock": plan.Now, "started_at": runTime,
		"definition": sqltext.Text(Definition(project)),
	}
	if project.Target.Defer != "" {
		line["deferred_to"] = sqltext.Text(project.Target.Defer)
	}
	return plan.Block{plan.Unless(plan.Is(plan.RunID),
		plan.Set{Vars: []sqltext.Var{plan.RunID, lastUnfinished}, Query: sqltext.New(`
			select run_id + 1, finished_at is null from {runs} order by run_id desc limit 1`,
			sqltext.Holes{"runs": runs})},
		plan.Unless(plan.Is(plan.RunID), plan.LetInt(plan.RunID, 1)),
		plan.Let{Var: runTime, Value: plan.Clock{}},
		plan.Commit{Body: plan.Block{
			plan.When(plan.Is(lastUnfinished), plan.Exec{
				SQL: sqltext.Expr("update {1} set status = {2} where run_id = {3} - 1",
					runs, sqltext.Text(string(RunInterrupted)), plan.RunID),
			}),
			s.Add(runs, line),
		}},
	)}
}

// CloseRun records the run's end, together with any last writes.
func (s Store) CloseRun(writes plan.Block) plan.Block {
	return plan.Block{
		plan.Let{Var: runTime, Value: plan.Clock{}},
		plan.If{
			Condition: plan.Is(plan.Failed),
			Then:      plan.Block{plan.LetText(runStatus, RunFailed)},
			Else:      plan.Block{plan.LetText(runStatus, RunOK)},
		},
		plan.Commit{Body: append(writes, plan.Exec{
			SQL: sqltext.Expr("update {1} set status = {2}, finished_at = {3}, warning = {4} where run_id = {5}",
				s.Runs(), runStatus, runTime, plan.Warned(""), plan.RunID),
		})},
	}
}

// TakeTurn precedes a write to what other steps may be writing too, so that
// two of them cannot deadlock. It is nil where steps never overlap.
func (s Store) TakeTurn() plan.Statement {
	if concurrent, overlaps := s.Dialect.(dialect.Concurrent); overlaps {
		return plan.Exec{SQL: concurrent.TakeTurn(s.Schema)}
	}
	return nil
}

// FailRun records that a run which has ended is a failure after all, and why.
func (s Store) FailRun(id int64, reason string) plan.Block {
	return plan.Block{plan.Commit{Body: plan.Block{plan.Exec{
		SQL: sqltext.Expr("update {1} set status = {2}, warning = {3} where run_id = {4} and status <> {2}",
			s.Runs(), sqltext.Text(string(RunFailed)), Lines(sqltext.Text(reason), sqltext.Const("warning")), sqltext.Int(id)),
	}}}}
}

// Lines joins two texts, either of which may be NULL.
func Lines(first, second sqltext.Fragment) sqltext.SQL {
	return sqltext.Expr("nullif(concat_ws(chr(10), {1}, {2}), '')", first, second)
}
