package postgres

import (
	"fmt"
	"strings"

	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// callerVariables pass between a plan and the routines around it, under their own names.
var callerVariables = []sqltext.Var{
	plan.Now, plan.Caller, plan.FullRefresh, plan.FailFast,
	plan.ReconcileDays, plan.ReconcileAll, plan.Repair, plan.RunID, plan.Failed,
}

// variableNames gives each variable of a plan a name that PL/pgSQL keeps whole.
type variableNames struct {
	names map[sqltext.Var]string
	taken map[string]bool
}

func newVariableNames() variableNames {
	n := variableNames{names: map[sqltext.Var]string{}, taken: map[string]bool{}}
	for _, v := range callerVariables {
		n.key(v)
	}
	return n
}

var notInName = lazy.Regexp(`[^a-z0-9_]+`)

const readableNameBytes = 50

// key is the variable's key in the object that sections share.
func (n variableNames) key(v sqltext.Var) string {
	if name, found := n.names[v]; found {
		return name
	}
	name := notInName().ReplaceAllString(strings.TrimPrefix(v.Owner+"_"+v.Name, "_"), "_")
	name = name[max(0, len(name)-readableNameBytes):]
	for n.taken[name] {
		name = fmt.Sprintf("%s_%d", name, len(n.names))
	}
	n.names[v], n.taken[name] = name, true
	return name
}

func (n variableNames) local(v sqltext.Var) string { return "v_" + n.key(v) }

// use returns a variable's name, and sees that the section declares it.
func (w *sectionWriter) use(v sqltext.Var) string {
	if _, seen := w.assigned[v]; !seen {
		w.assigned[v] = false
		w.used = append(w.used, v)
	}
	return w.names.local(v)
}

func (w *sectionWriter) assign(v sqltext.Var) string {
	name := w.use(v)
	w.assigned[v] = true
	return name
}

func (w *sectionWriter) operand(operand plan.Operand) string {
	switch o := operand.(type) {
	case plan.Constant:
		if !o.Valid {
			return "null"
		}
		return quote(o.Text)
	case plan.Copy:
		return w.use(sqltext.Var(o))
	case plan.Object:
		members := make([]string, len(o))
		for i, v := range o {
			members[i] = quote(v.Name) + ", " + w.use(v)
		}
		return "json_build_object(" + strings.Join(members, ", ") + ")"
	case plan.Clock:
		return "clock_timestamp()"
	case plan.Condition:
		return w.condition(o)
	}
	panic(fmt.Sprintf("postgres: unknown operand %T", operand))
}

func (w *sectionWriter) condition(condition plan.Condition) string {
	switch c := condition.(type) {
	case plan.Is:
		name := w.use(sqltext.Var(c))
		switch {
		case c.Kind == sqltype.KindBoolean:
			return name + " is true"
		case sqltext.Var(c).Type().IsNumber():
			return "coalesce(" + name + ", 0) > 0"
		}
		return name + " is not null"
	case plan.Equals:
		return w.use(c.Var) + " is not distinct from " + quote(c.Text)
	case plan.Not:
		return "not (" + w.condition(c.Condition) + ")"
	case plan.All:
		return w.joined(c, " and ", "true")
	case plan.Any:
		return w.joined(c, " or ", "false")
	case plan.Selected:
		return "coalesce(shared -> 'nodes' ? " + quote(string(c)) + ", true)"
	}
	panic(fmt.Sprintf("postgres: unknown condition %T", condition))
}

func (w *sectionWriter) joined(parts []plan.Condition, separator, whenEmpty string) string {
	if len(parts) == 0 {
		return whenEmpty
	}
	terms := make([]string, len(parts))
	for i, part := range parts {
		terms[i] = w.condition(part)
	}
	return "(" + strings.Join(terms, separator) + ")"
}

// dynamic returns an expression whose value is the SQL, with its variables as
// literals. In static SQL, a column could be taken for a variable of its name.
func (w *sectionWriter) dynamic(sql sqltext.SQL) string {
	rendered := sqltext.Expr("{1}{2}", sqltext.Spelling(w.indent+"  "), sql).
		RenderFor(spelling{}, func(sqltext.Var) string { return "?" })
	if len(rendered.Variables) == 0 {
		return dollarQuote("sql", "\n"+rendered.Text)
	}
	var format strings.Builder
	var arguments []string
	places := map[sqltext.Var]int{}
	end := 0
	for _, span := range rendered.Variables {
		if places[span.Var] == 0 {
			arguments = append(arguments, w.use(span.Var)+"::text")
			places[span.Var] = len(arguments)
		}
		format.WriteString(strings.ReplaceAll(rendered.Text[end:span.Start], "%", "%%"))
		fmt.Fprintf(&format, "cast(%%%d$L as %s)", places[span.Var], spelling{}.Type(span.Var.Type()))
		end = span.End
	}
	format.WriteString(strings.ReplaceAll(rendered.Text[end:], "%", "%%"))
	// An array has no limit of 100 arguments.
	return fmt.Sprintf("format(%s, variadic array[%s])", dollarQuote("sql", "\n"+format.String()),
		strings.Join(arguments, ", "))
}

func quote(text string) string { return spelling{}.QuoteText(text) }

// dollarQuote quotes a text under a tag that the text cannot close.
func dollarQuote(name, text string) string {
	tag := "$" + name + "$"
	for n := 1; strings.Contains(text+"$", tag); n++ {
		tag = fmt.Sprintf("$%s%d$", name, n)
	}
	return tag + text + tag
}
