package update

import (
	"time"

	"github.com/xform/xform/internal/planning/step"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// window is all in which the update types, a resync and a reconciliation differ.
type window struct {
	// readFrom is the earliest time read. NULL reads everything.
	readFrom sqltext.Var
	// replaces says whether a stored row that differs is replaced.
	replaces sqltext.Var
	// removes says whether stored rows that the query has lost go, from removeFrom on if that is set.
	removes, removeFrom sqltext.Var
	// exact makes a stored row go also when its time has moved past now, as in a fresh build.
	exact sqltext.Var
}

func newWindow(s *step.Step) window {
	return window{
		readFrom: s.Var("read_from", sqltype.KindTimestamp), removeFrom: s.Var("remove_from", sqltype.KindTimestamp),
		replaces: s.Var("replaces", sqltype.KindBoolean), removes: s.Var("removes", sqltype.KindBoolean),
		exact: s.Var("exact", sqltype.KindBoolean),
	}
}

const microsecondsPerDay = int64(24 * time.Hour / time.Microsecond)

func (u *staging) chooseWindow() plan.Block {
	everything := plan.Block{plan.LetBool(u.replaces, true), plan.LetBool(u.removes, true), plan.LetBool(u.exact, true)}
	usual := everything
	switch {
	case u.Settings.Update == model.InsertMissing:
		usual = plan.Block{plan.LetBool(u.replaces, false), plan.LetBool(u.removes, false), plan.LetBool(u.exact, false)}
	case u.Settings.Update == model.Incremental && u.Mode.Reconciles():
		usual = plan.Block{everything, u.reconcileWindow()}
	case u.Settings.Update == model.Incremental:
		usual = plan.Block{plan.If{Condition: plan.Is(u.Decision.Repair), Then: everything, Else: u.incrementalWindow()}}
	}
	block := plan.Block{plan.If{Condition: u.Decision.Rebuilds(), Then: everything, Else: usual}}
	if u.Mode.Reconciles() && u.Settings.Update != model.Incremental {
		block = append(block, plan.LetBool(u.Unapplied, false))
	}
	if u.Settings.Resync.KeepOldData {
		block = append(block, plan.When(plan.Is(u.Decision.Keep),
			plan.LetBool(u.removes, false), plan.LetBool(u.replaces, u.Settings.Update != model.InsertMissing)))
	}
	if u.Time != "" {
		block = append(block,
			plan.When(plan.Is(u.Memory.KeptUntil), plan.Compute(u.readFrom, u.Dialect.Greatest(u.readFrom, u.Memory.KeptUntil))))
	}
	return block
}

// replacesAll holds in a resync that keeps no old data.
func (u *staging) replacesAll() plan.Condition {
	return plan.All{plan.Is(u.Decision.Resync), plan.Not{Condition: plan.Is(u.Decision.Keep)}}
}

func (u *staging) incrementalWindow() plan.Block {
	d, days := u.Dialect, u.Settings.DeleteRecentDays
	block := plan.Block{
		plan.LetBool(u.replaces, true), plan.LetBool(u.exact, false),
		plan.LetBool(u.removes, days > 0 || u.Settings.AllowFutureData),
		plan.Let{Var: u.readFrom, Value: plan.Copy(u.Memory.Watermark)},
	}
	afterWatermark := d.AddMicroseconds(u.Memory.Watermark, sqltext.Int(1))
	if days == 0 {
		return append(block,
			plan.When(plan.All{plan.Is(u.removes), plan.Is(u.Memory.Watermark)}, plan.Compute(u.removeFrom, afterWatermark)))
	}
	recent := u.daysAgo(sqltext.Int(days))
	removeFrom := recent
	if u.Settings.AllowFutureData {
		removeFrom = sqltext.Expr("case when {1} is not null then {2} end", u.Memory.Watermark, d.Least(recent, afterWatermark))
	}
	return append(block, plan.Set{
		Why: "Read again, and follow deletions in, the recent days.", Vars: []sqltext.Var{u.readFrom, u.removeFrom},
		Query: sqltext.Expr("select case when {1} is not null then {2} end,\n  {3}", u.Memory.Watermark,
			d.Least(u.Memory.Watermark, recent), removeFrom),
	})
}

func (u *staging) reconcileWindow() plan.Block {
	var repairs plan.Condition = plan.Is(plan.Repair)
	if u.Settings.Reconcile.Repair {
		repairs = plan.All{}
	}
	days := sqltext.Expr("coalesce({1}, {2})", plan.ReconcileDays, sqltext.Int(u.Settings.Reconcile.Days))
	return plan.Block{
		plan.If{Condition: repairs, Then: plan.Block{plan.LetBool(u.Unapplied, false)},
			Else: plan.Block{plan.LetBool(u.Unapplied, true)}},
		plan.If{
			Condition: plan.Any{plan.Is(plan.ReconcileAll), plan.Is(plan.ReconcileFrom), plan.Is(plan.ReconcileTo)},
			Then:      plan.Block{plan.Let{Var: u.readFrom, Value: plan.Copy(plan.ReconcileFrom)}},
			Else:      plan.Block{plan.Compute(u.readFrom, u.daysAgo(days))},
		},
		plan.Let{Var: u.removeFrom, Value: plan.Copy(u.readFrom)},
	}
}

// isBeforeEnd is empty unless the window can have an end, as that of a reconciliation can.
func (u *staging) isBeforeEnd(at sqltext.SQL) sqltext.SQL {
	return sqltext.When(u.Mode.Reconciles() && u.Settings.Update == model.Incremental,
		sqltext.Expr("({1} is null or {2} < {1})", plan.ReconcileTo, at))
}

func (u *staging) daysAgo(days sqltext.SQL) sqltext.SQL {
	return u.Dialect.AddMicroseconds(plan.Now, sqltext.Expr("{1} * {2}", days, sqltext.Int(-microsecondsPerDay)))
}

// inWindow filters the query. A row with no time is always read, so that it can be refused.
// Variables arrive as literals, so the engine folds the unused tests away.
func (u *staging) inWindow() sqltext.SQL {
	if u.Time == "" {
		return sqltext.SQL{}
	}
	return sqltext.Expr("{1} is null\n  or {2}", u.ReadTime, sqltext.And(
		sqltext.Expr("({1} is null or {2} >= {1})", u.readFrom, u.ReadTime), u.isDue(u.ReadTime), u.isAfterFloor(u.ReadTime),
		u.isBeforeEnd(u.ReadTime)))
}

// isDue is empty if future rows load too.
func (u *staging) isDue(at sqltext.SQL) sqltext.SQL {
	return sqltext.When(!u.Settings.AllowFutureData, sqltext.Expr("{1} <= {2}", at, plan.Now))
}

// isAfterFloor is empty without resync.only_after.
func (u *staging) isAfterFloor(at sqltext.SQL) sqltext.SQL {
	if floor := u.Settings.Resync.OnlyAfter; floor != nil {
		return sqltext.Expr("{1} > {2}", at, sqltext.Time(*floor))
	}
	return sqltext.SQL{}
}

// mayGo filters the stored rows, called old, that are removed if the query has lost them.
func (u *staging) mayGo() sqltext.SQL {
	if u.Time == "" {
		return u.removes.SQL()
	}
	at := sqltext.Column("_xf_old", u.Time)
	return sqltext.And(u.removes.SQL(),
		sqltext.Expr("({1} is null or {2} >= {1})", u.removeFrom, at),
		sqltext.Expr("({1} is null or {2} > {1})", u.Memory.KeptUntil, at),
		u.isAfterFloor(at), u.isBeforeEnd(at))
}

func (u *staging) explainWindow() plan.Statement {
	explain := func(text string) plan.Statement { return plan.LetText(u.Message, text) }
	var usual plan.Block
	switch u.Settings.Update {
	case model.Incremental:
		usual = plan.Block{u.chooseWindow(), explain("window: every row, as none has been loaded yet"),
			plan.When(plan.Is(u.readFrom),
				plan.Compute(u.Message,
					sqltext.Expr("'window: rows from ' || {1}", u.Dialect.Convert(u.readFrom, sqltype.Timestamp, sqltype.Text))))}
	case model.InsertMissing:
		usual = plan.Block{explain("adds the keys that are not stored")}
	case model.SyncOnce:
		usual = plan.Block{explain("already loaded: nothing to do")}
	case model.FullResync:
		usual = plan.Block{explain("makes the stored rows equal the query's")}
	}
	return plan.Unless(plan.Any{u.Decision.Rebuilds(), plan.Is(u.Message)}, usual)
}
