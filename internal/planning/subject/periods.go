package subject

import (
	"slices"

	"github.com/xform/xform/internal/planning/step"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// periodBuilder works out a subject's periods from its versions, as far as the run's clock.
type periodBuilder struct {
	*layout
	d    spelling
	work *workspace
}

func (b periodBuilder) startOf(at sqltext.Fragment) sqltext.SQL {
	return sqltext.Expr("date_trunc({1}, {2})", sqltext.Text(string(b.subject.Periods)), at)
}

// summarise fills the work table eventful, which has the periods in which one of
// some versions starts or ends. In those between, until the _next, nothing happens.
func (b periodBuilder) summarise(versions sqltext.SQL) plan.Block {
	return b.work.fill("Sum up each period in which a member's versions change.", b.work.eventful(), sqltext.New(`
		with versions as (
			select *, lag(valid_to) over w is distinct from valid_from as _starts,
				lead(valid_from) over w is distinct from valid_to as _ends
			from {versions} as versions
			where valid_from <= {now}
			window w as (partition by {member} order by valid_from)
		),
		turns as (
			select {member}{columns}, valid_from as _ts, case when _starts then 1 else 0 end as _started, 0 as _ended
			from versions
			union all
			select {member}{columns}, valid_to, 0, 1
			from versions
			where _ends and valid_to <= {now}
		)
		select {member}, period_start, started, ended, 1 - _ended as at_end,
			lead(period_start) over (partition by {member} order by period_start) as _next{columns}
		from (
			select *, {period} as period_start, max(_ts) over w as _last,
				cast(sum(_started) over w as integer) as started, cast(sum(_ended) over w as integer) as ended
			from turns
			window w as (partition by {member}, {period})
		) as summed
		where _ts = _last`, sqltext.Holes{
		"versions": versions, "now": plan.Now, "member": sqltext.Idents(b.subject.MemberColumns().Names()),
		"columns": more(b.subject.Columns.Names(), sqltext.Ident), "period": b.startOf(sqltext.Const("_ts")),
	}))
}

// listPeriods fills the work table of the periods from the first eventful one, or from an earlier time, until now.
func (b periodBuilder) listPeriods(earlier sqltext.Fragment) plan.Block {
	first, days := b.work.step.Var("first_period", sqltype.KindTimestamp), b.work.step.Var("days", sqltype.KindBigInt)
	return plan.Block{
		plan.Set{Vars: []sqltext.Var{first, days}, Query: sqltext.New(`
			select _first, {microseconds} / {per_day}
			from (select {first} as _first from {eventful}) as earliest`, sqltext.Holes{
			"first":        b.startOf(b.d.Least(sqltext.Const("min(period_start)"), b.d.Least(earlier, plan.Now))),
			"microseconds": b.d.Microseconds(sqltext.Const("_first"), dayOf(plan.Now.SQL())),
			"per_day":      microsecondsPerDay, "eventful": b.work.eventful(),
		})},
		b.work.fill("List the periods.", b.work.periods(), sqltext.New(`
			select distinct {start} as _start
			from (
				{days}
			) as days`, sqltext.Holes{
			"start": b.startOf(b.d.AddMicroseconds(first, sqltext.Expr("n * {1}", microsecondsPerDay))),
			"days":  b.d.Series(days),
		})),
	}
}

// rows selects the periods of the members in eventful.
func (b periodBuilder) rows() sqltext.SQL {
	return sqltext.New(`
		select {member}, period_start, at_end - started + ended as at_start, at_end, started, ended{columns}
		from {eventful}
		union all
		select {member}, _start, 1, 1, 0, 0{columns}
		from {eventful} as eventful
		join {periods} as periods on _start > period_start and _start < coalesce(_next, {forever})
		where at_end = 1`, sqltext.Holes{
		"member": sqltext.Idents(b.subject.MemberColumns().Names()), "columns": more(b.subject.Columns.Names(), sqltext.Ident),
		"eventful": b.work.eventful(), "periods": b.work.periods(), "forever": forever,
	})
}

// periodKeeper keeps a subject's periods up to date. A member whose versions change, or come
// due as the clock moves, is worked out again. For the others a new period only repeats the last.
type periodKeeper struct {
	periodBuilder
	step     *step.Step
	versions ownTable
	table    sideTable
	// until is the clock of the stored rows.
	until sqltext.Var
}

func keepPeriods(s *step.Step, versions ownTable) error {
	k := periodKeeper{
		periodBuilder: periodBuilder{layout: versions.layout, d: versions.d, work: versions.work},
		step:          s, versions: versions, until: s.Memory.Keep("periods_until"),
	}
	var err error
	k.table, err = declareSideTable(s, k.work, model.Periods, dialect.TableDefinition{
		Columns: k.subject.PeriodsColumns(), Lookups: [][]string{k.subject.MemberColumns().Names()}, Time: "period_start",
	}, "period_start")
	if err != nil {
		return err
	}
	whole, due, begins := k.work.flag("all_periods"), k.work.flag("versions_due"), k.work.flag("period_begins")
	s.Stage(
		plan.If{Condition: plan.Any{k.table.empty, s.Decision.Rebuilds()}, Then: plan.Block{plan.LetBool(whole, true)},
			Else: plan.Block{plan.Set{
				Why: "See what the clock has done to the periods.", Vars: []sqltext.Var{whole, begins, due},
				Query: sqltext.Expr("select coalesce({1} < {2}, true), {3} > {4}, exists ({5})",
					plan.Now, k.until, k.startOf(plan.Now), k.startOf(k.until), k.dueMembers()),
			}}},
		plan.When(plan.Any{plan.Is(whole), plan.Is(due), plan.Is(begins), s.FoundChanges()},
			plan.If{Condition: plan.Is(whole), Then: k.stageAll(), Else: k.stageSome(begins)},
			plan.Unless(k.table.empty, k.table.count()),
			plan.Let{Var: k.until, Value: plan.Copy(plan.Now)}, plan.LetBool(s.Memory.Dirty, true),
			k.repairReaders()))
	k.table.write(s, k.rows())
	return nil
}

// repairReaders serves the incremental nodes that read the periods, whose rows the clock alone can change.
func (k periodKeeper) repairReaders() plan.Statement {
	reads := func(child *model.Node) bool { return slices.Contains(child.Reads, k.table.table.Name) }
	if !slices.ContainsFunc(k.node.Children, reads) {
		return nil
	}
	return k.versions.repairDownstreamIf(plan.Is(k.table.differs))
}

// dueMembers selects the members whose stored versions have started or ended since the periods were stored.
func (k periodKeeper) dueMembers() sqltext.SQL {
	return sqltext.New(`
		select {member} from {table} as stored
		where valid_from > {until} and valid_from <= {now} or valid_to > {until} and valid_to <= {now}`,
		sqltext.Holes{"member": k.storedMember(), "table": k.versions.table, "until": k.until, "now": plan.Now})
}

func (k periodKeeper) stageAll() plan.Block {
	return plan.Block{
		k.versions.afterwards(func(versions sqltext.SQL) plan.Statement { return k.summarise(versions) }),
		k.listPeriods(plan.Now),
		plan.Unless(k.table.empty, k.table.compare(k.d, k.work, k.rows(), k.rowsOf(among{}, k.table.table, k.table.columns))),
	}
}

func (k periodKeeper) stageSome(begins sqltext.Var) plan.Block {
	members, versions := among{k.work.periodMembers()}, k.work.periodVersions()
	pick := func(selects ...sqltext.SQL) plan.Block {
		return k.work.fill("Pick the members whose periods may change.", members.table,
			sqltext.Expr("select distinct * from (\n  {1}\n) as picked", unionAll(selects...)))
	}
	return plan.Block{
		plan.If{
			Condition: k.step.FoundChanges(),
			Then:      pick(k.dueMembers(), sqltext.Expr("select {1} from {2} as stored", k.storedMember(), k.work.changes())),
			Else:      pick(k.dueMembers()),
		},
		k.versions.afterwards(func(all sqltext.SQL) plan.Statement {
			return k.work.fill("", versions, k.rowsOf(members, all, k.tableColumns()))
		}),
		k.summarise(versions.SQL()), k.listPeriods(k.until),
		k.table.compare(k.d, k.work, k.rows(), k.rowsOf(members, k.table.table, k.table.columns)),
		plan.When(plan.Is(begins), plan.Exec{Why: "The others go on as they were.", SQL: sqltext.New(`
			insert into {changes}
			select {add}, {member}, _start, 1, 1, 0, 0{columns}
			from {table} as stored
			join {periods} as periods on _start > {until}
			where valid_from <= {now} and (valid_to is null or valid_to > {now})
				and not exists (select 1 from {members} as members where {same})`, sqltext.Holes{
			"member":  sqltext.Idents(k.subject.MemberColumns().Names()),
			"columns": more(k.subject.Columns.Names(), sqltext.Ident),
			"table":   k.versions.table, "periods": k.work.periods(), "until": k.until, "now": plan.Now,
			"members": members.table, "same": k.isStoredMember(), "changes": k.table.changes, "add": opAdd,
		})}),
	}
}
