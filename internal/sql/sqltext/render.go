package sqltext

import (
	"bytes"
	"strings"

	"github.com/xform/xform/internal/diag"
)

// Rendered is SQL as an engine receives it.
type Rendered struct {
	Text string
	// Variables says where in Text each variable was spelled, in order.
	Variables []VarSpan
	users     []userSpan
}

// VarSpan is the place of one variable in rendered text.
type VarSpan struct {
	Var        Var
	Start, End int
}

type userSpan struct {
	snippet *diag.Snippet
	// The bytes from start to end are those of the snippet from an offset on.
	start, end, from int
}

// Render is RenderFor with standard quoting.
func (s SQL) Render(spell func(Var) string) Rendered { return s.RenderFor(Standard{}, spell) }

// RenderFor writes the SQL out for a dialect, with each variable as spell gives it.
func (s SQL) RenderFor(quoting Quoting, spell func(Var) string) Rendered {
	r := renderer{quoting: quoting, spell: spell}
	r.write(s, 0)
	r.result.Text = string(r.text)
	return r.result
}

// For writes the SQL out for a dialect, with each variable as :name.
func (s SQL) For(quoting Quoting) string {
	return s.RenderFor(quoting, func(v Var) string { return ":" + v.Name }).Text
}

// String is For with standard quoting, and so is the same on every engine.
func (s SQL) String() string { return s.For(Standard{}) }

// Locate returns the place in a user's file of a byte offset in Text, if the
// offset lies in the user's own SQL.
func (r Rendered) Locate(offset int) (diag.Position, bool) {
	for _, span := range r.users {
		if offset >= span.start && offset <= span.end {
			return span.snippet.PositionAt(offset - span.start + span.from), true
		}
	}
	return diag.Position{}, false
}

// Origin returns where the first piece of a user's SQL starts, if there is one.
func (r Rendered) Origin() (diag.Position, bool) {
	if len(r.users) == 0 {
		return diag.Position{}, false
	}
	return r.users[0].snippet.Start, true
}

type renderer struct {
	quoting Quoting
	spell   func(Var) string
	text    []byte
	result  Rendered
	// lineStart is where the current generated line begins in text.
	lineStart int
}

func (r *renderer) write(s SQL, indent int) {
	if s.piece != nil {
		s.piece.render(r, indent)
	}
}

func (i identifier) render(r *renderer, _ int) {
	r.text = append(r.text, r.quoting.QuoteName(string(i))...)
}

func (t textLiteral) render(r *renderer, _ int) {
	r.text = append(r.text, r.quoting.QuoteText(string(t))...)
}

func (c column) render(r *renderer, indent int) {
	r.text = append(append(r.text, c.alias...), '.')
	identifier(c.name).render(r, indent)
}

func (t Table) render(r *renderer, indent int) {
	for _, qualifier := range [...]string{t.Catalog, t.Schema} {
		if qualifier != "" {
			identifier(qualifier).render(r, indent)
			r.text = append(r.text, '.')
		}
	}
	identifier(t.Name).render(r, indent)
}

func (u *userSQL) render(r *renderer, _ int) {
	from := 0
	for text := range strings.SplitSeq(u.Text, ClockMark) {
		if from > 0 {
			Now.render(r, 0)
		}
		r.result.users = append(r.result.users, userSpan{(*diag.Snippet)(u), len(r.text), len(r.text) + len(text), from})
		r.text = append(r.text, text...)
		from += len(text) + len(ClockMark)
	}
}

func (v Var) render(r *renderer, _ int) {
	start := len(r.text)
	r.text = append(r.text, r.spell(v)...)
	r.result.Variables = append(r.result.Variables, VarSpan{v, start, len(r.text)})
}

func (r *renderer) lineIndent() int {
	line := r.text[r.lineStart:]
	return len(line) - len(bytes.TrimLeft(line, " "))
}

func (f *filled) render(r *renderer, _ int) {
	indent := r.lineIndent()
	f.texts[0].render(r, indent)
	for i, fragment := range f.fragments {
		r.write(fragment, indent)
		f.texts[i+1].render(r, indent)
	}
}

func (j *joined) render(r *renderer, _ int) {
	indent := r.lineIndent()
	for i, part := range j.parts {
		if i > 0 {
			j.separator.render(r, indent)
		}
		r.write(part, indent)
	}
}

func (build later) render(r *renderer, indent int) { r.write(build(), indent) }

// render leaves out a line that has stayed blank.
func (s syntax) render(r *renderer, indent int) {
	for line := range strings.Lines(string(s)) {
		text, ends := strings.CutSuffix(line, "\n")
		if r.text = append(r.text, text...); !ends {
			return
		}
		if len(bytes.TrimLeft(r.text[r.lineStart:], " ")) == 0 {
			r.text = r.text[:r.lineStart]
		} else {
			r.text = append(r.text, '\n')
			r.lineStart = len(r.text)
		}
		r.text = append(r.text, strings.Repeat(" ", indent)...)
	}
}
