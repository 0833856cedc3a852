package postgres

import (
	"fmt"
	"strings"

	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
)

// A stored plan is a chain of parts, each a function of one section or less,
// because PL/pgSQL compiles a function in a time that grows with the square of
// its size. Each part takes and returns a JSON object, shared, which holds the
// variables that outlive a section and, under "next", the part that follows.

// The two plans of a deployment.
const (
	runPlan       = "run"
	reconcilePlan = "reconcile"
)

func partName(planName string, index int) string { return fmt.Sprintf("_xf_%s_%d", planName, index+1) }

// partStatements is the size past which a part takes no further statement.
const partStatements = 200

// divided cuts long sections between their outermost statements, where the runner has no transaction open either.
func divided(sections []plan.Section) []plan.Section {
	var parts []plan.Section
	for _, section := range sections {
		start, size := 0, 0
		for i := range section.Body {
			for range section.Body[i : i+1].Walk() {
				size++
			}
			if size >= partStatements || i == len(section.Body)-1 {
				parts = append(parts, plan.Section{Title: section.Title, Body: section.Body[start : i+1]})
				start, size = i+1, 0
			}
		}
	}
	return parts
}

func (in installer) planParts(planName string, p plan.Plan) []routine {
	sections := divided(p.Sections)
	names := newVariableNames()
	writers := make([]*sectionWriter, len(sections))
	lastUse := map[sqltext.Var]int{}
	for i, section := range sections {
		writers[i] = &sectionWriter{stateSchema: in.StateSchema, names: names, assigned: map[sqltext.Var]bool{}}
		writers[i].block(section.Body)
		for _, v := range writers[i].used {
			lastUse[v] = i
		}
	}
	known := map[sqltext.Var]bool{}
	for _, v := range callerVariables {
		known[v], lastUse[v] = true, len(writers)
	}
	parts := make([]routine, len(writers))
	for i, w := range writers {
		next, nextTitle := finishRoutine, ""
		if i < len(writers)-1 {
			next, nextTitle = partName(planName, i+1), sections[i+1].Title
		}
		declarations := w.declarations(known)
		keys, values := []string{"'next'", "'next_title'"}, []string{quote(next), quote(nextTitle)}
		for _, v := range w.used {
			if w.assigned[v] && lastUse[v] > i {
				known[v] = true
				keys, values = append(keys, quote(names.key(v))), append(values, names.local(v)+"::text")
			}
		}
		parts[i] = part(partName(planName, i), fmt.Sprintf(
			"-- %s\ndeclare\n%sbegin\n%s  return shared || jsonb_object(array[%s], array[%s]);\nend",
			strings.Join(strings.Fields(sections[i].Title), " "), declarations, w.text.String(),
			strings.Join(keys, ", "), strings.Join(values, ", ")))
	}
	return parts
}

// declarations starts each variable that is already known at its shared value.
func (w *sectionWriter) declarations(known map[sqltext.Var]bool) string {
	var text strings.Builder
	text.WriteString("  place text := '';\n  lines text;\n  detail text;\n  hint text;\n  waiting jsonb;\n")
	for _, v := range w.used {
		fmt.Fprintf(&text, "  %s %s", w.names.local(v), spelling{}.Type(v.Type()))
		if known[v] {
			text.WriteString(" := shared ->> " + quote(w.names.key(v)))
		}
		text.WriteString(";\n")
	}
	return text.String()
}
