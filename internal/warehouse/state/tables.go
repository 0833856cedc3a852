// Package state defines the bookkeeping that xform keeps in <schema>_xform.
package state

import (
	"slices"

	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/engine"
)

// Store is the bookkeeping of one target, spelled in its dialect.
type Store struct {
	// Catalog is set only for another target's bookkeeping, as in a sqltext.Table.
	Catalog string
	Schema  string
	Dialect dialect.Dialect
	// older holds the tables of a format that has not been migrated, and is otherwise nil.
	older map[sqltext.Table]engine.Relation
	// isEnsured spares the holder of the run lock from asking again whether there is bookkeeping.
	isEnsured bool
}

// For returns the bookkeeping of a target.
func For(target model.Target, d dialect.Dialect) Store {
	return Store{Schema: target.StateSchema(), Dialect: d}
}

// Table is one bookkeeping table.
type Table struct {
	dialect.TableDefinition
	// Key names the columns that identify a row.
	Key []string
	// Owner, if set, is the column that names the node with which a row is pruned.
	Owner string
}

// SQL returns the table's qualified name.
func (t Table) SQL() sqltext.SQL { return t.Table.SQL() }

func (s Store) table(name string, key []string, columns sqltype.Columns, lookups ...[]string) Table {
	return Table{
		TableDefinition: dialect.TableDefinition{
			Table: sqltext.Table{Catalog: s.Catalog, Schema: s.Schema, Name: name}, Columns: columns, Lookups: lookups,
		},
		Key: key,
	}
}

func (t Table) ownedBy(column string) Table {
	t.Owner = column
	return t
}

// Tables lists every bookkeeping table.
func (s Store) Tables() []Table {
	return slices.Concat(
		[]Table{s.Meta(), s.Runs(), s.Steps(), s.Nodes(), s.Relations(), s.Aliases(), s.Events(), s.Verdicts(), s.Buckets(),
			s.Grants(), s.Erased()},
		s.loadTables(), s.exceptionTables(), s.operationTables())
}

// Meta has one row, which holds the format version and the TargetFacts.
func (s Store) Meta() Table {
	return s.table("meta", nil, sqltype.Columns{
		{Name: "format_version", Type: sqltype.Integer},
		{Name: "protected", Type: sqltype.Boolean},
		{Name: "made_schema", Type: sqltype.Boolean},
		{Name: "found_state_schema", Type: sqltype.Boolean},
		// These two are those of an Erasure.
		{Name: "erasure_key", Type: sqltype.Text},
		{Name: "scrub_due", Type: sqltype.Boolean},
	})
}

// Runs has a row for each run or reconciliation. Its clock is the run's `now`.
func (s Store) Runs() Table {
	return s.table("runs", []string{"run_id"}, sqltype.Columns{
		{Name: "run_id", Type: sqltype.BigInt},
		{Name: "command", Type: sqltype.Text},
		{Name: "caller", Type: sqltype.Text},
		{Name: "status", Type: sqltype.Text},
		// The digest of the project that ran, from Definition.
		{Name: "definition", Type: sqltype.Text},
		{Name: "clock", Type: sqltype.Timestamp},
		{Name: "started_at", Type: sqltype.Timestamp},
		{Name: "finished_at", Type: sqltype.Timestamp},
		// The target from which the run read the nodes that it did not select.
		{Name: "deferred_to", Type: sqltype.Text},
		// The warnings that belong to none of its steps.
		{Name: "warning", Type: sqltype.Text},
	}, []string{"run_id"})
}

// Steps has a row for each node of each run, as plan.OutcomeVars describes it.
// measured is the figure that an anomaly check looks at, and anomaly is true
// when the check found one.
func (s Store) Steps() Table {
	return s.table("steps", []string{"run_id", "node"}, stepColumns, []string{"node", "run_id"}, []string{"run_id"})
}

var stepColumns = sqltype.Columns{
	{Name: "run_id", Type: sqltype.BigInt},
	{Name: "node", Type: sqltype.Text},
	{Name: "action", Type: sqltype.Text},
	{Name: "status", Type: sqltype.Text},
	{Name: "message", Type: sqltype.Text},
	{Name: "warning", Type: sqltype.Text},
	{Name: "added", Type: sqltype.BigInt},
	{Name: "changed", Type: sqltype.BigInt},
	{Name: "removed", Type: sqltype.BigInt},
	{Name: "measured", Type: sqltype.BigInt},
	{Name: "anomaly", Type: sqltype.Boolean},
	{Name: "clock", Type: sqltype.Timestamp},
	{Name: "started_at", Type: sqltype.Timestamp},
	{Name: "finished_at", Type: sqltype.Timestamp},
	{Name: "way", Type: sqltype.Text},
	{Name: "way_reason", Type: sqltype.Text},
}

// Nodes has a row for each node that has been built.
func (s Store) Nodes() Table {
	return s.table("nodes", []string{"node"}, NodeColumns, []string{"node"}).ownedBy("node")
}

// NodeColumns are the columns of the table nodes.
var NodeColumns = sqltype.Columns{
	{Name: "node", Type: sqltype.Text},
	{Name: "kind", Type: sqltype.Text},
	{Name: "sql_fingerprint", Type: sqltype.Text},
	{Name: "settings_fingerprint", Type: sqltype.Text},
	// The columns of its query, as EncodeColumns writes them.
	{Name: "query_columns", Type: sqltype.Text},
	{Name: "row_count", Type: sqltype.BigInt},
	{Name: "watermark", Type: sqltype.Timestamp},
	// Rows up to this time were kept from an earlier definition.
	{Name: "kept_until", Type: sqltype.Timestamp},
	// Whether its last change was staged so quickly that reading its query twice costs little.
	{Name: "is_quick", Type: sqltype.Boolean},
	// The run of the last first build or resync.
	{Name: "built_run_id", Type: sqltype.BigInt},
	// The node whose resync this one has yet to share.
	{Name: "resync_after", Type: sqltype.Text},
	{Name: "repair_due", Type: sqltype.Boolean},
	// The anomaly that paused the node, until it is resumed.
	{Name: "paused", Type: sqltype.Text},
	{Name: "accept_next", Type: sqltype.Boolean},
	{Name: "update_type", Type: sqltype.Text},
	// The numbers of the last commits that changed its rows, that did so with no log, and that built them anew.
	{Name: "last_change", Type: sqltype.BigInt},
	{Name: "logged_after", Type: sqltype.BigInt},
	{Name: "last_rebuild", Type: sqltype.BigInt},
	// It has seen the changes of all commits before this one.
	{Name: "last_read", Type: sqltype.BigInt},
	// The own tables that it follows, and all else on which the columns below rest.
	{Name: "basis", Type: sqltype.Text},
	// The earliest time of a row that waits for its time to come.
	{Name: "due_at", Type: sqltype.Timestamp},
	// The highest cursor, as a time or a number, and the figure of the rows within the lookback from it.
	{Name: "cursor_time", Type: sqltype.Timestamp},
	{Name: "cursor_number", Type: sqltype.BigInt},
	{Name: "cursor_figure", Type: sqltype.Text},
	// The highest key that it has read, where that is an integer. No stored row has a higher one.
	{Name: "highest_key", Type: sqltype.BigInt},
	{Name: "has_parked", Type: sqltype.Boolean},
	// Whether its stored rows were made from another target's.
	{Name: "was_deferred", Type: sqltype.Boolean},
	// The clock up to which a subject's periods count.
	{Name: "periods_until", Type: sqltype.Timestamp},
	// The comments that xform has set, as a JSON object by column.
	{Name: "comments", Type: sqltype.Text},
	// The time of its last revision. NULL says that the open revisions may not be its rows.
	{Name: "revised_at", Type: sqltype.Timestamp},
	// The names of the indexes that it asked for, apart by spaces.
	{Name: "indexes", Type: sqltype.Text},
}

// Role is what a node has in a relation.
type Role string

// The roles in table relations.
const (
	RoleTable Role = "table"
	RoleView  Role = "view"
	// RoleStream is a stream's table itself, which belongs to no node.
	RoleStream Role = "stream"
	// RoleRows is an activity's rows in a stream.
	RoleRows Role = "rows"
)

// Relations records what xform created and for which node, so that it never
// touches a table of the user's. A signature changes when the DDL must.
func (s Store) Relations() Table {
	return s.table("relations", []string{"schema_name", "name", "node"}, sqltype.Columns{
		{Name: "schema_name", Type: sqltype.Text},
		{Name: "name", Type: sqltype.Text},
		{Name: "node", Type: sqltype.Text},
		{Name: "role", Type: sqltype.Text},
		{Name: "signature", Type: sqltype.Text},
		// Whether the relation was given xform's mark, by which another of its name is told from it.
		{Name: "is_marked", Type: sqltype.Boolean},
		// The names of its query's columns as a JSON list. The relation may hold them in another order.
		{Name: "column_order", Type: sqltype.Text},
	})
}

// Aliases maps each aliased customer of a stream to the end of its chain.
func (s Store) Aliases() Table {
	return s.table("aliases", []string{"stream", "old_id"}, sqltype.Columns{
		{Name: "stream", Type: sqltype.Text},
		{Name: "old_id", Type: sqltype.Text},
		{Name: "new_id", Type: sqltype.Text},
	}, []string{"old_id"})
}

// Event is something that people are told of.
type Event string

// The events in the outbox.
const (
	EventFailure    Event = "failure"
	EventAnomaly    Event = "anomaly"
	EventStale      Event = "stale"
	EventPause      Event = "pause"
	EventExceptions Event = "exceptions"
)

// Events is the outbox of notifications. delivered_at is NULL until one is sent.
func (s Store) Events() Table {
	return s.table("events", []string{"run_id", "node", "event"}, sqltype.Columns{
		{Name: "run_id", Type: sqltype.BigInt},
		{Name: "node", Type: sqltype.Text},
		{Name: "event", Type: sqltype.Text},
		{Name: "message", Type: sqltype.Text},
		{Name: "created_at", Type: sqltype.Timestamp},
		{Name: "delivered_at", Type: sqltype.Timestamp},
	}, []string{"run_id"})
}
