package step

import (
	"slices"

	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/state"
)

// cascades is true once a node has resynced in this run, or would in a preview.
func cascades(node *model.Node) sqltext.Var {
	return sqltext.Var{Owner: node.Name, Name: "cascades", Kind: sqltype.KindBoolean}
}

// mayCascadeTo also looks through the nodes that are no part of the plan, as a cascade does.
func (e *Env) mayCascadeTo(node *model.Node, seen map[*model.Node]bool) bool {
	return slices.ContainsFunc(node.DependsOn, func(parent *model.Node) bool {
		if s := e.steps[parent]; s != nil {
			return s.Decision.mayResync
		}
		isNew := !seen[parent]
		seen[parent] = true
		return isNew && e.mayCascadeTo(parent, seen)
	})
}

// PassThrough returns the statements for a node that is no part of the plan,
// through which its ancestors' failures and resyncs still reach its descendants.
func PassThrough(node *model.Node) plan.Block {
	var blocked, cascading plan.Any
	for _, parent := range node.Parents {
		blocked = append(blocked, plan.Is(blocks(parent)))
	}
	for _, parent := range node.DependsOn {
		cascading = append(cascading, plan.Is(cascades(parent)))
	}
	return plan.Block{
		plan.When(blocked, plan.LetBool(blocks(node), true)),
		plan.When(cascading, plan.LetBool(cascades(node), true)),
	}
}

// passOn returns the writes by which a resync or a repair reaches nodes that do not run now.
func (d *Decision) passOn(store state.Store) plan.Block {
	mark := func(nodes []*model.Node, why string, assignment sqltext.SQL) plan.Statement {
		if len(nodes) == 0 {
			return nil
		}
		names := sqltext.Each(", ", nodes, func(node *model.Node) sqltext.SQL { return sqltext.Text(node.Name) })
		return plan.Block{store.TakeTurn(), plan.Exec{
			Why: why, SQL: sqltext.Expr("update {1} set {2} where node in ({3})", store.Nodes(), assignment, names),
		}}
	}
	return plan.Block{
		plan.When(plan.Is(cascades(d.node)),
			mark(dependants(d.node), "Remember the cascade.", sqltext.Expr("resync_after = {1}", sqltext.Text(d.node.Name)))),
		plan.When(plan.Is(d.Repair), mark(d.node.Children, "Pass the repair on.", sqltext.Const("repair_due = true"))),
	}
}

// dependants lists the nodes that share a node's resyncs, at any distance.
func dependants(node *model.Node) []*model.Node {
	found := []*model.Node{node}
	seen := map[*model.Node]bool{}
	for i := 0; i < len(found); i++ {
		for _, child := range found[i].Children {
			if !seen[child] && slices.Contains(child.DependsOn, found[i]) {
				seen[child] = true
				found = append(found, child)
			}
		}
	}
	return found[1:]
}

// warnOfUnsharedResync tells of an incremental node that would keep rows made from a parent's old ones.
func (d *Decision) warnOfUnsharedResync() plan.Block {
	if d.node.Update() != model.Incremental {
		return nil
	}
	var warnings plan.Block
	for _, parent := range d.node.Parents {
		// A subject that resyncs has its readers repaired.
		if parent.Subject == nil && reads(d.node, parent) {
			warnings = append(warnings, plan.When(plan.All{plan.Is(cascades(parent)), plan.Not{Condition: d.Rebuilds()}},
				plan.LetText(d.outcome.Warning, "it reads "+parent.Name+", which resyncs, and keeps its own older rows: "+
					"add depends_on: ["+parent.Name+"] to resync it too")))
		}
	}
	return warnings
}

// reads reports whether a node's SQL sees a parent's rows, under any name.
func reads(node, parent *model.Node) bool {
	for _, name := range node.Reads {
		if parent.Yields(name) || name == model.Enriched.Of(parent.Name) {
			return true
		}
		if parent.Kind == model.KindActivity && name == parent.Transformation.Activity.Stream {
			return true
		}
		joinsParent := func(activity *model.Node) bool { return name == model.Enriched.Of(activity.Name) }
		if parent.Kind == model.KindEnrichment && slices.ContainsFunc(parent.Transformation.Enriches, joinsParent) {
			return true
		}
	}
	return false
}
