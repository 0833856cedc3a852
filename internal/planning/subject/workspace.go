package subject

import (
	"fmt"
	"maps"
	"slices"

	"github.com/xform/xform/internal/planning/step"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
)

// workspace names the work tables and variables through which the stages hand on their results.
type workspace struct {
	step      *step.Step
	decisions decisions
	named     map[string]sqltext.Table
}

// decisions are the variables by which a run decides how much to do.
type decisions struct {
	// stale is true if the node's loads are not those that it was last built from.
	stale sqltext.Var
	// anew is true if what was noted of those loads cannot be used.
	anew sqltext.Var
	// everyone is true if all members are rebuilt.
	everyone sqltext.Var
	// anyone is true if, short of that, some are.
	anyone sqltext.Var
	// dropped is true if a load has been taken out or moved.
	dropped sqltext.Var
	// retracted is true if an exception has yet to follow its load, which was excluded or purged.
	retracted sqltext.Var
}

// rebuilt holds once the work table of that name has been filled.
func (v decisions) rebuilt() plan.Condition { return plan.Any{plan.Is(v.everyone), plan.Is(v.anyone)} }

func newWorkspace(s *step.Step) *workspace {
	w := &workspace{step: s, named: map[string]sqltext.Table{}}
	w.decisions = decisions{
		stale: w.flag("stale"), anew: w.flag("anew"), everyone: w.flag("everyone"), dropped: w.flag("load_dropped"),
		retracted: w.flag("load_retracted"), anyone: w.flag("anyone_affected"),
	}
	return w
}

func (w *workspace) flag(name string) sqltext.Var { return w.step.Flag(name) }

func (w *workspace) fill(why string, table sqltext.Table, query sqltext.SQL) plan.Block {
	return w.step.Fill(table, why, w.step.Inputs.AtClock(query))
}

// table tells the step of a work table when it is first named, so that a plan drops only those that it may make.
func (w *workspace) table(format string, args ...any) sqltext.Table {
	name := fmt.Sprintf(format, args...)
	if _, named := w.named[name]; !named {
		w.named[name] = w.step.WorkTable(name)
	}
	return w.named[name]
}

// dropAll cleans up after statements that run outside a step.
func (w *workspace) dropAll() plan.Block {
	return plan.Execs("", w.step.Dialect.DropWorkTables(slices.Collect(maps.Values(w.named))))
}

// loads has the loads of the last build (was_in) and of this one (is_in), in order by load_no.
func (w *workspace) loads() sqltext.Table { return w.table("loads") }

// coverage has the dates or periods of each load, and whether it _wins them.
func (w *workspace) coverage() sqltext.Table { return w.table("coverage") }

// listings has the snapshot dates on which each load of a temporal group has survivors.
func (w *workspace) listings(g *group) sqltext.Table { return w.table("listings_%d", g.number) }

// calendar has each snapshot date of a temporal group, whether it _ends the
// members missing from it, and as _due the next one that does.
func (w *workspace) calendar(g *group) sqltext.Table { return w.table("calendar_%d", g.number) }

// pairs has the snapshots to compare for each date whose snapshot has changed.
func (w *workspace) pairs(g *group) sqltext.Table { return w.table("pairs_%d", g.number) }

// repeated has the members whom a new load of some group has twice on one date.
func (w *workspace) repeated() sqltext.Table { return w.table("repeated") }

// members has the members to rebuild.
func (w *workspace) members() sqltext.Table { return w.table("members") }

// related has some members, and those with whom they share a record id in a group.
func (w *workspace) related(g *group) among { return among{w.table("related_%d", g.number)} }

func (w *workspace) keyMap(m *keyMap) sqltext.Table { return w.table("key_map_%d", m.number) }
func (w *workspace) longerChains(m *keyMap) sqltext.Table {
	return w.table("key_map_%d_next", m.number)
}
func (w *workspace) ranges(g *group) sqltext.Table    { return w.table("ranges_%d", g.number) }
func (w *workspace) points(t *timeline) sqltext.Table { return w.table("points_%d", t.number) }
func (w *workspace) corrections() sqltext.Table       { return w.table("corrections") }
func (w *workspace) corrected() sqltext.Table         { return w.table("corrected") }
func (w *workspace) correctionRanges() sqltext.Table  { return w.table("correction_ranges") }
func (w *workspace) combined() sqltext.Table          { return w.table("combined") }
func (w *workspace) beforeLookup(t *timeline) sqltext.Table {
	return w.table("before_lookup_%d", t.number)
}
func (w *workspace) setAside(g *group) sqltext.Table { return w.table("set_aside_%d", g.number) }
func (w *workspace) causes(g *group) sqltext.Table   { return w.table("causes_%d", g.number) }

// states has a row for each instant at which a member's state in a timeline may change: _ts, _exists and the fields.
func (w *workspace) states(t *timeline) sqltext.Table { return w.table("%s_%d", t.role, t.number) }

// rebuilt has the rows of the members who were rebuilt, in the shape of the node's table.
func (w *workspace) rebuilt() sqltext.Table { return w.table("rebuilt") }

// changes has how those differ from the stored rows.
func (w *workspace) changes() sqltext.Table { return w.table("changes") }

// changedMembers has the members who are in changes.
func (w *workspace) changedMembers() sqltext.Table { return w.table("changed_members") }

// sideChanges has the change set of a side table.
func (w *workspace) sideChanges(of model.Derived) sqltext.Table { return w.table("changes%s", of) }

// These serve periods.go.

func (w *workspace) periodMembers() sqltext.Table  { return w.table("period_members") }
func (w *workspace) periodVersions() sqltext.Table { return w.table("period_versions") }
func (w *workspace) eventful() sqltext.Table       { return w.table("eventful") }
func (w *workspace) periods() sqltext.Table        { return w.table("periods") }

// These serve hierarchy.go.

func (w *workspace) moved() sqltext.Table      { return w.table("moved") }
func (w *workspace) links() sqltext.Table      { return w.table("links") }
func (w *workspace) children() sqltext.Table   { return w.table("children") }
func (w *workspace) below() sqltext.Table      { return w.table("below") }
func (w *workspace) level() sqltext.Table      { return w.table("level") }
func (w *workspace) openChains() sqltext.Table { return w.table("open_chains") }
func (w *workspace) chains() sqltext.Table     { return w.table("chains") }

// unmatched has the values that the lookups, or an event's subject, do not have.
func (w *workspace) unmatched() sqltext.Table { return w.table("unmatched") }

// newSnapshots has the scope and the date of each snapshot that the anomaly check judges.
func (w *workspace) newSnapshots() sqltext.Table { return w.table("new_snapshots") }
