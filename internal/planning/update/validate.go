package update

import (
	"slices"
	"strings"

	"github.com/xform/xform/internal/planning/exception"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

const examplesShown = 5

func (u *staging) stagedRows() sqltext.Var { return u.Var("staged_rows", sqltype.KindBigInt) }

// latest is the staged time to which the watermark moves, and NULL if it stays.
func (u *staging) latest() sqltext.Var { return u.Var("latest", sqltype.KindTimestamp) }

func (u *staging) parks() bool { return u.Settings.OnInvalid == model.Park }

// stagedKey is the part of the key that can differ between the node's rows.
func (u *staging) stagedKey() sqltype.Columns { return columnsOf(u.Staged).Pick(u.Key) }

func (u *staging) comparable(columns sqltype.Columns) sqltext.SQL {
	return sqltext.Each(", ", columns, func(column sqltype.Column) sqltext.SQL {
		return u.Dialect.Comparable(sqltext.Ident(column.Name), column.Type)
	})
}

// rules lists every way but a duplicate key in which a row can be invalid.
func (u *staging) rules() []Rule {
	var required []string
	if !u.NullableKey {
		required = u.stagedKey().Names()
	}
	if u.Time != "" {
		required = append(required, u.Time)
	}
	var rules []Rule
	for _, name := range required {
		rules = append(rules, Rule{sqltext.Expr("{1} is null", sqltext.Ident(name)), name, name + " is NULL"})
	}
	return append(rules, u.Rules...)
}

// validate counts the staged rows, moves the watermark, and refuses invalid rows.
func (u *staging) validate() plan.Block {
	invalid := u.Var("has_invalid_rows", sqltype.KindBoolean)
	set := plan.Set{Why: "Count and check them.", Vars: []sqltext.Var{u.stagedRows()}}
	figures := []sqltext.SQL{sqltext.Const("count(*)")}
	if !u.ready.IsZero() {
		figures[0] = sqltext.Expr("count(case when {1} then 1 end)", u.ready)
	}
	var block plan.Block
	if u.Time != "" && (!u.Mode.Reconciles() || u.Settings.Update == model.Auto) {
		latest := u.latest()
		set.Vars = append(set.Vars, latest)
		figures = append(figures, dialect.Cast(u.Dialect,
			sqltext.Expr("max(case when {1} then {2} end)", u.isNewest(), sqltext.Ident(u.Time)), sqltype.Timestamp))
		block = append(block, plan.Routine("move the watermark to their latest time",
			plan.When(plan.Is(latest), plan.Let{Var: u.Memory.Watermark, Value: plan.Copy(latest)},
				plan.LetBool(u.Memory.Dirty, true))))
	}
	if anyInvalid := u.anyInvalid(); !anyInvalid.IsZero() && !u.parks() {
		set.Vars, figures = append(set.Vars, invalid), append(figures, anyInvalid)
		block = append(block, plan.Routine("if any is invalid, fail with their count and a few examples",
			plan.When(plan.Is(invalid), u.refuse())))
	}
	figures = u.noteWholeKeys(validRows, &set, figures)
	set.Query = sqltext.Expr("select {1}\nfrom {2}", sqltext.Join(",\n  ", figures), u.usable())
	return plan.Block{u.dropErased(), set, block}
}

func (u *staging) anyInvalid() sqltext.SQL {
	broken := sqltext.Each(" or ", u.rules(), func(rule Rule) sqltext.SQL { return rule.Broken })
	return sqltext.Join("\n    or ", []sqltext.SQL{
		sqltext.When(!broken.IsZero(), sqltext.Expr("count(case when {1} then 1 end) > 0", broken)),
		u.anyRepeatedKey(u.live, u.mayRepeatKeys),
	})
}

// anyRepeatedKey is an aggregate over some staged rows, which says whether two share a key. It is empty without a key.
// A condition on the plan's variables, unless empty, is false when that is known not to be so.
func (u *staging) anyRepeatedKey(staged sqltext.Fragment, worthAsking sqltext.SQL) sqltext.SQL {
	key := u.stagedKey()
	switch {
	case len(key) == 0:
		return sqltext.SQL{}
	case worthAsking.IsZero() && len(key) == 1 && key[0].Type.IsInteger():
		// This lets an engine sort the integers, in a third of the time that hashing them can take.
		return sqltext.Expr("(count({1}) > count(distinct {1}) or count(*) - count({1}) > 1)", sqltext.Ident(key[0].Name))
	}
	rows := sqltext.Const("count(*)")
	if !worthAsking.IsZero() {
		rows = sqltext.Expr("count(case when {1} then 1 end)", worthAsking)
		staged = sqltext.Expr("{1} where {2}", staged, worthAsking)
	}
	return sqltext.Expr("{1} > (select count(*) from (select distinct {2} from {3}) as distinct_keys)",
		rows, u.comparable(key), staged)
}

// judged selects the staged rows with _reason and _column, which are NULL in a valid one.
func (u *staging) judged() sqltext.SQL {
	rules := u.rules()
	if key := u.stagedKey(); len(key) > 0 {
		names := strings.Join(key.Names(), ", ")
		rules = append(rules, Rule{
			sqltext.Expr("count(*) over (partition by {1}) > 1", u.comparable(key)), names, "duplicate key (" + names + ")",
		})
	}
	firstBroken := func(text func(Rule) string) sqltext.SQL {
		if len(rules) == 0 {
			return dialect.Cast(u.Dialect, sqltext.Null, sqltype.Text)
		}
		return sqltext.Expr("case\n  {1}\nend", sqltext.Each("\n", rules, func(rule Rule) sqltext.SQL {
			return sqltext.Expr("when {1} then {2}", rule.Broken, sqltext.Text(text(rule)))
		}))
	}
	return sqltext.New(`
		select *,
			{reason} as _xf_reason{column}
		from {stage}`, sqltext.Holes{
		"reason": firstBroken(func(rule Rule) string { return rule.Reason }), "stage": u.live,
		"column": sqltext.When(u.parks(),
			sqltext.Expr(",\n{1} as _xf_column", firstBroken(func(rule Rule) string { return rule.Column }))),
	})
}

// usable is the staged rows that are not parked, fit to follow "from".
func (u *staging) usable() sqltext.SQL {
	if !u.parks() {
		return u.live
	}
	return sqltext.New(`
		(
			select * from (
				{judged}
			) as judged
			where _xf_reason is null
		) as usable`, sqltext.Holes{"judged": u.judged()})
}

// shownColumns are those by which a user can find a row again.
func (u *staging) shownColumns() sqltype.Columns {
	const atLeast = 3
	staged := columnsOf(u.Staged)
	shown := staged.Pick(append(slices.Clone(u.Key), u.Time))
	for _, column := range staged {
		if len(shown) < atLeast && !shown.Has(column.Name) {
			shown = append(shown, column)
		}
	}
	return shown
}

func (u *staging) refuse() plan.Check {
	example := sqltext.Each(" || ', '\n|| ", u.shownColumns(), func(column sqltype.Column) sqltext.SQL {
		return sqltext.Expr("{1} || coalesce(substr({2}, 1, 80), 'NULL')",
			sqltext.Text(column.Name+"="), u.Dialect.Convert(sqltext.Ident(column.Name), column.Type, sqltype.Text))
	})
	return plan.Check{
		Position: u.Settings.Query.Start, Message: u.Node.Name + " has invalid rows, so nothing was written:",
		Query: sqltext.New(`
			with invalid as (
				select _xf_reason as reason,
					{example} as example
				from (
					{judged}
				) as judged
				where _xf_reason is not null
			)
			select line from (
				select reason, 0 as place,
					cast(count(*) as varchar) || case count(*) when 1 then ' row: ' else ' rows: ' end || reason as line
				from invalid group by reason
				union all
				select reason, place, '  ' || example
				from (select *, row_number() over (partition by reason order by {order}) as place from invalid) as examples
				where place <= {shown}
			) as lines
			order by reason, place`, sqltext.Holes{
			"example": example, "judged": u.judged(), "shown": sqltext.Int(examplesShown),
			"order": u.Dialect.Bytewise(sqltext.Const("example")),
		}),
	}
}

// park turns the invalid rows into exceptions, and closes those whose key is usable again.
func (u *staging) park() plan.Block {
	if !u.parks() || !u.Mode.Writes() {
		return nil
	}
	staged, key := columnsOf(u.Staged), u.stagedKey()
	value := dialect.Cast(u.Dialect, sqltext.Null, sqltype.Text)
	if len(key) == 1 {
		value = sqltext.Expr("case when _xf_column = {1} then {2} end",
			sqltext.Text(key[0].Name), u.Dialect.Convert(sqltext.Ident(key[0].Name), key[0].Type, sqltype.Text))
	}
	review := exception.Keeper{Store: u.State, Node: u.Node.Name}.OfQuery(u.Node, exception.Queried{
		Columns: staged, Key: key, WasRead: u.wasRead(),
		Bad: sqltext.New(`
			select {columns}, _xf_reason as _reason, _xf_column as _column, {value} as _value
			from (
				{judged}
			) as judged
			where _xf_reason is not null`, sqltext.Holes{"columns": sqltext.Idents(staged.Names()), "value": value, "judged": u.judged()}),
		Usable: sqltext.Expr("select * from {1}", u.usable()),
	})
	u.Write(review.Write)
	return plan.Block{u.Adopt(review.WorkTables...), review.Stage}
}

// wasRead holds for the exceptions whose rows are in the window. A row with no time always is.
func (u *staging) wasRead() sqltext.SQL {
	switch {
	case u.Settings.Update == model.Auto:
		return u.readsAllRows().SQL()
	case u.Time == "":
		return sqltext.Bool(true)
	}
	return sqltext.Expr("{1} is null or stored.reason = {2}", u.readFrom, sqltext.Text(u.Time+" is NULL"))
}

func (u *staging) readsAllRows() sqltext.Var { return u.Flag("reads_all") }
