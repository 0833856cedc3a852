package update

import (
	"strconv"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/planning/step"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// auto keeps a node equal to a first build. Every way ends alike: with some of the
// query's rows staged, the stored rows of the same range in old, and the two compared.
type auto struct {
	*staging
	news step.News
	// hindrance is why the node cannot go by its inputs' changes alone, or "".
	hindrance string
	// cursor is nil without one, and buckets where the node keeps no figures.
	cursor  *cursor
	buckets *buckets
	splits  splits

	old      sqltext.Table
	shortcut step.Shortcut
	// readsAll is true when every row is staged and compared, and isRead once any are.
	readsAll, isRead sqltext.Var
	// dueAt is the earliest time of a row that waits, and hasDue says that it has come.
	dueAt, hasDue sqltext.Var
	// hasParked is true while the node has invalid rows, whose fate can hang on any other row.
	hasParked sqltext.Var
}

func newAuto(u *staging) (*auto, error) {
	origins := u.Origins(u.Node)
	a := &auto{
		staging: u, hindrance: Hindrance(u.Step), old: u.WorkTable("old"), shortcut: u.Shortcut(),
		readsAll: u.readsAllRows(), isRead: u.Flag("is_read"), hasDue: u.Flag("has_due_rows"),
		dueAt: u.Memory.Keep("due_at"), hasParked: u.Memory.Keep("has_parked"),
	}
	var err error
	switch {
	case u.Settings.Cursor != nil:
		if a.cursor, err = newCursor(a); err != nil {
			return nil, err
		}
	case a.hindrance != "":
		a.buckets = newBuckets(a)
	case a.hasWaitingRows():
		u.live = sqltext.Expr("(select * from {1} where {2}) as due", u.stage, a.isLoadable(sqltext.Ident(u.Time)))
	}
	if a.cursor != nil || a.buckets != nil {
		a.newKeys = findNewKeys(u)
	}
	a.news = u.Follow(origins, string(model.Auto), strconv.FormatBool(a.hindrance == ""))
	if a.hindrance == "" {
		a.splits = newSplits(a)
	}
	return a, nil
}

// hasWaitingRows reports whether the staging holds rows whose time has not come, to learn when the first is due.
func (a *auto) hasWaitingRows() bool {
	return a.Time != "" && !a.Settings.AllowFutureData && a.buckets == nil
}

// isLoadable holds for a time that a first build would load, or refuse. It is empty if all are.
func (a *auto) isLoadable(at sqltext.SQL) sqltext.SQL {
	if a.Time == "" || a.Settings.AllowFutureData && a.Settings.Resync.OnlyAfter == nil {
		return sqltext.SQL{}
	}
	return sqltext.Expr("({1} is null or {2})", at, sqltext.And(a.isDue(at), a.isAfterFloor(at)))
}

// wanted filters the query to the rows that are staged when all are.
func (a *auto) wanted(condition sqltext.SQL) sqltext.SQL {
	var loadable sqltext.SQL
	switch {
	case a.cursor != nil:
		return condition
	case !a.hasWaitingRows():
		loadable = a.isLoadable(a.ReadTime)
	}
	return a.present(sqltext.Join(" and ", []sqltext.SQL{loadable, condition}))
}

// stored selects the stored rows, called old, that meet a condition, which may be empty.
func (a *auto) stored(condition sqltext.SQL) sqltext.SQL {
	var floor sqltext.SQL
	if a.Time != "" {
		floor = a.isAfterFloor(old(a.Time))
	}
	all := a.Stored
	if !a.Located.IsZero() {
		all = a.Located
	}
	if condition = sqltext.Join(" and ", []sqltext.SQL{floor, condition}); condition.IsZero() {
		return all
	}
	return sqltext.Expr("select * from (\n  {1}\n) as _xf_old\nwhere {2}", all, condition)
}

// oldRows selects the fetched rows without their ids.
func (a *auto) oldRows() sqltext.SQL {
	if a.Located.IsZero() {
		return sqltext.Expr("select * from {1}", a.old)
	}
	return sqltext.Expr("select {1} from {2}", sqltext.Idents(a.columns.Names()), a.old)
}

// among selects, with their ids, stored rows that include all the fetched ones. It is empty if no ids are kept.
func (a *auto) among() sqltext.SQL {
	if a.Located.IsZero() {
		return sqltext.SQL{}
	}
	parts := []sqltext.SQL{sqltext.Expr("select * from {1}", a.old)}
	for _, split := range a.splits.all {
		if !split.Copies.IsZero() {
			parts = append(parts, a.stored(sqltext.Expr("{1} and {2}", isFalse(a.readsAll.SQL()), split.IsCopied)))
		}
	}
	return sqltext.Join("\nunion all\n", parts)
}

func (a *auto) goes(way plan.Way) plan.Condition { return plan.Equals{Var: a.Way, Text: string(way)} }

func (a *auto) plan() {
	choice := a.chooseWay()
	a.Explain(choice, plan.Unless(plan.Is(a.Message), plan.Let{Var: a.Message, Value: plan.Copy(a.WayReason)}))
	partial := plan.Block{a.splits.read()}
	if a.cursor != nil {
		partial = append(partial, plan.When(a.goes(plan.WayCursor), a.cursor.read()))
	}
	if a.buckets != nil {
		partial = append(partial, a.buckets.read())
	}
	a.Stage(
		plan.Routine("choose the way: unchanged, by_key, cursor or whole", choice),
		plan.Unless(plan.Any{plan.Is(a.readsAll), a.goes(plan.WayUnchanged)},
			plan.Quiet(plan.LetBool(a.shortcut.Taken, true)),
			plan.Routine("read the rows that the way names, and fetch the stored ones of that range", partial)),
		plan.When(plan.Is(a.readsAll), a.readAll()),
		plan.When(plan.Is(a.isRead), a.judge()),
		plan.Quiet(plan.LetBool(a.shortcut.Taken, false)))
}

func (a *auto) readAll() plan.Block {
	forget := plan.Block{
		plan.LetBool(a.shortcut.Taken, false), plan.LetBool(a.isRead, true), plan.LetBool(a.Memory.Dirty, true),
		plan.Let{Var: a.formerDueAt(), Value: plan.Copy(a.dueAt)},
		plan.LetNull(a.dueAt), plan.LetNull(a.Memory.Watermark), plan.LetNull(a.Memory.KeptUntil),
	}
	if a.cursor != nil {
		forget = append(forget, plan.LetBool(a.allKeysAreNew(), false))
	}
	return plan.Block{
		plan.Quiet(forget),
		a.Fill(a.stage, "Read all the query's rows.", a.read(a.wanted(sqltext.SQL{}))),
		plan.Routine("unless the table is new, fetch all its rows into "+a.old.Name,
			plan.Unless(a.Empty, a.Fill(a.old, "Fetch all the stored rows.", a.stored(sqltext.SQL{})))),
	}
}

// judge validates the staged rows, and finds how they differ from the old ones.
func (a *auto) judge() plan.Block {
	var block plan.Block
	if a.cursor != nil {
		block = append(block, a.cursor.pickWinners())
	}
	var clearOfHiding plan.Statement
	if a.buckets != nil {
		block, clearOfHiding = append(block, a.buckets.keepFigures()), a.newKeys.clearOfHiding(a.stage)
	}
	return append(block, a.validate(),
		plan.Routine("note when the first row that waits is due", a.noteWaitingRows()), plan.Quiet(a.noteParkedRows()),
		plan.If{Condition: a.Empty, Then: append(a.countAllAsNew(), clearOfHiding), Else: plan.Block{
			a.findDelta(), clearOfHiding,
			plan.Routine("if a new key is stored outside the range that was read, start again with all rows", a.checkNewKeys()),
			plan.Quiet(plan.When(plan.Is(a.readsAll), plan.Set{
				Vars: []sqltext.Var{a.Memory.Rows}, Query: sqltext.Expr("select count(*) from (\n  {1}\n) as old", a.Stored),
			})),
		}},
		plan.Quiet(a.protectKeptRows(), a.warnOfMissedRows()), a.park())
}

func (a *auto) findDelta() plan.Statement {
	compared := comparison{
		dialect: a.Dialect, columns: a.columns, key: a.key, sameKey: a.sameKey(validRows, a.key),
		fresh: a.finished(), old: a.oldRows(),
	}
	find := plan.Block{a.Fill(a.delta, "Find how they differ from the stored rows.", compared.delta()), a.count()}
	if a.cursor != nil && a.newKeys != nil {
		find = plan.Block{plan.If{Condition: plan.Is(a.allKeysAreNew()), Else: find, Then: plan.Block{
			a.Fill(a.delta, "All of them are new.", compared.allAdded()),
			plan.Let{Var: a.Added, Value: plan.Copy(a.stagedRows())},
		}}}
	}
	return plan.Routine("find and count how they differ from the old rows: "+a.delta.Name, find)
}

func (a *auto) noteWaitingRows() plan.Statement {
	if !a.hasWaitingRows() {
		return nil
	}
	at := sqltext.Ident(a.Time)
	return plan.Set{Vars: []sqltext.Var{a.dueAt}, Query: sqltext.Expr("select {1} from {2} where {3} > {4}",
		a.Dialect.Least(a.dueAt, dialect.Cast(a.Dialect, sqltext.Expr("min({1})", at), sqltype.Timestamp)), a.stage, at,
		plan.Now)}
}

var errPartial = &diag.Diagnostic{Message: "some of the rows cannot be judged without the others"}

// noteParkedRows gives up a partial staging that has invalid rows. A cursor judges each key alone, and need not.
func (a *auto) noteParkedRows() plan.Block {
	if !a.parks() || a.cursor != nil {
		return nil
	}
	return plan.Block{
		plan.Set{
			Vars: []sqltext.Var{a.hasParked}, Query: sqltext.Expr("select count(*) > {1} from {2}", a.stagedRows(), a.live),
		},
		plan.When(plan.All{plan.Is(a.hasParked), plan.Is(a.shortcut.Taken)}, plan.Raise{Cause: errPartial}),
	}
}

func (a *auto) checkNewKeys() plan.Statement {
	if len(a.key) == 0 || a.cursor != nil {
		return nil
	}
	return plan.When(plan.All{plan.Is(a.shortcut.Taken), plan.Is(a.mayHideKeys()), plan.Is(a.Added)}, plan.Check{
		Message: errPartial.Message,
		Query:   sqltext.Expr("select '' from (\n  {1}\n) as _xf_old\nwhere {2}\nlimit 1", a.stored(sqltext.SQL{}), a.hasAddedKey()),
	})
}

func (a *auto) warnOfMissedRows() plan.Statement {
	if a.cursor == nil || !a.Mode.Reconciles() {
		return nil
	}
	return plan.When(a.FoundChanges(), a.cursor.warnOfMissedRows())
}
