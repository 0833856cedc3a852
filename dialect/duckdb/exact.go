package duckdb

import (
	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/dialect/common"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// narrowDigits is the most that a decimal of 64 bits has.
const narrowDigits = 18

func (s spelling) Exact(value sqltext.Fragment, t sqltype.Type) sqltext.SQL {
	switch {
	case t == sqltype.Text:
		return s.Bytewise(dialect.Cast(s, value, t))
	case isExactAsText(t):
		return s.Bytewise(dialect.Cast(s, value, sqltype.Text))
	}
	return value.SQL()
}

// isExactAsText holds for the types whose equal values need not be the same.
func isExactAsText(t sqltype.Type) bool {
	return t.Kind == sqltype.KindOther || t.Kind == sqltype.KindDouble
}

// looselyEqual matches the types that hold values which are equal and not the same, also within a struct.
var looselyEqual = lazy.Regexp(`(?i)\b(interval|double|float)\b`)

// deleteWhatUpdateMisses removes the changed rows that must be inserted again, since DuckDB's update passes
// over a value that equals the stored one: 30 days for 1 month, or -0.0 for 0.0. Most tables need no statement.
func (s spelling) deleteWhatUpdateMisses(change plan.Apply) []sqltext.SQL {
	var suspects, misses []sqltext.SQL
	for _, column := range change.Columns {
		stored, incoming := sqltext.Column("stored", column.Name), sqltext.Column("incoming", column.Name)
		differs := sqltext.Expr("{1} <> {2}", s.Exact(stored, column.Type), s.Exact(incoming, column.Type))
		switch t := column.Type; {
		case t.Kind == sqltype.KindDouble:
			suspects = append(suspects, sqltext.Expr("{1} in (0, 'nan')", incoming))
			misses = append(misses, sqltext.Expr("{1} = {2} and {3}", stored, incoming, differs))
		case t.Kind == sqltype.KindOther && looselyEqual().MatchString(t.Native):
			suspects, misses = append(suspects, sqltext.Expr("{1} is not null", incoming)), append(misses, differs)
		}
	}
	if len(misses) == 0 {
		return nil
	}
	// With no suspect among the incoming rows, the table is not read.
	return []sqltext.SQL{common.Delete(change, sqltext.And(common.Is(plan.OpChange), sqltext.Or(suspects...)),
		sqltext.And(common.Match(s, change), sqltext.Or(misses...)))}
}

// Hash takes wide numbers, intervals and nested values as text, since DuckDB's
// hash equates some that differ. The outer call mixes in the last field.
func (s spelling) Hash(fields []dialect.Field) sqltext.SQL {
	return sqltext.Expr("hash(hash({1}))", sqltext.Each(", ", fields, func(field dialect.Field) sqltext.SQL {
		switch t := field.Type; {
		case t.Kind == sqltype.KindDouble:
			return sqltext.Expr("{1}, signbit({1})", field.Value)
		case t.Kind == sqltype.KindDecimal && (t.Precision == 0 || t.Precision > narrowDigits):
			return dialect.Cast(s, field.Value, sqltype.Text)
		}
		return s.Exact(field.Value, field.Type)
	}))
}
