package step

import (
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/warehouse/state"
)

// history writes a step's line in the table steps, and its notifications.
type history struct {
	work    *Work
	node    *model.Node
	outcome Outcome
	anomaly AnomalyCheck
	// dirty is true when the step commits.
	dirty sqltext.Var
	// written is the write of the line, once it has been planned.
	written plan.Statement
}

func (h *history) line() state.Row {
	o := h.outcome
	return state.Row{
		"run_id": plan.RunID, "node": sqltext.Text(h.node.Name), "action": o.Action, "status": o.Status,
		"message": o.Message, "added": o.Added, "changed": o.Changed, "removed": o.Removed,
		"measured": h.anomaly.measure(), "anomaly": sqltext.Expr("{1} is not null", h.anomaly.found),
		"warning": state.Lines(o.Warning, plan.Warned(h.node.Name)),
		"way":     o.Way, "way_reason": o.WayReason,
		"clock": plan.Now, "started_at": o.StartedAt, "finished_at": o.FinishedAt,
	}
}

// line is the row in the table steps of work that is no node's step.
func (o Outcome) line(name string) state.Row {
	return state.Row{
		"run_id": plan.RunID, "node": sqltext.Text(name), "action": o.Action, "status": o.Status,
		"message": o.Message, "warning": o.Warning, "added": o.Added, "changed": o.Changed, "removed": o.Removed,
		"clock": plan.Now, "started_at": o.StartedAt, "finished_at": o.FinishedAt,
	}
}

func (h *history) write() plan.Statement {
	if h.written == nil {
		h.written = h.work.State.Add(h.work.State.Steps(), h.line())
	}
	return h.written
}

// Notify returns the write that puts an event of this node in the outbox.
func (s *Step) Notify(event state.Event, message sqltext.Fragment) plan.Statement {
	return s.history.notify(event, message)
}

func (h *history) notify(event state.Event, message sqltext.Fragment) plan.Statement {
	return h.work.notify(h.node.Name, h.outcome, event, message)
}

func (e *Env) notify(about string, o Outcome, event state.Event, message sqltext.Fragment) plan.Statement {
	return e.State.Add(e.State.Events(), state.Row{
		"run_id": plan.RunID, "node": sqltext.Text(about), "event": sqltext.Text(string(event)),
		"message": message, "created_at": o.StartedAt,
	})
}

func (h *history) isSetback() plan.Condition {
	o := h.outcome
	return plan.Any{o.hasStatus(plan.StatusFailed), plan.All{o.hasStatus(plan.StatusPaused), plan.Is(h.anomaly.found)}}
}

// writeSetback stores a failure or a new pause at once, with its notification.
func (h *history) writeSetback() plan.Statement {
	if !h.work.Mode.Writes() {
		return nil
	}
	o, store := h.outcome, h.work.State
	var paused plan.Statement
	if h.node.Anomaly() != nil {
		paused = plan.When(o.hasStatus(plan.StatusPaused),
			store.Put(store.Nodes(), state.Row{"node": sqltext.Text(h.node.Name), "paused": h.anomaly.found}),
			h.notify(state.EventPause, o.Message))
	}
	return plan.When(h.isSetback(), plan.Commit{Body: plan.Block{
		h.write(), paused, plan.When(o.hasStatus(plan.StatusFailed), h.notify(state.EventFailure, o.Message)),
	}})
}
