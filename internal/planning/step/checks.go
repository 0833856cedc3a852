package step

import (
	"github.com/xform/xform/internal/planning/check"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/state"
)

// checks are what a step adds, before it commits, for the checks of its node and for those that refer to it.
type checks struct {
	stage, writes plan.Block
	// failures are the writes of a step that fails.
	failures plan.Block
}

// finding is the result of a query of package check.
type finding struct{ summary, lines sqltext.Var }

func newFinding(v verdict, word string) finding {
	return finding{v.work.Var(v.prefix+word, sqltype.KindText), v.work.Var(v.prefix+word+"_lines", sqltype.KindText)}
}

func (f finding) from(why string, query sqltext.SQL) plan.Statement {
	return plan.Set{Why: why, Vars: []sqltext.Var{f.summary, f.lines}, Query: query}
}

// addTo appends the finding to a text that may be NULL.
func (f finding) addTo(text sqltext.Var) plan.Statement {
	return plan.Quiet(
		plan.Compute(text, sqltext.Expr("coalesce({1} || chr(10), '') || {2} || {3}", text, f.summary, f.lines)))
}

// Judge plans the node's checks and comments, and sees that it can have its freshness. It follows the planning
// of the node's own kind.
func (s *Step) Judge() {
	if s.failure == nil {
		if err := s.judge(); err != nil {
			s.Fail(err)
		}
	}
}

func (s *Step) judge() error {
	c, isKnown := s.checkedOf(s.Node)
	if !isKnown {
		return nil
	}
	for _, note := range s.Node.Columns {
		if _, err := c.Column(note.Name, note.Position); err != nil {
			return err
		}
	}
	if err := s.requireAge(c); err != nil {
		return err
	}
	s.keepComments(c.Columns)
	change := s.changeOf(c)
	planned, err := s.planChecks(c, change)
	if s.Mode.Writes() {
		s.checks = planned
		s.tellReferrers(c, change)
	}
	return err
}

// changeOf gives the rows that the step would write. All the rows of a view count as such.
func (s *Step) changeOf(c checked) Change {
	if s.Node.IsView() {
		return Change{Replaces: plan.All{}, All: s.Outputs.ownView, Edits: plan.Any{}}
	}
	change, isTold := s.Changes.Of(s.Node.Name)
	if !isTold {
		return Change{Replaces: plan.Any{}, Edits: plan.Any{}}
	}
	change.All, change.Removed, change.Added = c.unpacked(change.All), c.unpacked(change.Removed), c.unpacked(change.Added)
	return change
}

// stepCheck is one check within a step.
type stepCheck struct {
	check.Bound
	verdict
	// told is what the user hears of: the wrong rows among those that the step had to check.
	told finding
}

func (s *Step) planChecks(c checked, change Change) (planned checks, err error) {
	var verdicts []verdict
	var finds, errors, raises, warnings plan.Block
	problems := s.Var("failed_checks", sqltype.KindText)
	for _, rule := range s.Node.Checks {
		if rule.AtEnd {
			continue
		}
		bound, err := c.bind(rule)
		if err != nil {
			return checks{}, err
		}
		k := stepCheck{Bound: bound, verdict: newVerdict(s.Work, s.Node.Name, state.OfCheck, rule.Name)}
		k.told = newFinding(k.verdict, "_told")
		verdicts, finds = append(verdicts, k.verdict), append(finds, s.find(c, k, change))
		planned.writes = append(planned.writes, k.write())
		found := plan.Is(k.told.summary)
		if rule.Severity == model.SeverityWarn {
			warnings = append(warnings, plan.When(found, k.told.addTo(s.Warning)))
			continue
		}
		errors = append(errors, plan.When(found, k.told.addTo(problems)))
		raises = append(raises, plan.When(found, plan.Check{
			Position: rule.Position, Message: s.Node.Name + " fails the check " + rule.Name + ", so nothing was written:",
			Query: sqltext.Expr("select replace({1}, chr(10), {2})",
				problems, sqltext.Text(plan.CheckLineBreak)),
		}))
		planned.failures = append(planned.failures, plan.When(k.is(state.Failed), k.write()))
	}
	if len(verdicts) > 0 {
		planned.stage = plan.Block{
			readVerdicts(s.Work, verdicts...), finds,
			plan.Routine("fail, or warn, if a check has found rows", plan.LetNull(problems), errors, raises, warnings),
		}
	}
	return planned, nil
}

// find checks all the rows where it must, and otherwise those that the step writes.
func (s *Step) find(c checked, k stepCheck, change Change) plan.Block {
	v, stored, signature := k.verdict, c.stored(), signatureOf(k.Check)
	isNew := plan.Not{Condition: plan.Equals{Var: v.stored.signature, Text: signature}}
	var needsAll plan.Condition = plan.Any{change.Replaces, isNew}
	if !s.staysTrue(k.Check) {
		needsAll = plan.All{}
	}
	// Wrong rows that were let in are not warned of again, but the verdict follows them until they are gone.
	var mayBeMended plan.Condition = plan.All{v.was(state.Warned), plan.Any{plan.Is(s.Changed), plan.Is(s.Removed)}}
	if k.Rule == model.References {
		mayBeMended = v.was(state.Warned)
	}
	all, tellsAll, readsAll := newFinding(v, "_all"), s.Flag(v.prefix+"_is_for_all"), s.Flag(v.prefix+"_reads_all")
	ask := func(into finding, which string, query sqltext.SQL) plan.Block {
		if k.IsImplied() {
			return nil
		}
		return plan.Block{into.from("Check "+k.Name+" on "+which+".", c.around(k.Check, query))}
	}
	status := state.Failed
	if k.Severity == model.SeverityWarn {
		status = state.Warned
	}
	return plan.Block{
		plan.Quiet(plan.LetNull(all.summary), plan.LetNull(k.told.summary), plan.LetNull(v.found.status),
			plan.Let{Var: tellsAll, Value: needsAll}, plan.Let{Var: readsAll, Value: plan.Any{needsAll, mayBeMended}}),
		plan.If{Condition: change.Replaces, Then: ask(all, "the new rows", k.Over(change.All)), Else: plan.Block{
			plan.When(plan.Is(readsAll), plan.If{
				Condition: change.Edits,
				Then:      ask(all, "all rows as they will be", k.AfterEdit(stored, change.Removed, change.Added)),
				Else:      ask(all, "the stored rows", k.Over(stored)),
			}),
			plan.If{Condition: change.Edits, Then: plan.Block{
				plan.Unless(plan.Is(tellsAll), k.findInEdit(c, change)),
			}},
		}},
		plan.Quiet(
			plan.When(needsAll, plan.Let{Var: k.told.summary, Value: plan.Copy(all.summary)},
				plan.Let{Var: k.told.lines, Value: plan.Copy(all.lines)}),
			plan.When(plan.Any{plan.Is(readsAll), v.was(state.Failed)}, v.set(state.Passed, plan.Constant{})),
			plan.When(plan.Is(k.told.summary), v.set(status, plan.Copy(k.told.summary))),
			plan.When(plan.Is(all.summary), v.set(status, plan.Copy(all.summary))),
			plan.LetText(v.found.signature, signature),
			plan.When(v.is(state.Failed), plan.Let{Var: v.found.signature, Value: plan.Copy(v.stored.signature)}),
			v.compare(isNew)),
	}
}

func (k stepCheck) findInEdit(c checked, change Change) plan.Block {
	if k.IsImplied() {
		return nil
	}
	fails := k.work.Flag(k.prefix + "_fails")
	quick, findings := k.OfEdit(c.stored(), change.Removed, change.Added)
	return plan.Block{
		plan.Set{
			Why: "Check " + k.Name + " on the rows to write.", Vars: []sqltext.Var{fails}, Query: c.around(k.Check, quick),
		},
		plan.When(plan.Is(fails), k.told.from("Count and show those that fail.", c.around(k.Check, findings))),
	}
}

func signatureOf(rule *model.Check) string { return Signature(rule.Terms()...) }

// staysTrue reports whether a row that has passed a check need not be checked again, unless its parent's step says so.
func (e *Env) staysTrue(rule *model.Check) bool {
	switch rule.Rule {
	case model.References:
		return referredNode(rule) != nil && e.Input(rule.Parent.Table) == e.Result(rule.Parent.Table)
	case model.Condition:
		return !rule.HasSubqueries && e.Dialect.Unsteady(rule.SQL.Text) == nil
	default:
		return true
	}
}

// referredNode is the node whose own commits alone change the rows that a reference looks in, or nil.
func referredNode(rule *model.Check) *model.Node {
	parent := rule.Parent
	if len(parent.Owners) != 1 || parent.Owners[0].Name != parent.Table || parent.Owners[0].IsView() {
		return nil
	}
	return parent.Owners[0]
}

// tellReferrers has the references to the node checked on all their rows, if it loses a value that they may hold.
func (s *Step) tellReferrers(c checked, change Change) {
	for _, child := range s.Node.Children {
		for _, rule := range child.Checks {
			column, exists := c.Columns.Find(rule.Parent.Column)
			if referredNode(rule) != s.Node || rule.AtEnd {
				continue
			}
			loses := s.Flag("loses_for_" + child.Name + "_" + Signature(rule.Name)[:6])
			s.checks.stage = append(s.checks.stage, plan.Quiet(
				plan.Let{Var: loses, Value: plan.Any{change.Replaces, s.Decision.Rebuilds()}},
				plan.If{Condition: change.Edits, Then: plan.Block{
					plan.Unless(plan.Is(loses), s.askIfLost(loses, column, exists, change)),
				}}))
			s.checks.writes = append(s.checks.writes, plan.Quiet(plan.When(plan.Is(loses), plan.Exec{SQL: sqltext.Expr(
				"update {1} set signature = null where node = {2} and kind = {3} and name = {4}",
				s.State.Verdicts(), sqltext.Text(child.Name), sqltext.Text(string(state.OfCheck)), sqltext.Text(rule.Name))})))
		}
	}
}

func (s *Step) askIfLost(loses sqltext.Var, column sqltype.Column, exists bool, change Change) plan.Statement {
	if !exists {
		return plan.LetBool(loses, true)
	}
	return plan.Set{Vars: []sqltext.Var{loses}, Query: sqltext.New(`
		select true from (
			{removed}
		) as _xf_removed
		where not exists (
			select 1 from (
				{added}
			) as added
			where {new} = {old})
		limit 1`, sqltext.Holes{
		"removed": change.Removed, "added": change.Added,
		"new": s.Dialect.Comparable(sqltext.Column("added", column.Name), column.Type),
		"old": s.Dialect.Comparable(sqltext.Column("_xf_removed", column.Name), column.Type),
	})}
}
