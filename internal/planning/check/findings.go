package check

import (
	"slices"
	"strings"

	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// The most rows that a finding shows, and the most characters of each value.
const (
	rowsShown       = 5
	charactersShown = 60
)

// Each query here returns no row if the check holds. Otherwise its one row has two texts: a sentence that counts the
// wrong rows, and some of those rows, each after a plan.CheckLineBreak.

// part is some rows, which with the sign -1 take away equal ones.
type part struct {
	rows   sqltext.SQL
	sign   int
	filter sqltext.SQL
}

// Over checks all the rows of a SELECT.
func (b Bound) Over(rows sqltext.SQL) sqltext.SQL { return b.findings(part{rows: rows, sign: 1}) }

// AfterEdit checks all the rows that a table will have.
func (b Bound) AfterEdit(stored, removed, added sqltext.SQL) sqltext.SQL {
	return b.findings(part{rows: stored, sign: 1}, part{rows: removed, sign: -1}, part{rows: added, sign: 1})
}

// OfEdit checks the added rows. Only to see that they are unique does it look at the others. Most edits
// pass, so it also gives a query that is quicker to plan, and that only returns true if this one does not.
func (b Bound) OfEdit(stored, removed, added sqltext.SQL) (fails, findings sqltext.SQL) {
	if !b.broken.IsZero() {
		return sqltext.Expr("select true from (\n  {1}\n) as {2}\nwhere {3}\nlimit 1", added, b.alias(), b.broken),
			b.Over(added)
	}
	d := b.result.Dialect
	same := make([]sqltext.SQL, len(b.columns))
	for i, column := range b.columns {
		same[i] = sqltext.Expr("{1} = {2}", d.Comparable(matchKey(i), column.Type), d.Comparable(b.value(column), column.Type))
	}
	isRival := hasMatch(sqltext.Expr("({1})", added), b.columns, sqltext.And(same...))
	parts := []part{{stored, 1, isRival}, {removed, -1, isRival}, {rows: added, sign: 1}}
	return sqltext.Expr("select true from (\n  {1}\n) as repeated\nlimit 1", b.repeatedRows(parts)), b.findings(parts...)
}

func (b Bound) findings(parts ...part) sqltext.SQL {
	wrong := b.repeatedRows(parts)
	if !b.broken.IsZero() {
		wrong = b.brokenRows(parts)
	}
	lines := make([]sqltext.SQL, rowsShown)
	for i := range lines {
		lines[i] = sqltext.Expr("coalesce(max(case when place = {1} then line end), '')", sqltext.Int(i+1))
	}
	return sqltext.New(`
		select
			cast(sum(n) as varchar) || case when sum(n) = 1 then ' row fails' else ' rows fail' end || {name},
			{lines}
		from (
			select n, row_number() over (order by {order}) as place,
				{break} || line || case when n > 1 then ' (' || cast(n as varchar) || ' rows)' else '' end as line
			from (
				{wrong}
			) as wrong
		) as numbered
		having count(*) > 0`, sqltext.Holes{
		"name": sqltext.Text(" the check " + b.Name), "lines": sqltext.Join("\n  || ", lines), "wrong": wrong,
		"order": b.result.Dialect.Bytewise(sqltext.Const("line")), "break": sqltext.Text(plan.CheckLineBreak),
	})
}

func (b Bound) signed(parts []part, values, condition sqltext.SQL) sqltext.SQL {
	return sqltext.Each("\nunion all\n", parts, func(p part) sqltext.SQL {
		return sqltext.New(`
			select {values}, {sign} as _xf_sign
			from (
				{rows}
			) as {alias}
			where {condition}`, sqltext.Holes{
			"values": values, "sign": sqltext.Int(p.sign), "rows": p.rows, "alias": b.alias(),
			"condition": sqltext.And(condition, p.filter),
		})
	})
}

func (b Bound) brokenRows(parts []part) sqltext.SQL {
	shown := b.result.Columns.Pick(identifiers(b.result.Node))
	for _, column := range b.columns {
		if !shown.Has(column.Name) {
			shown = append(shown, column)
		}
	}
	// With no key, the first column is the most likely to tell the rows apart.
	if all := b.result.Columns; len(identifiers(b.result.Node)) == 0 && !b.result.IsOpen && !shown.Has(all[0].Name) {
		shown = slices.Concat(all[:1], shown)
	}
	return sqltext.Expr(
		"select line, sum(_xf_sign) as n\nfrom (\n  {1}\n) as signed\ngroup by line\nhaving sum(_xf_sign) > 0",
		b.signed(parts, sqltext.Expr("{1} as line", b.line(shown)), b.broken))
}

func (b Bound) repeatedRows(parts []part) sqltext.SQL {
	fit := func(column sqltype.Column) sqltext.SQL {
		return b.result.Dialect.Comparable(b.value(column), column.Type)
	}
	return sqltext.New(`
		select {line} as line, _xf_copies as n
		from (
			select {columns}, sum(_xf_sign) as _xf_copies
			from (
				{signed}
			) as signed
			group by {columns}
			having sum(_xf_sign) > 1
		) as {alias}`, sqltext.Holes{
		"line": b.line(b.columns), "alias": b.alias(), "columns": sqltext.Idents(b.columns.Names()),
		"signed": b.signed(parts,
			sqltext.Each(", ", b.columns, func(column sqltype.Column) sqltext.SQL {
				return sqltext.Expr("{1} as {2}", fit(column), sqltext.Ident(column.Name))
			}),
			sqltext.Each(" and ", b.columns, func(column sqltype.Column) sqltext.SQL {
				return sqltext.When(b.Rule == model.Unique, sqltext.Expr("{1} is not null", b.value(column)))
			})),
	})
}

// identifiers names the columns by which a person finds one of a node's rows.
func identifiers(node *model.Node) []string {
	switch {
	case node.Source != nil:
		return append(slices.Clone(node.Source.Key), "_file", "_row")
	case node.Subject != nil:
		return append(node.Subject.MemberColumns().Names(), "valid_from", "ts")
	case node.Kind == model.KindActivity:
		return []string{"activity_id"}
	case node.Transformation != nil:
		return node.Transformation.Key
	}
	return nil
}

// line spells a row as name=value pairs.
func (b Bound) line(columns sqltype.Columns) sqltext.SQL {
	pairs := sqltext.Each(" || ', ' || ", columns, func(column sqltype.Column) sqltext.SQL {
		text := b.result.Dialect.Convert(b.value(column), column.Type, sqltype.Text)
		// Not every engine can write a list or a structure as text.
		if column.Type.Kind == sqltype.KindOther && strings.ContainsAny(column.Type.Native, "([") &&
			!strings.Contains(column.Type.Native, "'") {
			text = sqltext.Expr("case when {1} is not null then '...' end", b.value(column))
		}
		return sqltext.Expr("{1} || coalesce(substr({2}, 1, {3}), 'NULL')", sqltext.Text(column.Name+"="), text,
			sqltext.Int(charactersShown))
	})
	if pairs.IsZero() {
		return sqltext.Text("any row")
	}
	return pairs
}
