package compiler

import (
	"maps"
	"slices"
	"strings"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/decode"
)

// macro is text with named arguments, as xform.yaml defines it.
type macro struct {
	name       string
	parameters []string
	at         diag.Position
	// body is the text for the project's dialect. mistakes say why there is none, to whoever calls it.
	body     []part
	mistakes diag.List
}

func (m *macro) signature() string { return m.name + "(" + strings.Join(m.parameters, ", ") + ")" }

var macroHeading = lazy.Regexp(`^\s*([A-Za-z_]\w*)\s*\(([^()]*)\)\s*$`)

// readMacros reads the project's macros for its dialect.
func (c *compilation) readMacros(written decode.Map[decode.SQL]) (mistakes diag.List) {
	c.macros = map[string]*macro{}
	bodies := map[*macro]decode.SQL{}
	for _, entry := range written {
		if m := c.declareMacro(entry, &mistakes); m != nil {
			bodies[m] = entry.Value
		}
	}
	// A body is read once all the names are known, since under version 1 only those make a call.
	for m, sql := range bodies {
		b := c.newBuilder(m.at)
		if text, ok := b.forDialect(sql); ok && b.checkComments(text) {
			m.body = b.parseTemplate(text, trimmed(text.Text))
		}
		m.mistakes = b.diagnostics
	}
	return mistakes
}

func (c *compilation) declareMacro(entry decode.Entry[decode.SQL], mistakes *diag.List) *macro {
	heading := macroHeading().FindStringSubmatch(entry.Key)
	if heading == nil {
		mistakes.Errorf(entry.KeyAt, "%q is not a macro's name and arguments", entry.Key).
			WithHint("write it as dollars(cents), or as tax_rate() if it takes none")
		return nil
	}
	m := &macro{name: heading[1], at: entry.KeyAt}
	if first := c.macros[m.name]; first != nil {
		mistakes.Errorf(m.at, "the macro %s is defined twice", m.name).WithHint("it is first defined on line %d", first.at.Line)
		return nil
	}
	c.macros[m.name] = m
	if strings.TrimSpace(heading[2]) == "" {
		return m
	}
	for parameter := range strings.SplitSeq(heading[2], ",") {
		switch parameter = strings.TrimSpace(parameter); {
		case !varName().MatchString(parameter):
			mistakes.Errorf(m.at, "the macro %s cannot have an argument named %q", m.name, parameter).
				WithHint("a name holds only letters, digits and _, and an argument has no default")
		case slices.Contains(m.parameters, parameter):
			mistakes.Errorf(m.at, "the macro %s has two arguments named %s", m.name, parameter)
		}
		m.parameters = append(m.parameters, parameter)
	}
	return m
}

// checkUnusedMacros finds the wrong calls in the macros that no node's SQL has shown to be right.
func (c *compilation) checkUnusedMacros(builders []*builder) (mistakes diag.List) {
	used := map[*macro]bool{}
	for _, b := range builders {
		maps.Copy(used, b.usedMacros)
	}
	for _, name := range slices.Sorted(maps.Keys(c.macros)) {
		if m := c.macros[name]; !used[m] && m.mistakes == nil {
			b := c.newBuilder(m.at)
			trial := expansion{
				builder: b, locate: func() diag.Position { return m.at }, reported: map[string]bool{}, isTrial: true,
			}
			trial.call(part{name: name, isCall: true, arguments: make([][]part, len(m.parameters))}, nil)
			maps.Copy(used, b.usedMacros)
			mistakes = append(mistakes, b.diagnostics...)
		}
	}
	return mistakes
}
