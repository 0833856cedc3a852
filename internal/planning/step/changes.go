package step

import (
	"slices"

	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/state"
)

// Change is what a commit does to the rows of one relation. Its SELECTs have at
// least Columns, and are run after the staging and before any write.
type Change struct {
	// Relation is a name in the project, or an activity's for the rows that its query gives.
	Relation string
	Columns  sqltype.Columns
	// While Replaces holds, the relation's rows become those of All.
	Replaces plan.Condition
	All      sqltext.SQL
	// While Edits holds, it loses the rows of Removed and gains those of Added. A changed row is in both.
	Edits          plan.Condition
	Removed, Added sqltext.SQL
	// IsStaged says that those two read only work tables, and so may also be run in the commit.
	IsStaged bool
	// Size bounds the number of those rows. By default the step's counts do.
	Size sqltext.SQL
}

// Changes is a commit's part in the record of changes. That record has, in the table
// nodes, the number of each node's last commit that changed rows, and in a log for
// each followed relation the rows of the commits that some reader has yet to see.
type Changes struct {
	work *Work
	told []Change
	// unlogged is true when a followed relation changes and its log does not say how; restarted, when a log is new.
	unlogged, restarted sqltext.Var
	// number is the commit's.
	number sqltext.SQL
}

func newChanges(w *Work) *Changes {
	return &Changes{work: w, unlogged: w.Flag("change_is_unlogged"), restarted: w.Flag("log_is_new")}
}

// Tell describes a change. Each relation that a step writes needs one, or its readers go whole after every commit.
func (c *Changes) Tell(change Change) { c.told = append(c.told, change) }

// Of returns what was told of a relation.
func (c *Changes) Of(relation string) (Change, bool) {
	i := slices.IndexFunc(c.told, func(change Change) bool { return change.Relation == relation })
	if i < 0 {
		return Change{}, false
	}
	return c.told[i], true
}

// MarkRebuilt tells a relation's readers, if a condition holds, that any of its rows may have changed.
func (c *Changes) MarkRebuilt(relation string, when plan.Condition) {
	w := c.work
	w.Stage(plan.When(when, plan.LetBool(othersMarked, true), plan.LetBool(Changed(relation), true)))
	w.lastWrites = append(w.lastWrites, plan.When(when, w.State.MarkRebuilt(w.Writers(relation), w.nextCommit())))
}

// nextCommit numbers a commit, above all that come earlier in the plan or in earlier runs.
func (e *Env) nextCommit() sqltext.SQL {
	e.commits++
	return sqltext.Expr("({1} * {2} + {3})", plan.RunID, sqltext.Int(state.CommitsPerRun), sqltext.Int(e.commits))
}

// Changed is true once this run has changed a node's rows or a stream. In a preview it says that it may.
func Changed(name string) sqltext.Var {
	return sqltext.Var{Owner: name, Name: "has_changed", Kind: sqltype.KindBoolean}
}

// Rebuilt is true, in a preview, once a node or a stream would be built anew.
func Rebuilt(name string) sqltext.Var {
	return sqltext.Var{Owner: name, Name: "is_rebuilt", Kind: sqltype.KindBoolean}
}

// changesRows holds when the step's commit changes what its readers see.
func (s *Step) changesRows() plan.Condition {
	conditions := plan.Any{s.Decision.Rebuilds(), plan.Is(s.Decision.columnsChanged())}
	if _, told := s.Changes.Of(s.Node.Name); !told && !s.Node.IsView() {
		conditions = append(conditions, plan.Is(s.Memory.Dirty))
	}
	for _, change := range s.Changes.told {
		conditions = append(conditions, change.Replaces, change.Edits)
	}
	return conditions
}

// announce lets the later steps of the run know that the node's rows change.
func (s *Step) announce(changes plan.Condition) plan.Block {
	block := plan.Block{plan.Let{Var: Changed(s.Node.Name), Value: changes}}
	rebuilds := plan.Block{plan.LetBool(Rebuilt(s.Node.Name), true)}
	if stream := streamOf(s.Node); stream != "" {
		block = append(block, plan.When(changes, plan.LetBool(Changed(stream), true)))
		rebuilds = append(rebuilds, plan.LetBool(Rebuilt(stream), true))
	}
	if s.Mode == Preview {
		block = append(block, plan.When(s.Decision.Rebuilds(), rebuilds))
	}
	return block
}

// mayChangeRows is a preview's guess, made without reading any row.
func (s *Step) mayChangeRows() plan.Condition {
	guess := plan.Any{s.Decision.Rebuilds(), plan.Is(s.Decision.Repair)}
	switch node := s.Node; {
	case node.IsView(), node.Update() == model.SyncOnce, s.HasNothingNew:
	case node.Subject != nil && !node.Subject.HasSubqueries && node.Subject.Periods == "":
		for _, parent := range node.Parents {
			guess = append(guess, plan.Is(Changed(parent.Name)))
		}
	default:
		guess = append(guess, plan.Not{Condition: plan.Equals{Var: s.Way, Text: string(plan.WayUnchanged)}})
	}
	return guess
}

// commitNumbers are the columns of a node's row that the record of changes keeps.
type commitNumbers struct{ lastChange, loggedAfter, lastRebuild sqltext.Var }

func recallCommits(m *Memory) commitNumbers {
	return commitNumbers{m.recall("last_change"), m.recall("logged_after"), m.recall("last_rebuild")}
}

// numbers returns those columns after the step, whose rows are written by a commit of its own or of its pass.
func (s *Step) numbers(commit *Changes) state.Row {
	holes := sqltext.Holes{
		"commit": commit.number, "unlogged": commit.unlogged, "restarted": commit.restarted,
		"changed": Changed(s.Node.Name), "rebuilt": s.isRebuilt(),
		"last_change": s.commits.lastChange, "logged_after": s.commits.loggedAfter, "last_rebuild": s.commits.lastRebuild,
	}
	return state.Row{
		"last_change":  sqltext.New("case when {changed} then {commit} else {last_change} end", holes),
		"last_rebuild": sqltext.New("case when {rebuilt} then {commit} else {last_rebuild} end", holes),
		"logged_after": sqltext.New("case when {rebuilt} or {changed} and {unlogged} then {commit} "+
			"when {restarted} then {last_change} else {logged_after} end", holes),
	}
}

func (s *Step) isRebuilt() sqltext.Var { return s.Flag("rows_are_new") }
