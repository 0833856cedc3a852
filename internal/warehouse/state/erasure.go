package state

import (
	"context"

	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/engine"
)

// Erased is the list of erased people. It has a keyed hash of each of their ids.
func (s Store) Erased() Table {
	return s.table("erased", []string{"population", "person", "hash", "scope"}, sqltype.Columns{
		// The subject or the stream.
		{Name: "population", Type: sqltype.Text},
		// Equal for all the ids of one person.
		{Name: "person", Type: sqltype.Text},
		{Name: "hash", Type: sqltype.Text},
		// The member's, or the node of an enriched activity, or else empty.
		{Name: "scope", Type: sqltype.Text},
		// True until all that was stored of the person is gone.
		{Name: "pending", Type: sqltype.Boolean},
	})
}

// Erasure is what a run must know of erased people. It is zero where nobody has been.
type Erasure struct {
	// Key is that of the hashes. It stays when the list is emptied.
	Key string
	// Populations has those that are on the list, and says whether an erasure of theirs is pending.
	Populations map[string]bool
	// ScrubDue says that the engine's own files may hold purged or erased values.
	ScrubDue bool
}

// ReadErasure reads it from bookkeeping that exists.
func (s Store) ReadErasure(ctx context.Context, session engine.Querier) (Erasure, error) {
	rows, err := engine.Figures(ctx, session, sqltext.New(`
		select erasure_key, scrub_due, population, pending
		from {meta} as meta
		left join (select population, bool_or(pending) as pending from {erased} as erased group by population) as listed
			on true`, sqltext.Holes{"meta": s.From(s.Meta()), "erased": s.From(s.Erased())}))
	erasure := Erasure{Populations: map[string]bool{}}
	for _, row := range rows {
		erasure.Key, erasure.ScrubDue = row[0].Text, row[1].Bool()
		if row[2].Valid {
			erasure.Populations[row[2].Text] = row[3].Bool()
		}
	}
	return erasure, err
}

// SetScrubDue returns the write of Erasure.ScrubDue.
func (s Store) SetScrubDue(isDue bool) sqltext.SQL {
	return sqltext.Expr("update {1} set scrub_due = {2}", s.Meta(), sqltext.Bool(isDue))
}
