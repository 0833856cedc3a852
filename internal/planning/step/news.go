package step

import (
	"slices"
	"strings"

	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
)

// smallInput is the number of rows below which a change of an input is always followed by key.
const smallInput = 10_000

// News is what the record of changes says of a node's own inputs since the node last read them.
type News struct {
	Origins
	// IsKnown holds if the node last ran on the same basis, so that what it stored then still applies.
	IsKnown plan.Condition
	// Unlogged is true if some change is in no log, Rebuilt if an input was built anew, and Large if one that changed is.
	Unlogged, Rebuilt, Large sqltext.Var

	work     *Work
	node     *model.Node
	lastRead sqltext.Var
}

// Follow makes the step a reader of the record of changes. The basis names whatever else its Memory rests on.
func (s *Step) Follow(origins Origins, basis ...string) News {
	var names []string
	for _, table := range origins.Tables {
		names = append(names, table.Name)
	}
	for _, view := range origins.Views {
		basis = append(basis, view.Fingerprint.SQL, view.Fingerprint.Settings)
	}
	s.followed, s.basis = names, Signature(basis...)+basisList(names)
	return News{
		Origins: origins, IsKnown: plan.Equals{Var: s.Memory.recall("basis"), Text: s.basis},
		Unlogged: s.Flag("input_is_unlogged"), Rebuilt: s.Flag("input_was_rebuilt"), Large: s.Flag("input_is_large"),
		work: s.Work, node: s.Node, lastRead: s.Memory.recall("last_read"),
	}
}

func basisList(relations []string) string { return "," + strings.Join(relations, ",") + "," }

// Of is true if one of the Tables has changed.
func (n News) Of(relation string) sqltext.Var { return n.work.Flag("changed_" + relation) }

// Any holds if anything has changed.
func (n News) Any() plan.Condition {
	changed := plan.Any{plan.Is(n.Rebuilt)}
	for _, table := range n.Tables {
		changed = append(changed, plan.Is(n.Of(table.Name)))
	}
	return changed
}

// Unseen selects the rows of a relation's log that the node has not seen.
func (n News) Unseen(relation string) sqltext.SQL {
	return sqltext.Expr("select * from {1} where _xf_commit > coalesce({2}, 0)", n.work.Log(relation), n.lastRead)
}

// Read sets the variables. In a preview, an input that the run may change counts as changed.
func (n News) Read() plan.Block {
	w := n.work
	if len(n.Tables)+len(n.Views) == 0 || !w.hasBookkeeping() {
		return nil
	}
	var worthAsking plan.Condition = plan.All{}
	if w.RunsAtOnce && !n.wereUnseenAtStart() {
		changed := plan.Any{plan.Is(othersMarked)}
		for _, name := range n.announcers() {
			changed = append(changed, plan.Is(Changed(name)))
		}
		worthAsking = changed
	}
	block := plan.Block{plan.When(worthAsking, n.ask(), n.lookForLogs())}
	if w.Mode != Preview {
		return block
	}
	for _, table := range n.Tables {
		block = append(block, plan.When(plan.Is(Changed(w.announcerOf(table))), plan.LetBool(n.Of(table.Name), true)))
	}
	for _, name := range n.announcers() {
		block = append(block, plan.When(plan.Is(Rebuilt(name)), plan.LetBool(n.Rebuilt, true)))
	}
	return block
}

// lookForLogs finds the changes that were made, or whose log was dropped, while nobody followed their table.
func (n News) lookForLogs() (block plan.Block) {
	w := n.work
	if w.Warehouse.Offline() {
		return nil
	}
	for _, table := range n.Tables {
		exists := w.Flag("can_read_log_of_" + table.Name)
		block = append(block, plan.When(plan.Is(n.Of(table.Name)),
			w.AskIfExists(exists, w.Log(table.Name)), plan.Unless(plan.Is(exists), plan.LetBool(n.Unlogged, true))))
	}
	return plan.Block{plan.Quiet(block)}
}

// announcerOf is the name under which a table's changes are announced within a run.
func (e *Env) announcerOf(table OwnTable) string {
	if node, _ := e.NodeBehind(table.Name); node != nil {
		return node.Name
	}
	return table.Name
}

func (n News) announcers() (names []string) {
	for _, table := range n.Tables {
		names = append(names, n.work.announcerOf(table))
	}
	for _, view := range n.Views {
		names = append(names, view.Name)
	}
	return names
}

func (n News) wereUnseenAtStart() bool {
	stored := n.work.Warehouse.Snapshot.Nodes
	lastRead := stored[n.node.Name].Value("last_read").Int()
	isUnseen := func(writer string) bool { return stored[writer].Value("last_change").Int() > lastRead }
	return slices.ContainsFunc(n.Tables, func(table OwnTable) bool { return slices.ContainsFunc(table.Writers, isUnseen) }) ||
		slices.ContainsFunc(n.Views, func(view *model.Node) bool {
			return isUnseen(view.Name) || stored[view.Name].Fingerprint != view.Fingerprint
		})
}

// ask counts a view as rebuilt while the warehouse has another definition of it than the project.
func (n News) ask() plan.Statement {
	lastRead := sqltext.Expr("coalesce({1}, 0)", n.lastRead)
	set := plan.Set{Why: "See what has changed since the node last read its inputs."}
	var answers, large, stale, writers []sqltext.SQL
	for _, table := range n.Tables {
		// The empty name keeps an empty list valid.
		writes := sqltext.Expr("node in ({1})", sqltext.Texts(append([]string{""}, table.Writers...)))
		changed := sqltext.Expr("bool_or({1} and last_change > {2})", writes, lastRead)
		set.Vars, answers, writers = append(set.Vars, n.Of(table.Name)), append(answers, changed), append(writers, writes)
		large = append(large,
			sqltext.Expr("{1} and sum(case when {2} then row_count end) >= {3}", changed, writes, sqltext.Int(smallInput)))
	}
	for _, view := range n.Views {
		isView := sqltext.Expr("node = {1}", sqltext.Text(view.Name))
		writers, stale = append(writers, isView), append(stale, sqltext.Expr(
			"{1} and (sql_fingerprint <> {2} or settings_fingerprint <> {3})",
			isView, sqltext.Text(view.Fingerprint.SQL), sqltext.Text(view.Fingerprint.Settings)))
	}
	set.Vars = append(set.Vars, n.Unlogged, n.Rebuilt, n.Large)
	set.Query = sqltext.New(`
		select
			{answers}
		from {nodes} as nodes
		where {writers}`, sqltext.Holes{
		"nodes": n.work.State.From(n.work.State.Nodes()), "writers": sqltext.Or(writers...),
		"answers": sqltext.Join(",\n", append(answers,
			sqltext.Expr("max(logged_after) > {1}", lastRead),
			sqltext.Expr("bool_or{1}", sqltext.Or(append(stale, sqltext.Expr("last_rebuild > {1}", lastRead))...)),
			sqltext.Or(large...))),
	})
	return set
}
