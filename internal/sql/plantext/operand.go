package plantext

import (
	"slices"
	"strings"

	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
)

func (p *printer) operand(operand plan.Operand) string {
	switch o := operand.(type) {
	case plan.Is:
		return p.use(sqltext.Var(o))
	case plan.Copy:
		return p.use(sqltext.Var(o))
	case plan.Equals:
		return p.use(o.Var) + " = " + o.Text
	case plan.Not:
		return "not " + p.term(o.Condition)
	case plan.All:
		return p.joined(o, " and ", "true")
	case plan.Any:
		return p.joined(o, " or ", "false")
	case plan.Selected:
		return string(o) + " is selected"
	case plan.Object:
		members := make([]string, len(o))
		for i, v := range o {
			members[i] = p.use(v)
		}
		return "{" + strings.Join(members, ", ") + "}"
	case plan.Clock:
		return "the time"
	case plan.Constant:
		if o.Valid {
			return o.Text
		}
	}
	return "null"
}

func (p *printer) term(condition plan.Condition) string {
	switch condition.(type) {
	case plan.All, plan.Any:
		return "(" + p.operand(condition) + ")"
	}
	return p.operand(condition)
}

func (p *printer) joined(parts []plan.Condition, separator, whenEmpty string) string {
	if len(parts) == 0 {
		return whenEmpty
	}
	terms := make([]string, len(parts))
	for i, part := range parts {
		terms[i] = p.term(part)
	}
	return strings.Join(terms, separator)
}

func negated(condition plan.Condition) plan.Condition {
	if not, isNot := condition.(plan.Not); isNot {
		return not.Condition
	}
	return plan.Not{Condition: condition}
}

// goesWithoutSaying reports whether a condition is only that a step is selected and has not failed.
func goesWithoutSaying(condition plan.Condition) bool {
	switch c := condition.(type) {
	case plan.Selected:
		return true
	case plan.Equals:
		return c.Text == string(plan.StatusOK)
	case plan.Any:
		return len(c) > 0 && !slices.ContainsFunc(c, func(part plan.Condition) bool { return !goesWithoutSaying(part) })
	}
	return false
}

func (p *printer) name(v sqltext.Var) string {
	if v.Owner == "" || v.Owner == p.owner {
		return ":" + v.Name
	}
	return ":" + v.Owner + "." + v.Name
}

// use names a variable that the text reads.
func (p *printer) use(v sqltext.Var) string {
	if !p.isRead[v] {
		p.isRead[v], p.read = true, append(p.read, v)
	}
	return p.name(v)
}

// assign names variables that the text sets.
func (p *printer) assign(vars ...sqltext.Var) string {
	names := make([]string, len(vars))
	for i, v := range vars {
		names[i], p.isSet[v] = p.name(v), true
	}
	return strings.Join(names, ", ")
}

func (p *printer) reads(v sqltext.Var) bool { return p.isRead[v] }

// readAmong lists, once each, those of some variables that the text reads.
func (p *printer) readAmong(vars []sqltext.Var) (among []sqltext.Var) {
	for _, v := range p.read {
		if slices.Contains(vars, v) {
			among = append(among, v)
		}
	}
	return among
}

func (p *printer) readAndAssignedIn(block plan.Block) (assigned []sqltext.Var) {
	note := func(vars ...sqltext.Var) {
		for _, v := range vars {
			if p.reads(v) {
				assigned = append(assigned, v)
			}
		}
	}
	for statement := range block.Walk() {
		switch s := statement.(type) {
		case plan.Let:
			note(s.Var)
		case plan.Set:
			note(s.Vars...)
		}
	}
	return assigned
}
