package ledger

import (
	"context"

	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/warehouse/engine"
)

// FormerSources counts the records of the nodes that have loads, although table nodes has them as another kind.
func (b Book) FormerSources(ctx context.Context, nodes sqltext.Table) (map[string]int64, error) {
	rows, err := engine.Figures(ctx, b.Session, sqltext.New(`
		select source, cast(coalesce(sum(case when not purged then row_count end), 0) as bigint)
		from {landed}
		where source in (select node from {nodes} where kind <> {kind})
		group by source`,
		sqltext.Holes{"landed": b.Landed(), "nodes": nodes, "kind": sqltext.Text(string(model.KindSource))}))
	records := map[string]int64{}
	for _, row := range rows {
		records[row[0].Text] = row[1].Int()
	}
	return records, err
}

// Forget erases all that the ledger holds of a source.
func (b Book) Forget(ctx context.Context, source string) error {
	relations, err := b.Session.Relations(ctx, b.StateSchema)
	if err != nil {
		return err
	}
	statements := []string{sqltext.Expr("drop view if exists {1}", b.Records(source)).String()}
	for _, table := range b.TypedTables(source, relations) {
		statements = append(statements, sqltext.Expr("drop table if exists {1}", table).String())
	}
	for _, table := range []sqltext.Table{b.Markers(), b.Copies(), b.Accepted(), b.Landed()} {
		statements = append(statements,
			sqltext.Expr("delete from {1} where source = {2}", table, sqltext.Text(source)).String())
	}
	return b.Session.Write(ctx, statements)
}
