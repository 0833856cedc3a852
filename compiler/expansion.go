package compiler

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/decode"
	"github.com/xform/xform/internal/sql/sqltext"
)

// clockName is the name of the run's clock, unless the project has a var of that name.
const clockName = "now"

const notJinja = "this is not Jinja: name a node as a plain table, and a var as {{ name }}"

var jinjaPattern = lazy.Regexp(`\{\{-?\s*(ref|source|config|var|env_var)\s*\(|\{%-?\s*(if|for|set|macro)\b`)

// expanded fills in the vars, the macros and the clock, and keeps the positions of the text around them.
func (b *builder) expanded(text diag.Snippet) (diag.Snippet, bool) {
	if !strings.Contains(text.Text, "{{") {
		return b.withMovedTables(text), true
	}
	mistakesBefore := len(b.diagnostics)
	e := expansion{builder: b, reported: map[string]bool{}}
	var edits []diag.Edit
	for _, found := range b.parseTemplate(text, span{0, len(text.Text)}) {
		if found.name == "" {
			e.size += len(found.text)
			continue
		}
		e.locate = func() diag.Position { return text.PositionAt(found.nameAt) }
		e.text.Reset()
		e.write([]part{found}, nil)
		edit := diag.Edit{Start: found.start, End: found.end, Text: e.text.String()}
		if found.isCall {
			edit.Macro = found.name
		}
		edits = append(edits, edit)
	}
	if e.isOverLimit() {
		b.errorf(text.Start, "with its macros and vars filled in, the SQL is over the limit of %d MB", decode.MaxBytes>>20)
		return text, false
	}
	return b.withMovedTables(text.Apply(edits)), len(b.diagnostics) == mistakesBefore
}

// expansion writes out the vars and the calls of one piece of SQL.
type expansion struct {
	*builder
	text strings.Builder
	// size counts the bytes of the whole SQL, and steps the parts visited: macros that write nothing take time too.
	size, steps int
	// locate finds the outermost call, at which every mistake points.
	locate   func() diag.Position
	reported map[string]bool
	// isTrial looks only for wrong calls, since the vars of a macro that is not used need not be set.
	isTrial bool
}

// frame is a call of a macro whose body is being written.
type frame struct {
	macro     *macro
	arguments [][]part
	// caller is the frame in whose text the call and its arguments stand, or nil for the node's own SQL.
	caller *frame
}

func (e *expansion) isOverLimit() bool { return max(e.size, e.steps) > decode.MaxBytes }

func (e *expansion) emit(text string) {
	if e.size += len(text); !e.isOverLimit() {
		e.text.WriteString(text)
	}
}

func (e *expansion) write(parts []part, in *frame) {
	for _, p := range parts {
		if e.steps++; e.isOverLimit() {
			return
		}
		switch {
		case p.name == "":
			e.emit(p.text)
		case p.isCall:
			e.call(p, in)
		case in != nil && slices.Contains(in.macro.parameters, p.name):
			if !p.inComment {
				e.write(in.arguments[slices.Index(in.macro.parameters, p.name)], in.caller)
			}
		case !e.isTrial:
			e.variable(p, in)
		}
	}
}

// isNew reports whether a mistake about a name is still to be told.
func (e *expansion) isNew(about string) bool {
	if e.reported[about] || len(e.reported) >= maxSuggestions {
		return false
	}
	e.reported[about] = true
	return true
}

func (e *expansion) mistakef(in *frame, format string, args ...any) *diag.Listed {
	at := e.locate()
	if in != nil {
		at.Macro = in.macro.name
	}
	return e.errorf(at, format, args...)
}

func (e *expansion) variable(p part, in *frame) {
	value, found := e.vars[p.name]
	switch {
	case found:
		if !slices.Contains(e.usedVars, p.name) {
			e.usedVars = append(e.usedVars, p.name)
		}
		if value.unset != nil && e.isNew(p.name) {
			e.diagnostics = append(e.diagnostics, value.unset...)
		}
		e.emit(value.text)
	case p.name == clockName && p.inComment:
		e.emit(clockName)
	case p.name == clockName && !p.inQuotes:
		e.emit(sqltext.ClockMark)
	case !e.isNew(p.name):
	case p.name == clockName:
		e.mistakef(in, "{{ now }} is a timestamp, and cannot stand in quotes").
			WithHint("leave them out; for text, write cast({{ now }} as varchar)")
	case e.macros[p.name] != nil:
		e.mistakef(in, "%s is a macro, not a var", p.name).WithHint("call it as {{ %s }}", e.macros[p.name].signature())
	default:
		e.mistakef(in, "the var %q is not set%s", p.name, diag.DidYouMean(p.name, slices.Sorted(maps.Keys(e.vars)))).
			WithHint("set it under vars in %s, or with --var %s=VALUE", projectFile, p.name)
	}
}

func (e *expansion) call(p part, in *frame) {
	m := e.macros[p.name]
	if m == nil {
		e.reportUnknown(p.name, in)
		return
	}
	e.usedMacros[m] = true
	circle := circleThrough(m, in)
	switch {
	case circle == nil && m.mistakes == nil && len(p.arguments) == len(m.parameters):
		e.write(m.body, &frame{macro: m, arguments: p.arguments, caller: in})
	case !e.isNew(m.signature()):
	case circle != nil:
		e.mistakef(nil, "macros call one another in a circle: %s", strings.Join(circle, " -> ")).
			WithHint("a macro is plain text, so it can never stop calling itself; %s is defined at %s", m.name, m.at)
	case m.mistakes != nil:
		for _, cause := range m.mistakes {
			e.mistakef(in, "the macro %s cannot be used: %s: %s", m.name, cause.Position, cause.Message).Hint = cause.Hint
		}
	default:
		e.mistakef(in, "the macro %s takes %s, and is given %d", m.name, countArguments(len(m.parameters)), len(p.arguments)).
			WithHint("it is defined as %s at %s; commas outside brackets and quotes part the arguments", m.signature(), m.at)
	}
}

func countArguments(n int) string {
	if n == 1 {
		return "1 argument"
	}
	return strconv.Itoa(n) + " arguments"
}

// circleThrough lists the calls that lead from a macro back to it, or is nil.
func circleThrough(m *macro, in *frame) []string {
	first := in
	for first != nil && first.macro != m {
		first = first.caller
	}
	if first == nil {
		return nil
	}
	names := []string{m.name}
	for ; in != first.caller; in = in.caller {
		names = append(names, in.macro.name)
	}
	slices.Reverse(names)
	return names
}

func (e *expansion) reportUnknown(name string, in *frame) {
	if !e.isNew(name + "(") {
		return
	}
	mistake := e.mistakef(in, "unknown macro %q%s", name, diag.DidYouMean(name, slices.Sorted(maps.Keys(e.macros)))).
		WithHint("define it under macros in %s", projectFile)
	if jinjaPattern().MatchString("{{" + name + "(") {
		mistake.Hint = notJinja
	}
}

// refuseClock reports {{ now }} in SQL that is not run anew, at the clock, by each run.
func (b *builder) refuseClock(text diag.Snippet, where, hint string) {
	if offset := strings.Index(text.Text, sqltext.ClockMark); offset >= 0 {
		b.errorf(text.PositionAt(offset), "%s cannot use {{ now }}", where).Hint = hint
	}
}
