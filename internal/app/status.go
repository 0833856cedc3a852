package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/xform/xform/internal/planning/step"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/engine"
	"github.com/xform/xform/internal/warehouse/state"
)

// Standing is how a node stands between runs.
type Standing string

// The standings of a node.
const (
	StandingOK        Standing = "ok"
	StandingUnbuilt   Standing = "unbuilt"
	StandingFailed    Standing = "failed"
	StandingSkipped   Standing = "skipped"
	StandingPaused    Standing = "paused"
	StandingResyncDue Standing = "resync_due"
	StandingRepairDue Standing = "repair_due"
	StandingStale     Standing = "stale"
	StandingOrphaned  Standing = "orphaned"
)

// NodeStatus is what the bookkeeping says of a node.
type NodeStatus struct {
	Name            string
	Kind            model.Kind
	Standing        Standing
	Rows, Watermark sqltype.Value
	Last            LastStep
	// Note says why the node stands so, and how to go on.
	Note string
}

// LastStep is a node's latest step. It is zero if the node never ran.
type LastStep struct {
	RunID, FinishedAt sqltype.Value
	Status            plan.Status
	Action            plan.Action
	Message           string
}

// Status describes the nodes that build something: the selected ones, then those whose definition is gone.
func (w *Warehouse) Status(ctx context.Context, selection Selection) ([]NodeStatus, error) {
	snapshot, err := w.Store.Read(ctx, w.Session)
	if err != nil {
		return nil, err
	}
	nodes, err := w.Select(ctx, selection)
	if err != nil {
		return nil, err
	}
	var steps map[string]LastStep
	var verdicts map[string][]state.Verdict
	if snapshot.Exists {
		if steps, err = w.lastSteps(ctx); err == nil {
			verdicts, err = w.Store.ReadVerdicts(ctx, w.Session)
		}
		if err != nil {
			return nil, err
		}
	}
	var statuses []NodeStatus
	add := func(name string, kind model.Kind, standing Standing, note string) {
		stored, built := snapshot.Nodes[name]
		status := NodeStatus{
			Name: name, Kind: kind, Standing: standing, Note: note, Watermark: stored.Watermark, Last: steps[name],
		}
		if node := w.Node(name); built && (node == nil || !node.IsView()) {
			status.Rows = sqltype.IntValue(stored.Rows)
		}
		statuses = append(statuses, status)
	}
	for _, node := range nodes {
		if node.Kind != model.KindTest {
			standing, note := w.standingOf(node, snapshot, steps[node.Name])
			standing, note = withFreshness(node, verdicts[node.Name], standing, note)
			add(node.Name, node.Kind, standing, note)
		}
	}
	if selection.IsZero() {
		for _, orphan := range snapshot.Orphans(w.Project.Project) {
			add(orphan.Name, orphan.Kind, StandingOrphaned, "its definition is gone; `xform prune` removes its rows")
		}
	}
	return statuses, nil
}

func (p *Project) standingOf(node *model.Node, snapshot state.Snapshot, last LastStep) (Standing, string) {
	stored, built := snapshot.Nodes[node.Name]
	switch {
	case stored.Paused != "":
		return StandingPaused,
			fmt.Sprintf("%s; once you have checked it, `xform resume %s` accepts the next run", stored.Paused, node.Name)
	case last.Status == plan.StatusFailed:
		firstLine, _, _ := strings.Cut(last.Message, "\n")
		return StandingFailed, fmt.Sprintf("%s (see `xform history %s`)", firstLine, last.RunID.Text)
	case snapshot.NameOf(node) != node.Name:
		return StandingUnbuilt, "`xform run` moves " + node.RenamedFrom + " to this name"
	case !built:
		return StandingUnbuilt, "`xform run` builds it"
	case stored.Fingerprint.SQL != node.Fingerprint.SQL:
		return StandingResyncDue, "its SQL changed; " + wayToResync(node)
	case node.BeforeAuto(stored.Fingerprint) != "":
		return StandingRepairDue, "it has become auto; `xform run` compares its rows with its query"
	case snapshot.Modified(node):
		return StandingResyncDue, "its settings changed; " + wayToResync(node)
	case step.IsDetached(node, snapshot):
		return StandingResyncDue, "what it reads has changed its columns; it cannot be read until `xform run`"
	case stored.ResyncAfter != "":
		return StandingResyncDue, "it depends on " + stored.ResyncAfter + ", which resynced; " + wayToResync(node)
	case stored.RepairDue:
		return StandingRepairDue, "a load upstream changed; `xform run` repairs it"
	case snapshot.WindowChanged(p.Project, node):
		return StandingRepairDue, "identity_window changed; `xform run` resolves the stored rows again"
	case stored.Resumed:
		return StandingOK, "resumed; its next run is accepted as it is"
	case last.Status == plan.StatusSkipped:
		return StandingSkipped, last.Message
	}
	return StandingOK, ""
}

// withFreshness adds what the node's last run found of its age, unless something more pressing is to be said.
func withFreshness(node *model.Node, verdicts []state.Verdict, standing Standing, note string) (Standing, string) {
	i := slices.IndexFunc(verdicts, func(verdict state.Verdict) bool { return verdict.Kind == state.OfFreshness })
	switch {
	case i < 0 || node.Freshness == nil || standing != StandingOK && standing != StandingSkipped:
		return standing, note
	case verdicts[i].Status == state.Failed:
		return StandingStale, verdicts[i].Message
	}
	return standing, cmp.Or(note, verdicts[i].Message)
}

func wayToResync(node *model.Node) string {
	if node.Transformation != nil && node.Transformation.Resync.Manual {
		return "resync.manual holds it until `xform run --full-refresh -s " + node.Name + "`"
	}
	return "`xform run` applies that"
}

func (w *Warehouse) lastSteps(ctx context.Context) (map[string]LastStep, error) {
	rows, err := engine.Rows(ctx, w.Session, sqltext.New(`
		select s.node, s.run_id, s.finished_at, s.status, s.action, s.message
		from {steps} s
		join (select node, max(run_id) as run_id from {steps} group by node) latest
			on latest.node = s.node and latest.run_id = s.run_id`, sqltext.Holes{"steps": w.Store.Steps()}))
	steps := make(map[string]LastStep, len(rows))
	for _, row := range rows {
		steps[row[0].Text] = LastStep{
			RunID: row[1], FinishedAt: row[2],
			Status: plan.Status(row[3].Text), Action: plan.Action(row[4].Text), Message: row[5].Text,
		}
	}
	return steps, err
}
