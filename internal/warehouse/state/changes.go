package state

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// CommitsPerRun spaces the numbers of commits: a commit's is its run's id times this, plus its place in the plan.
const CommitsPerRun = 1_000_000

// The tables of these prefixes hold copies of a relation's rows, and may be dropped at any time
// at the price of one whole comparison. Their names end in a digest of their columns.
const (
	// LogPrefix starts the name of a relation's log: the rows that its recent commits removed and added.
	LogPrefix = "changes_"
	// PersonsPrefix starts the name of the copy of those rows of a dataset that do not show their person.
	PersonsPrefix = "persons_"
)

// Copy names the table of one of those prefixes for a relation with some columns, in any order.
func (s Store) Copy(prefix, relation string, columns sqltype.Columns) sqltext.Table {
	const readable = 36
	sorted := slices.SortedFunc(slices.Values(columns), func(a, b sqltype.Column) int { return cmp.Compare(a.Name, b.Name) })
	digest := sha256.Sum256([]byte(relation + EncodeColumns(sorted)))
	return sqltext.Table{
		Schema: s.Schema, Name: fmt.Sprintf("%s%s_%x", prefix, relation[:min(len(relation), readable)], digest[:6]),
	}
}

var copyName = lazy.Regexp(`^(` + LogPrefix + `|` + PersonsPrefix + `)\w+_[0-9a-f]{12}$`)

// IsCopy reports whether Copy could have named a table.
func (s Store) IsCopy(table sqltext.Table) bool {
	return table.Schema == s.Schema && copyName().MatchString(table.Name)
}

// MarkRebuilt returns the write that tells the readers of some nodes that any of their rows
// may have changed, for whatever changes rows outside those nodes' own steps.
func (s Store) MarkRebuilt(nodes []string, commit sqltext.Fragment) plan.Statement {
	return plan.Exec{SQL: sqltext.Expr(
		"update {1} set last_change = {2}, logged_after = {2}, last_rebuild = {2} where node in ({3})",
		s.Nodes(), commit, sqltext.Texts(nodes))}
}

// Buckets has the figure, a count and a hash, of each bucket of the rows that a node's query last gave.
func (s Store) Buckets() Table {
	return s.table("buckets", []string{"node", "bucket"}, sqltype.Columns{
		{Name: "node", Type: sqltype.Text},
		{Name: "bucket", Type: sqltype.Text},
		{Name: "figure", Type: sqltype.Text},
	}, []string{"node"}).ownedBy("node")
}
