package state

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/engine"
)

// Snapshot is what the bookkeeping says of the built nodes. The zero Snapshot
// is that of a target on which nothing has run.
type Snapshot struct {
	// Exists is false until the bookkeeping has been created.
	Exists    bool
	Nodes     map[string]Node
	Relations []Relation
	streams   []Relation
	made      map[sqltext.Table]made
	// Setbacks is nil unless its reader has added Store.Setbacks.
	Setbacks map[string]bool
	// Verdicts is nil unless its reader has added Store.ReadVerdicts.
	Verdicts map[string][]Verdict
	// Deferred, if its reader has added it, is the target with which state:modified compares.
	Deferred *Neighbour
}

// Node is a row of table nodes.
type Node struct {
	Name        string
	Kind        model.Kind
	Fingerprint model.Fingerprint
	Columns     sqltype.Columns
	Rows        int64
	Watermark   sqltype.Value
	// ResyncAfter and Paused are "" when the node is due no cascade and is not paused.
	ResyncAfter string
	Paused      string
	RepairDue   bool
	// Resumed is true from xform resume until the node's next accepted run.
	Resumed bool
	// values are those of NodeColumns.
	values []sqltype.Value
}

// Value returns one of NodeColumns. It is NULL for a node that has not been built.
func (n Node) Value(column string) sqltype.Value {
	if n.values == nil {
		return sqltype.Value{}
	}
	return n.values[slices.IndexFunc(NodeColumns, func(c sqltype.Column) bool { return c.Name == column })]
}

// Relation is a row of table relations.
type Relation struct {
	Table     sqltext.Table
	Node      string
	Role      Role
	Signature string
}

// Modified reports whether a definition differs from what the target last ran.
func (s Snapshot) Modified(node *model.Node) bool {
	return s.Nodes[node.Name].Fingerprint != node.Fingerprint
}

// StreamEntry is a stream's entry. Its signature holds what decides the derived columns beside the rows themselves.
func StreamEntry(project *model.Project, stream string) Relation {
	return Relation{
		Table: sqltext.Table{Schema: project.Target.Schema, Name: stream},
		Role:  RoleStream, Signature: "identity_window=" + project.IdentityWindow.String(),
	}
}

// WindowChanged reports whether a node writes to a stream that was resolved under another identity_window.
func (s Snapshot) WindowChanged(project *model.Project, node *model.Node) bool {
	if node.Kind != model.KindActivity {
		return false
	}
	current := StreamEntry(project, node.Transformation.Activity.Stream)
	return slices.ContainsFunc(s.streams, func(stored Relation) bool {
		return stored.Table == current.Table && stored != current
	})
}

// Read takes a snapshot. It writes nothing, and refuses a newer format.
func (s Store) Read(ctx context.Context, session engine.Querier) (Snapshot, error) {
	exists, err := s.Check(ctx, session)
	if !exists || err != nil {
		return Snapshot{}, err
	}
	nodes, err := s.readNodes(ctx, session)
	if err != nil {
		return Snapshot{}, err
	}
	snapshot := Snapshot{Exists: true, Nodes: nodes, made: map[sqltext.Table]made{}}
	rows, err := engine.Figures(ctx, session, sqltext.Expr(
		"select schema_name, name, node, role, signature, is_marked, column_order from {1} as relations order by "+
			"schema_name, name, node",
		s.From(s.Relations())))
	for _, row := range rows {
		entry := Relation{
			Table: sqltext.Table{Schema: row[0].Text, Name: row[1].Text},
			Node:  row[2].Text, Role: Role(row[3].Text), Signature: row[4].Text,
		}
		if err := snapshot.noteMade(entry, row[5], row[6]); err != nil {
			return Snapshot{}, err
		}
		if snapshot.Relations = append(snapshot.Relations, entry); entry.Role == RoleStream {
			snapshot.streams = append(snapshot.streams, entry)
		}
	}
	return snapshot, err
}

func (s Store) readNodes(ctx context.Context, session engine.Querier) (map[string]Node, error) {
	rows, err := engine.Figures(ctx, session,
		sqltext.Expr("select {1} from {2} as nodes", sqltext.Idents(NodeColumns.Names()), s.From(s.Nodes())))
	if err != nil {
		return nil, err
	}
	nodes := make(map[string]Node, len(rows))
	for _, row := range rows {
		node := Node{values: row}
		value := node.Value
		node.Name, node.Kind = value("node").Text, model.Kind(value("kind").Text)
		node.Fingerprint = model.Fingerprint{SQL: value("sql_fingerprint").Text, Settings: value("settings_fingerprint").Text}
		node.Rows, node.Watermark = value("row_count").Int(), value("watermark")
		node.ResyncAfter, node.Paused = value("resync_after").Text, value("paused").Text
		node.RepairDue, node.Resumed = value("repair_due").Bool(), value("accept_next").Bool()
		if node.Columns, err = decodeColumns(value("query_columns").Text); err != nil {
			return nil, fmt.Errorf("the columns recorded for %s in %s.nodes: %w", node.Name, s.Schema, err)
		}
		nodes[node.Name] = node
	}
	return nodes, nil
}

// storedColumn is the stored form of a column, which later versions must read.
type storedColumn struct {
	Name      string       `json:"name"`
	Kind      sqltype.Kind `json:"kind"`
	Precision int          `json:"precision,omitempty"`
	Scale     int          `json:"scale,omitempty"`
	Native    string       `json:"native,omitempty"`
}

// EncodeColumns writes columns as the text that the bookkeeping stores.
func EncodeColumns(columns sqltype.Columns) string {
	stored := make([]storedColumn, len(columns))
	for i, c := range columns {
		stored[i] = storedColumn{c.Name, c.Type.Kind, c.Type.Precision, c.Type.Scale, c.Type.Native}
	}
	text, _ := json.Marshal(stored) // Texts and integers always marshal.
	return string(text)
}

func decodeColumns(text string) (sqltype.Columns, error) {
	var stored []storedColumn
	err := json.Unmarshal([]byte(text), &stored)
	columns := make(sqltype.Columns, len(stored))
	for i, c := range stored {
		columns[i] = sqltype.Column{
			Name: c.Name,
			Type: sqltype.Type{Kind: c.Kind, Precision: c.Precision, Scale: c.Scale, Native: c.Native},
		}
	}
	return columns, err
}
