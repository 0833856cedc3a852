package update

import (
	"cmp"
	"fmt"
	"time"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

const defaultLookback = time.Hour

// cursor reads a query as a change log: the rows from the highest cursor seen, less the lookback.
type cursor struct {
	*auto
	// given is the query's column, which is staged under the same name. Deleted is staged too, unless it is "".
	given   sqltype.Column
	deleted string
	// mark is the highest cursor, and figure that of the rows which the next run will read if nothing changes.
	mark, figure sqltext.Var
	// lookback is in microseconds, or in steps of an integer.
	lookback int64
}

func newCursor(a *auto) (*cursor, error) {
	settings := a.Settings.Cursor
	c := &cursor{auto: a, figure: a.Memory.Keep("cursor_figure")}
	c.given, _ = a.Described.Find(settings.Column)
	mistake := func(message, hint string) error {
		return &diag.Diagnostic{Position: settings.Position, Message: message, Hint: hint}
	}
	t, isGiven := c.given.Type, settings.Lookback != nil || settings.Steps != nil
	isNumber := t.IsInteger() || t.Kind == sqltype.KindDecimal && t.Precision > 0 && t.Scale == 0 ||
		t.Kind == sqltype.KindUnknown && settings.Steps != nil
	switch {
	case isNumber && isGiven && settings.Steps == nil:
		return nil, mistake("the cursor "+c.given.Name+" is an integer, and its lookback a duration",
			"give a number, such as lookback: 1000")
	case isNumber:
		c.mark, c.lookback = a.Memory.Keep("cursor_number"), *cmp.Or(settings.Steps, new(int64))
	case !t.IsTime() && t.Kind != sqltype.KindUnknown:
		return nil,
			mistake(fmt.Sprintf("the cursor %s is of type %s", c.given.Name, t), "give a timestamp, a date or an integer")
	case isGiven && settings.Lookback == nil:
		return nil, mistake("the cursor "+c.given.Name+" is a time, and its lookback a number",
			"give a duration, such as lookback: 6h")
	default:
		c.mark, c.lookback = a.Memory.Keep("cursor_time"), cmp.Or(settings.Lookback, new(defaultLookback)).Microseconds()
	}

	present := []sqltext.SQL{sqltext.When(a.Time != "" && a.Settings.Resync.OnlyAfter != nil,
		sqltext.Expr("({1} is null or {2})", sqltext.Ident(a.Time), a.isAfterFloor(sqltext.Ident(a.Time))))}
	if column, found := columnsOf(a.Staged).Find(a.Settings.Deleted); found {
		c.deleted, present = column.Name, append(present, isFalse(sqltext.Ident(column.Name)))
	}
	present = append(present, c.isUnsettled(c.formerMark()))
	if condition := sqltext.Join(" and ", present); !condition.IsZero() {
		a.live = sqltext.Expr("(select * from {1} where {2}) as present", a.stage, condition)
	}
	if a.hasWaitingRows() {
		a.ready = a.isDue(sqltext.Ident(a.Time))
	}
	a.mayRepeatKeys = c.repeatsKeys().SQL()
	return c, nil
}

func (c *cursor) repeatsKeys() sqltext.Var { return c.Flag("repeats_keys") }

// lookbackIsSettled is true when the rows read up to the mark are just those that the last run read and stored.
func (c *cursor) lookbackIsSettled() sqltext.Var { return c.Flag("lookback_is_settled") }

// isUnsettled holds for the staged rows that must be compared. It is empty if all must, as a parked row is judged anew.
func (c *cursor) isUnsettled(mark sqltext.Var) sqltext.SQL {
	return sqltext.When(!c.parks(), sqltext.Expr("not coalesce({1} and {2} <= {3}, false)", c.lookbackIsSettled(), c.staged(), mark))
}

func (c *cursor) staged() sqltext.SQL {
	column, _ := columnsOf(c.Staged).Find(c.given.Name)
	return sqltext.Ident(column.Name)
}

// hasMoved holds for a cursor at or above the mark less the lookback. It is NULL for a NULL cursor.
func (c *cursor) hasMoved(value sqltext.SQL, mark sqltext.Var) sqltext.SQL {
	from := c.Dialect.AddMicroseconds(mark, sqltext.Int(-c.lookback))
	if mark.Type().IsNumber() {
		from = sqltext.Expr("{1} - {2}", mark, sqltext.Int(c.lookback))
	}
	return sqltext.Expr("({1} is null or {2} >= {3})", mark, value, from)
}

// isRecent holds for the rows that every run reads.
func (c *cursor) isRecent(value sqltext.SQL, mark sqltext.Var) sqltext.SQL {
	return sqltext.Expr("({1} is null or {2})", value, c.hasMoved(value, mark))
}

// waited holds, once some rows are due, for those that were waiting. It is never NULL.
func (a *auto) waited(at sqltext.SQL) sqltext.SQL {
	return sqltext.When(a.hasWaitingRows(),
		sqltext.Expr("(coalesce({1}, false) and {2} is not null and {2} >= {3})", a.hasDue, at, a.dueAt))
}

func (c *cursor) read() plan.Block {
	given, differs, needsAll := sqltext.Column("q", c.given.Name), c.Flag("recent_rows_differ"), c.Flag("has_unmoved_keys")
	recent := c.isRecent(given, c.mark)
	wanted := sqltext.Or(recent, c.waited(c.ReadTime))
	holes := sqltext.Holes{
		"figure": figure(c.Dialect, columnsOf(c.Staged)), "stored": c.figure, "recent": c.staging.read(recent),
		"stage": c.stage, "others": c.staging.read(sqltext.Expr("not {1}", wanted)), "unmoved": c.past,
		"has_moved": c.hasMoved(c.staged(), c.mark), "key": sqltext.Idents(c.stagedKey().Names()),
		"same_staged_key": c.sameKey(readRows, c.stagedKey()), "cursor": c.staged(), "mark": c.mark,
	}
	return plan.Block{
		plan.Routine("stop if no row is due, and those from the cursor's mark on have the count and hash that they had",
			plan.Let{Var: differs, Value: plan.Is(c.hasDue)},
			plan.Unless(plan.Is(differs), plan.Set{
				Why: "See whether the recent rows are as they were.", Vars: []sqltext.Var{differs}, Query: sqltext.New(`
					select {figure} is distinct from {stored}
					from (
						{recent}
					) as recent`, holes),
			})),
		plan.When(plan.Is(differs),
			plan.Quiet(plan.LetBool(c.isRead, true), plan.LetBool(c.Memory.Dirty, true)),
			c.Fill(c.stage, "Read the rows whose cursor has moved.", c.staging.read(wanted)),
			c.noteWholeReadKeys(),
			plan.Routine("for a row that is due or has no cursor, read all the rows of its key",
				plan.Set{Vars: []sqltext.Var{needsAll}, Query: sqltext.New(
					"select true from {stage} where not coalesce({has_moved}, false) limit 1", holes)},
				plan.When(plan.Is(needsAll),
					c.Fill(c.past, "", sqltext.New("select {key} from {stage} where not coalesce({has_moved}, false)", holes)),
					plan.Exec{Why: "Read the other rows of those keys.", SQL: sqltext.New(`
						insert into {stage}
						select * from (
							{others}
						) as _xf_old
						where exists (select 1 from {unmoved} as fresh where {same_staged_key})`, holes)}),
				plan.When(plan.Is(c.hasDue), plan.LetNull(c.dueAt))),
			plan.Routine("fetch the stored rows of those keys into "+c.old.Name,
				plan.Unless(plan.Any{plan.Is(c.hasDue), plan.Is(needsAll)}, plan.Set{
					Vars:  []sqltext.Var{c.lookbackIsSettled()},
					Query: sqltext.New("select {figure} = {stored} from {stage} where {cursor} <= {mark}", holes),
				}),
				c.newKeys.unlessNew(c.unsettled(), c.old,
					c.Fill(c.old, "Fetch the stored rows of those keys.", c.storedOfKeys())))),
	}
}

func (c *cursor) noteWholeReadKeys() plan.Statement {
	var set plan.Set
	figures := c.noteWholeKeys(readRows, &set, nil)
	if len(figures) == 0 {
		return nil
	}
	set.Query = sqltext.Expr("select {1} from {2}", figures[0], c.stage)
	return set
}

func (c *cursor) unsettled() sqltext.SQL {
	return sqltext.Expr("(select * from {1} where {2}) as unsettled", c.stage, sqltext.And(c.isUnsettled(c.mark)))
}

func (c *cursor) storedOfKeys() sqltext.SQL {
	keys := sqltext.Expr("select distinct {1} from (\n  {2}\n) as staged", sqltext.Idents(c.key.Names()), c.finish(c.unsettled()))
	if c.StoredOf != nil && c.Settings.Resync.OnlyAfter == nil {
		return c.StoredOf(keys)
	}
	return c.stored(sqltext.Expr("exists (select 1 from ({1}) as fresh where {2})", keys, c.sameKey(readRows, c.key)))
}

func (c *cursor) formerMark() sqltext.Var { return c.Var("former_mark", c.mark.Kind) }

// pickWinners moves the mark, and leaves in the staging only each key's rows of the highest cursor.
func (c *cursor) pickWinners() plan.Block {
	staged, key, value := columnsOf(c.Staged), c.stagedKey(), c.staged()
	highest := sqltext.Expr("max({1})", value)
	if !c.mark.Type().IsNumber() {
		highest = sqltext.Expr("max(case when {1} <= {2} then {1} end)", value, plan.Now)
	}
	winners := c.WorkTable("winners")
	var keyless sqltext.SQL
	if !c.NullableKey {
		keyless = sqltext.Each("", key, func(column sqltype.Column) sqltext.SQL {
			return sqltext.Expr(" or {1} is null", sqltext.Ident(column.Name))
		})
	}
	holes := sqltext.Holes{
		"stage": c.stage, "key": c.comparable(key), "cursor": value, "exact": dialect.Exactly(c.Dialect, staged), "has_no_key": keyless,
		"mark":   c.Dialect.Greatest(c.mark, dialect.Cast(c.Dialect, highest, c.mark.Type())),
		"figure": figure(c.Dialect, staged), "is_recent": c.isRecent(value, c.mark),
		// A deleted row that ties with another stays, so that the tie is refused.
		"columns": sqltext.Each(", ", staged.Names(), func(name string) sqltext.SQL {
			if name == c.deleted {
				return sqltext.Expr("{1} and count(*) over (partition by {2}) = 1 as {1}", sqltext.Ident(name), c.comparable(key))
			}
			return sqltext.Ident(name)
		}),
	}
	move := plan.Set{Vars: []sqltext.Var{c.mark, c.repeatsKeys()}}
	holes["repeats_keys"], holes["highest_key"] = c.anyRepeatedKey(c.stage, sqltext.SQL{}), sqltext.SQL{}
	if c.newKeys != nil {
		move.Vars, holes["highest_key"] = append(move.Vars, c.newKeys.highest), sqltext.Expr(",\n{1}", c.newKeys.raised())
	}
	move.Query = sqltext.New(`
		select {mark},
			{repeats_keys}{highest_key}
		from {stage}`, holes)
	return plan.Block{
		plan.Routine("move the cursor's mark, and keep the count and hash of the rows from it on",
			plan.Let{Var: c.formerMark(), Value: plan.Copy(c.mark)},
			plan.When(plan.Is(c.readsAll), plan.LetNull(c.mark), plan.LetBool(c.lookbackIsSettled(), false)),
			move,
			plan.Set{Vars: []sqltext.Var{c.figure}, Query: sqltext.New("select {figure} from {stage} where {is_recent}", holes)}),
		plan.Routine("of a key's rows, keep those with the highest cursor", plan.When(plan.Is(c.repeatsKeys()),
			c.Fill(winners, "Take each key's row with the highest cursor.", sqltext.New(`
				select {columns}
				from (
					select *, rank() over (partition by {key} order by {cursor} desc nulls last) as _xf_rank,
						row_number() over (partition by {exact}) as _xf_copy
					from {stage}
				) as ranked
				where _xf_copy = 1 and (_xf_rank = 1{has_no_key})`, holes)),
			c.Fill(c.stage, "", sqltext.Expr("select * from {1}", winners)))),
	}
}

// warnOfMissedRows counts the differences that the next run would not have found.
func (c *cursor) warnOfMissedRows() plan.Statement {
	recent := sqltext.Expr("(select * from {1} where {2}) as recent", c.stage, sqltext.Or(
		c.isRecent(c.staged(), c.formerMark()),
		sqltext.When(c.hasWaitingRows(), sqltext.Expr("{1} >= {2}", sqltext.Ident(c.Time), c.formerDueAt()))))
	return plan.Set{Vars: []sqltext.Var{c.Warning}, Query: sqltext.New(`
		select {opening} || cast(count(*) as varchar) || case count(*) when 1 then ' row' else ' rows' end || {closing}
		from {delta} as _xf_old
		where not exists (
			select 1 from (
				{recent}
			) as fresh
			where {same_key}
		)
		having count(*) > 0`, sqltext.Holes{
		"opening": sqltext.Text("its cursor " + c.given.Name + " missed "), "delta": c.delta,
		"closing": sqltext.Text(", which changed or went while the cursor did not rise"),
		"recent":  c.finish(recent), "same_key": c.sameKey(anyRows, c.key),
	})}
}

func (a *auto) formerDueAt() sqltext.Var { return a.Var("former_due_at", sqltype.KindTimestamp) }
