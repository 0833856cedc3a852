package update

import (
	"time"

	"github.com/xform/xform/internal/planning/step"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/sqltext"
)

// fresh selects the rows of a first build. Those that the resync settings keep from an earlier
// definition cannot be worked out again, and are taken as they are stored.
func (u *staging) fresh() step.Fresh {
	var loadable sqltext.SQL
	if u.Time != "" {
		loadable = sqltext.Expr("{1} is null or {2}", u.ReadTime, sqltext.And(u.isDue(u.ReadTime), u.isAfterFloor(u.ReadTime)))
	}
	result := step.Fresh{Columns: u.columns, Rows: u.read(u.present(loadable))}
	if u.Settings.Cursor != nil {
		result.Rows = u.latestVersions()
	}
	result.Rows = u.withoutErased(result.Rows)
	switch {
	case u.parks():
		result.Prepare, result.Rows = u.Fill(u.stage, "Read the query's rows.", result.Rows), u.finished()
	case !u.isStagedAsStored:
		result.Rows = u.finish(sqltext.Expr("(\n  {1}\n) as staged", result.Rows))
	}
	if kept := u.keptUntil(); u.Time != "" && !kept.IsZero() {
		result.Rows = sqltext.New(`
			select {columns} from (
				{fresh}
			) as fresh
			where {time} is null or {time} > {kept}
			union all
			select {columns} from (
				{old}
			) as _xf_old
			where {time} <= {kept}`, sqltext.Holes{
			"columns": sqltext.Idents(u.columns.Names()), "fresh": result.Rows, "old": u.Stored,
			"time": sqltext.Ident(u.Time), "kept": sqltext.Time(kept),
		})
	}
	return result
}

// latestVersions reads the query as a change log: each key's row of the highest cursor, unless it is deleted or waits.
func (u *staging) latestVersions() sqltext.SQL {
	staged := columnsOf(u.Staged)
	cursor, _ := staged.Find(u.Settings.Cursor.Column)
	kept := []sqltext.SQL{sqltext.Const("_xf_rank = 1 and _xf_copy = 1")}
	if deleted, found := staged.Find(u.Settings.Deleted); found {
		kept = append(kept, isFalse(sqltext.Ident(deleted.Name)))
	}
	if at := sqltext.Ident(u.Time); u.Time != "" {
		kept = append(kept, sqltext.Expr("({1} is null or {2})", at, sqltext.And(u.isDue(at), u.isAfterFloor(at))))
	}
	return sqltext.New(`
		select {columns}
		from (
			select *, rank() over (partition by {key} order by {cursor} desc nulls last) as _xf_rank,
				row_number() over (partition by {exact}) as _xf_copy
			from (
				{rows}
			) as versions
		) as ranked
		where {kept}`, sqltext.Holes{
		"columns": sqltext.Idents(staged.Names()), "key": u.comparable(u.stagedKey()), "cursor": sqltext.Ident(cursor.Name),
		"exact": dialect.Exactly(u.Dialect, staged), "rows": u.read(sqltext.SQL{}), "kept": sqltext.And(kept...),
	})
}

// keptUntil is the time up to which stored rows are kept from an earlier definition, or zero.
func (u *staging) keptUntil() time.Time {
	if _, exists := u.Catalog.Entry(u.Result(u.Node.Table()), u.Node.Name); !exists {
		return time.Time{}
	}
	stored := u.Warehouse.Snapshot.Nodes[u.Node.Name]
	kept := stored.Value("kept_until").Time()
	if floor := u.Settings.Resync.OnlyAfter; floor != nil && floor.After(kept) {
		return *floor
	}
	return kept
}
