package plan

import (
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// Plan is everything that one command does in the warehouse. Whoever runs it
// holds the run lock and has brought the bookkeeping tables up to date.
type Plan struct {
	// Sections run in order.
	Sections []Section
}

// Section is the part of a plan that serves some nodes: one node, or the
// activities that share a pass over their stream. The run's own opening and
// closing sections have no node.
type Section struct {
	Title string
	Nodes []string
	// After lists the earlier sections that must end before this one starts. Nil stands for all of them.
	After []int
	Body  Block
}

// The variables that the caller sets. A NULL boolean is false.
var (
	// Now is the run's clock.
	Now = sqltext.Now
	// Caller says who started the run: cli, serve, watch or procedure.
	Caller      = sqltext.Var{Name: "caller", Kind: sqltype.KindText}
	FullRefresh = sqltext.Var{Name: "full_refresh", Kind: sqltype.KindBoolean}
	FailFast    = sqltext.Var{Name: "fail_fast", Kind: sqltype.KindBoolean}
	// ReconcileDays overrides each node's reconcile.days unless it is NULL.
	ReconcileDays = sqltext.Var{Name: "reconcile_days", Kind: sqltype.KindBigInt}
	// ReconcileFrom and ReconcileTo bound the times compared, in place of the days. The second is not included.
	ReconcileFrom = sqltext.Var{Name: "reconcile_from", Kind: sqltype.KindTimestamp}
	ReconcileTo   = sqltext.Var{Name: "reconcile_to", Kind: sqltype.KindTimestamp}
	ReconcileAll  = sqltext.Var{Name: "reconcile_all", Kind: sqltype.KindBoolean}
	Repair        = sqltext.Var{Name: "repair", Kind: sqltype.KindBoolean}
)

// The variables that the plan sets for its caller.
var (
	// RunID is the run's number. A caller that landed files has opened the run
	// and sets it; otherwise the plan does.
	RunID = sqltext.Var{Name: "run_id", Kind: sqltype.KindBigInt}
	// Failed is true once a node has failed or paused.
	Failed = sqltext.Var{Name: "failed", Kind: sqltype.KindBoolean}
)

// Warned has a line for each Check that has warned of a node, or with no node, of the run. The caller may start the run's.
func Warned(node string) sqltext.Var {
	return sqltext.Var{Owner: node, Name: "warned", Kind: sqltype.KindText}
}

// Status is how a node's step ended.
type Status string

// The statuses of a step.
const (
	StatusOK      Status = "ok"
	StatusFailed  Status = "failed"
	StatusSkipped Status = "skipped"
	StatusPaused  Status = "paused"
)

// Action is what a step did, or would do.
type Action string

// The actions of a step. A later run of a transformation has its update type as its action.
const (
	ActionFirstBuild Action = "first_build"
	ActionResync     Action = "resync"
	ActionRepair     Action = "repair"
	ActionReconcile  Action = "reconcile"
	ActionUpdate     Action = "update"
	ActionTest       Action = "test"
	ActionCheck      Action = "check"
	ActionNone       Action = "none"
)

// Way is how an auto node was brought up to date.
type Way string

// The ways, from the cheapest.
const (
	WayUnchanged Way = "unchanged"
	WayByKey     Way = "by_key"
	WayCursor    Way = "cursor"
	WayWhole     Way = "whole"
)

// OutcomeVars are the variables that describe a finished step.
type OutcomeVars struct {
	// Status, Action and Way are texts of the types of those names. WayReason says why that way was taken.
	Status, Action, Way, WayReason sqltext.Var
	// Message is why the node resynced, was skipped or paused, or its error.
	Message sqltext.Var
	// Warning is set when the step went on despite something, such as an anomaly.
	Warning sqltext.Var
	// Added, Changed and Removed count rows. A reconciliation without repair
	// counts in Changed and Removed the rows that it found and left.
	Added, Changed, Removed sqltext.Var
	StartedAt, FinishedAt   sqltext.Var
}
