package update

import (
	"fmt"

	"github.com/xform/xform/internal/planning/step"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// formerUpdate is the update type under which the node last ran, or "".
func formerUpdate(s *step.Step) model.Update {
	stored, built := s.Warehouse.Snapshot.Nodes[s.Node.Name]
	if update := stored.Value("update_type"); update.Valid || !built {
		return model.Update(update.Text)
	}
	// Format 1 has the update type only in its fingerprint and its history.
	if update := s.Node.BeforeAuto(stored.Fingerprint); update != "" {
		return update
	}
	types := []string{
		string(model.Incremental), string(model.InsertMissing), string(model.SyncOnce), string(model.FullResync),
	}
	rows, err := s.Warehouse.Query(
		sqltext.Expr("select action from {1} where node = {2} and action in ({3}) order by run_id desc limit 1",
			s.State.Steps(), sqltext.Text(s.Node.Name), sqltext.Texts(types)))
	switch {
	case err == nil && len(rows) > 0:
		return model.Update(rows[0][0].Text)
	case s.Node.Kind == model.KindDataset || s.Node.Kind == model.KindCustomer:
		return model.FullResync
	}
	// The stricter guess loses nothing.
	return model.Incremental
}

// protectKeptRows fails a node that becomes auto, and would lose rows that its source no longer has.
func (a *auto) protectKeptRows() plan.Statement {
	former := formerUpdate(a.Step)
	if !former.KeepsOwnRows() || a.Mode.Reconciles() {
		return nil
	}
	lost := a.Var("lost_keys", sqltype.KindBigInt)
	var count plan.Statement = plan.Let{Var: lost, Value: plan.Copy(a.Removed)}
	if !a.StoredKeys.IsZero() {
		count = plan.If{Condition: a.Empty, Else: plan.Block{count}, Then: plan.Block{plan.Set{
			Vars: []sqltext.Var{lost}, Query: sqltext.New(`
				select count(*) from ({stored}) as _xf_old
				where not exists (select 1 from ({fresh}) as fresh where {same_key})`,
				sqltext.Holes{"stored": a.StoredKeys, "fresh": a.finished(), "same_key": a.sameKey(validRows, a.key)}),
		}}}
	}
	name := a.Node.Name
	guarded := plan.All{
		a.Decision.BecomesAuto(), plan.Not{Condition: plan.Any{plan.Is(a.Decision.First), a.Decision.Discards()}},
	}
	return plan.When(guarded, count, plan.When(plan.Is(lost), plan.Check{
		Position: a.Node.Position,
		Message: fmt.Sprintf("%s was %s and is now auto, which would remove rows that its query no longer gives:", name,
			former),
		Query: sqltext.Expr(
			"select cast({1} as varchar) || case {1} when 1 then ' stored key' else ' stored keys' end || {2}", lost,
			sqltext.Text(
				" would go. To keep them, write update: incremental; to let them go, run xform run --full-refresh -s "+name)),
	}))
}
