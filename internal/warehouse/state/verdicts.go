package state

import (
	"context"

	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/engine"
)

// VerdictKind is what was judged.
type VerdictKind string

// The kinds in table verdicts.
const (
	OfCheck     VerdictKind = "check"
	OfFreshness VerdictKind = "freshness"
	OfTest      VerdictKind = "test"
)

// VerdictStatus is how a check, a test or a node's freshness came out.
type VerdictStatus string

// The statuses in table verdicts. A node whose freshness has failed is stale.
const (
	Passed VerdictStatus = "passed"
	Warned VerdictStatus = "warned"
	Failed VerdictStatus = "failed"
)

// Verdicts has the last result of each check and test, and of each node's freshness. One that passes as before is
// not written again, so its run_id and clock say since when it has passed.
func (s Store) Verdicts() Table {
	return s.table("verdicts", []string{"node", "kind", "name"}, sqltype.Columns{
		// For a test, the test's own name.
		{Name: "node", Type: sqltype.Text},
		{Name: "kind", Type: sqltype.Text},
		// A check's name, and otherwise the kind again.
		{Name: "name", Type: sqltype.Text},
		{Name: "status", Type: sqltype.Text},
		{Name: "message", Type: sqltype.Text},
		// What the check was when all the stored rows were last known to meet it.
		{Name: "signature", Type: sqltype.Text},
		{Name: "run_id", Type: sqltype.BigInt},
		{Name: "clock", Type: sqltype.Timestamp},
	}).ownedBy("node")
}

// Verdict is a row of table verdicts.
type Verdict struct {
	Kind               VerdictKind
	Name               string
	Status             VerdictStatus
	Message, Signature string
	// RunID and Since are those of the run that last wrote it.
	RunID, Since sqltype.Value
}

// ReadVerdicts returns the verdicts by node or test. The bookkeeping must exist.
func (s Store) ReadVerdicts(ctx context.Context, session engine.Querier) (map[string][]Verdict, error) {
	rows, err := engine.Figures(ctx, session, sqltext.Expr(
		"select node, kind, name, status, message, signature, run_id, clock from {1} as v order by node, kind, name",
		s.From(s.Verdicts())))
	verdicts := map[string][]Verdict{}
	for _, row := range rows {
		verdicts[row[0].Text] = append(verdicts[row[0].Text], Verdict{
			Kind: VerdictKind(row[1].Text), Name: row[2].Text, Status: VerdictStatus(row[3].Text),
			Message: row[4].Text, Signature: row[5].Text, RunID: row[6], Since: row[7],
		})
	}
	return verdicts, err
}
