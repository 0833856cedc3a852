package step

import (
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// holding is a node's stored rows, and the variable that is true once one has been seen.
type holding struct {
	// rows follows "from".
	rows  sqltext.SQL
	found sqltext.Var
}

// Holds makes the step a first build if the node has lost all its rows to someone's hand.
// Clauses, which may be empty, pick them from the table.
func (o *Outputs) Holds(table sqltext.Table, clauses sqltext.SQL, missing plan.Condition) {
	w, d := o.work, o.decision
	h := holding{sqltext.Join(" ", []sqltext.SQL{table.SQL(), clauses}), w.Flag("has_rows")}
	if _, exists := w.Warehouse.Relations[table]; exists && w.RunsAtOnce && w.Warehouse.Snapshot.Nodes[o.node.Name].Rows > 0 {
		if w.holdings = append(w.holdings, h); len(w.holdings) == holdingsPerQuery {
			w.seekHoldings()
		}
	}
	unseen := plan.All{plan.Is(d.memory.Rows), plan.Not{Condition: missing}, plan.Not{Condition: plan.Is(h.found)}}
	d.LookUp(plan.When(unseen,
		plan.Set{Vars: []sqltext.Var{h.found}, Query: sqltext.Expr("select true from {1} limit 1", h.rows)}))
	d.missing = append(d.missing, unseen)
}

// holdingsPerQuery stays well within the stages that a distributed engine allows.
const holdingsPerQuery = 40

// sought is some holdings, and the places among them of those that have a row.
type sought struct {
	holdings []holding
	places   func() ([][]sqltype.Value, error)
}

// seekHoldings looks for a row of many nodes at once.
func (e *Env) seekHoldings() {
	selects := make([]sqltext.SQL, len(e.holdings))
	for i, h := range e.holdings {
		selects[i] = sqltext.Expr("(select {1} as place from {2} limit 1)", sqltext.Int(i), h.rows)
	}
	if len(selects) > 0 {
		e.sought = append(e.sought, sought{e.holdings, e.Warehouse.QueryAhead(sqltext.Join("\nunion all ", selects))})
	}
	e.holdings = nil
}

// SeenHoldings returns what tells the steps that their rows were seen.
// A step that is told nothing asks for itself, and so meets its own error.
func (e *Env) SeenHoldings() (seen plan.Block) {
	e.seekHoldings()
	for _, s := range e.sought {
		places, _ := s.places()
		for _, row := range places {
			seen = append(seen, plan.LetBool(s.holdings[row[0].Int()].found, true))
		}
	}
	return seen
}
