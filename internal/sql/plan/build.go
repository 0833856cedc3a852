package plan

import "github.com/xform/xform/internal/sql/sqltext"

// Execs runs the statements that a dialect gave for one purpose.
func Execs(why string, statements []sqltext.SQL) Block {
	block := make(Block, len(statements))
	for i, statement := range statements {
		block[i] = Exec{Why: why, SQL: statement}
		why = ""
	}
	return block
}

// A Block may stand for its statements while a plan is being put together.
func (Block) statement() {}

// Flatten returns the block as a plan holds it: with no Block among its
// statements, and no If or Commit that has nothing to do.
func (b Block) Flatten() Block {
	flat, _ := b.flattenAfter(make(Block, 0, usualDepth))
	return flat
}

// usualDepth is room for the statements of all the blocks that are being flattened at one moment.
const usualDepth = 128

// flattenAfter works in the spare room of an outer block, and so allocates only the result. It gives that block back.
func (b Block) flattenAfter(outer Block) (flat, same Block) {
	both := b.flattenInto(outer)
	return append(Block{}, both[len(outer):]...), both[:len(outer)]
}

func (b Block) flattenInto(flat Block) Block {
	for _, statement := range b {
		switch s := statement.(type) {
		case nil:
		case Block:
			flat = s.flattenInto(flat)
		case If:
			flat = s.flattenInto(flat)
		case While:
			s.Body, flat = s.Body.flattenAfter(flat)
			flat = append(flat, s)
		case Attempt:
			s.Body, flat = s.Body.flattenAfter(flat)
			s.OnFailure, flat = s.OnFailure.flattenAfter(flat)
			flat = append(flat, s)
		case Commit:
			if s.Body, flat = s.Body.flattenAfter(flat); len(s.Body) > 0 {
				flat = append(flat, s)
			}
		default:
			flat = append(flat, s)
		}
	}
	return flat
}

func (choice If) flattenInto(flat Block) Block {
	if all, isAll := choice.Condition.(All); isAll && len(all) == 0 && choice.Summary == "" {
		return choice.Then.flattenInto(flat)
	}
	if alternatives, isAny := choice.Condition.(Any); isAny && len(alternatives) == 0 {
		return choice.Else.flattenInto(flat)
	}
	then, flat := choice.Then.flattenAfter(flat)
	otherwise, flat := choice.Else.flattenAfter(flat)
	switch {
	case len(then) > 0:
		return append(flat, If{choice.Condition, then, otherwise, choice.Summary})
	case len(otherwise) > 0:
		return append(flat, If{Condition: Not{choice.Condition}, Then: otherwise, Summary: choice.Summary})
	}
	return flat
}

// Routine marks statements that a reader of the plan needs only a summary of.
func Routine(summary string, statements ...Statement) If {
	return If{Condition: All{}, Then: statements, Summary: summary}
}

// Quiet marks statements that a reader of the plan need not hear of.
func Quiet(statements ...Statement) If { return Routine(Unmentioned, statements...) }

// Unmentioned is the Summary of a routine that is not printed at all.
const Unmentioned = "-"

// LetNull clears a variable.
func LetNull(v sqltext.Var) Let { return Let{v, Constant{}} }

// Compute sets one variable to an expression.
func Compute(v sqltext.Var, expression sqltext.SQL) Set {
	return Set{Vars: []sqltext.Var{v}, Query: sqltext.Expr("select {1}", expression)}
}
