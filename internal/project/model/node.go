package model

import (
	"strconv"

	"github.com/xform/xform/internal/diag"
)

// Kind is what a node is.
type Kind string

// The kinds of node.
const (
	KindSource     Kind = "source"
	KindActivity   Kind = "activity"
	KindEnrichment Kind = "enrichment"
	KindCustomer   Kind = "customer"
	KindTable      Kind = "table"
	KindSubject    Kind = "subject"
	KindEvent      Kind = "event"
	KindDataset    Kind = "dataset"
	KindTest       Kind = "test"
)

// Node is one definition. Of its last five fields, the one for its Kind is set.
type Node struct {
	// Name is in lower case, as is every table that xform creates.
	Name        string
	Kind        Kind
	Description string
	Tags        []string
	// Schedule is a five-field cron expression, the project's default included, or "".
	Schedule string
	Position diag.Position
	// RenamedFrom is the node's former name, or "".
	RenamedFrom string
	// Grants is nil unless the node has its own. Neither they nor Indexes are part of the fingerprint.
	Grants  []Grant
	Indexes []Index
	// Fingerprint covers the SQL's tokens and the settings that decide the
	// node's rows or columns. A node resyncs when it changes.
	Fingerprint Fingerprint
	// UpdatesBeforeAuto works out what BeforeAuto looks up, which few runs need.
	UpdatesBeforeAuto func() map[string]Update
	// KeepsRevisions is no part of the fingerprint: turning it on or off is no resync.
	KeepsRevisions bool
	// Mistakes is empty, but in the result of Project.Recompile.
	Mistakes diag.List

	// Columns holds what the definition says of some of the result's columns.
	Columns []ColumnNote
	Checks  []*Check
	// Freshness is nil when not set.
	Freshness *Freshness

	// Personal are the columns that the definition says hold a person's key.
	Personal []Personal

	// Parents must run first, for whatever reason; Children is the reverse.
	Parents, Children []*Node
	// DependsOn are the parents whose resyncs the node shares.
	DependsOn []*Node
	// Reads names the project's tables and views that the node reads: nodes,
	// streams, and views such as x_enriched and x_current.
	Reads []string
	// ExternalReads are the other tables that its SQL names, as written.
	ExternalReads []string
	// VisibleActivities limits, for each stream that the node both reads and
	// feeds (itself or through its descendants), whose rows it may see.
	VisibleActivities map[string][]*Node

	Source         *Source
	Transformation *Transformation
	Subject        *Subject
	Dataset        *Dataset
	Test           *Test
}

// Fingerprint is two digests, kept apart so that a resync can name its cause.
type Fingerprint struct{ SQL, Settings string }

// Query is a user's SELECT, after vars and without a closing semicolon.
type Query struct {
	diag.Snippet
	// Columns names its result as far as the text tells; MoreColumns says that it has others.
	Columns     []string
	MoreColumns bool
	// UsesClock is true when it has {{ now }}, and so is not steady.
	UsesClock bool
}

// OnInvalid is what happens to a record that cannot be used.
type OnInvalid string

// The treatments of invalid records.
const (
	Fail OnInvalid = "fail"
	Park OnInvalid = "park"
)

// AnomalyAction is what follows an anomaly.
type AnomalyAction string

// The actions on an anomaly.
const (
	AnomalyWarn  AnomalyAction = "warn"
	AnomalyPause AnomalyAction = "pause"
)

// Anomaly holds the settings of a node's anomaly check.
type Anomaly struct {
	Action    AnomalyAction
	Threshold float64
	MinRows   int64
	// MaxEnded and MaxStarted judge a subject's new snapshots, in place of those two. One may be nil.
	MaxEnded, MaxStarted *Allowance
}

// Allowance is a number of members, or a percentage of them.
type Allowance struct {
	Amount    float64
	IsPercent bool
}

// String returns the allowance as a definition writes it.
func (a Allowance) String() string {
	amount := strconv.FormatFloat(a.Amount, 'f', -1, 64)
	if a.IsPercent {
		return amount + "%"
	}
	return amount
}

// Table names the table or the view that holds the node's rows.
func (n *Node) Table() string {
	if n.Kind == KindActivity {
		return n.Transformation.Activity.Stream
	}
	return n.Name
}

// Anomaly returns the node's anomaly check, or nil if it has none.
func (n *Node) Anomaly() *Anomaly {
	switch {
	case n.Source != nil:
		return n.Source.Anomaly
	case n.Transformation != nil:
		return n.Transformation.Anomaly
	case n.Subject != nil:
		return n.Subject.Anomaly
	}
	return nil
}

// Update returns the node's update type, or "" if its kind has none.
func (n *Node) Update() Update {
	switch {
	case n.Transformation != nil:
		return n.Transformation.Update
	case n.Dataset != nil:
		return n.Dataset.Update
	}
	return ""
}

// IsView reports whether the node stores nothing, and is worked out whenever it is read.
func (n *Node) IsView() bool {
	return n.Transformation != nil && n.Transformation.IsView || n.Dataset != nil && n.Dataset.IsView
}

// Personal is a column that holds the keys of a subject's members, or a stream's customers.
type Personal struct{ Of, Column string }

// BeforeAuto gives the update type of a stored fingerprint from which the node has only become auto, or else "".
func (n *Node) BeforeAuto(stored Fingerprint) Update {
	if n.Update() != Auto || stored.Settings == "" || stored.Settings == n.Fingerprint.Settings {
		return ""
	}
	return n.UpdatesBeforeAuto()[stored.Settings]
}
