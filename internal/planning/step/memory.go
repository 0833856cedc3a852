package step

import (
	"maps"
	"slices"

	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/state"
)

// Memory is a node's row of the table nodes, as variables. They are read before
// the step decides what to do, and stored as the staging leaves them.
type Memory struct {
	// Rows is the node's number of rows before the step, and 0 in a first build.
	Rows                 sqltext.Var
	Watermark, KeptUntil sqltext.Var
	// IsQuick is true when the node's last change took next to no time to stage.
	IsQuick sqltext.Var
	// Dirty must be set to have the variables stored by a step that changes no row.
	Dirty sqltext.Var

	work *Work
	node *model.Node
	// columns are those of the node's query.
	columns sqltype.Columns
	// read lists the columns of the row that have a variable, and kept those that are stored from it.
	read, kept []string
}

func newMemory(w *Work, node *model.Node) *Memory {
	m := &Memory{work: w, node: node, Dirty: w.Flag("dirty")}
	m.Rows, m.IsQuick = m.recall("row_count"), m.recall("is_quick")
	m.Watermark, m.KeptUntil = m.Keep("watermark"), m.Keep("kept_until")
	return m
}

// Keep returns the variable of one of the row's columns, which is read and stored with the others.
func (m *Memory) Keep(column string) sqltext.Var {
	if !slices.Contains(m.kept, column) {
		m.kept = append(m.kept, column)
	}
	return m.recall(column)
}

// recall returns the variable of a column that is read, and stored from something else.
func (m *Memory) recall(column string) sqltext.Var {
	if !slices.Contains(m.read, column) {
		m.read = append(m.read, column)
	}
	return m.variable(column)
}

func (m *Memory) variable(name string) sqltext.Var {
	column, _ := state.NodeColumns.Find(name)
	return m.work.Var(name, column.Type.Kind)
}

// othersMarked is true once a step may have changed the state of other nodes.
var othersMarked = sqltext.Var{Name: "others_marked", Kind: sqltype.KindBoolean}

func (m *Memory) load() plan.Statement {
	w := m.work
	if !w.hasBookkeeping() {
		return nil
	}
	ask := plan.Set{Vars: make([]sqltext.Var, len(m.read)), Query: sqltext.Expr("select {1} from {2} as nodes where node = {3}",
		sqltext.Each(", ", m.read, sqltext.Spelling), w.State.From(w.State.Nodes()), sqltext.Text(m.node.Name))}
	for i, column := range m.read {
		ask.Vars[i] = m.variable(column)
	}
	if !w.RunsAtOnce {
		return ask
	}
	stored, known := w.Warehouse.Snapshot.Nodes[m.node.Name], make(plan.Block, len(m.read))
	for i, v := range ask.Vars {
		known[i] = plan.Let{Var: v, Value: plan.Constant(stored.Value(v.Name))}
	}
	isStale := plan.Any{plan.Is(othersMarked), plan.Is(logStarted(m.node.Table()))}
	return plan.If{Condition: isStale, Then: plan.Block{ask}, Else: known}
}

// store writes the row after a step that succeeded. Figures are its values that no variable holds.
func (m *Memory) store(figures state.Row) plan.Statement {
	w, fingerprint := m.work, m.node.Fingerprint
	row := state.Row{"node": sqltext.Text(m.node.Name)}
	maps.Copy(row, figures)
	for _, column := range m.kept {
		row[column] = m.variable(column)
	}
	if !w.Mode.Reconciles() {
		noText := dialect.Cast(w.Dialect, sqltext.Null, sqltype.Text)
		maps.Copy(row, state.Row{
			"kind": sqltext.Text(string(m.node.Kind)), "query_columns": sqltext.Text(state.EncodeColumns(m.columns)),
			"sql_fingerprint": sqltext.Text(fingerprint.SQL), "settings_fingerprint": sqltext.Text(fingerprint.Settings),
			"update_type":  sqltext.Text(string(m.node.Update())),
			"resync_after": noText, "paused": noText, "repair_due": sqltext.Bool(false), "accept_next": sqltext.Bool(false),
		})
	}
	// An engine plans an update in a fraction of the time of a merge.
	return plan.If{
		Condition: plan.Is(m.variable("sql_fingerprint")),
		Then:      plan.Block{w.State.Update(w.State.Nodes(), row)},
		Else:      plan.Block{w.State.Put(w.State.Nodes(), row)},
	}
}
