package sqltext

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// constant is unexported so that other packages can pass only string constants.
type constant string

// Holes fills the {name} holes of a template.
type Holes map[string]Fragment

// Const returns SQL that has no hole.
func Const(text constant) SQL { return New(text, nil) }

// New fills a template. A fragment of several lines takes the indentation of
// its hole's line, and a line that holds only an empty fragment is left out.
// A hole with no fragment is a mistake in xform, and panics.
func New(text constant, holes Holes) SQL {
	return fill(text, func(hole string) Fragment { return holes[hole] })
}

// Expr fills a short template whose holes are {1}, {2} and so on.
func Expr(text constant, fragments ...Fragment) SQL {
	return fill(text, func(hole string) Fragment {
		if n, _ := strconv.Atoi(hole); n >= 1 && n <= len(fragments) {
			return fragments[n-1]
		}
		return nil
	})
}

func fill(text constant, fragmentFor func(hole string) Fragment) SQL {
	t := parse(text)
	if len(t.holes) == 0 {
		return t.plain
	}
	fragments := make([]SQL, len(t.holes))
	for i, hole := range t.holes {
		fragment := fragmentFor(hole)
		if fragment == nil {
			panic(fmt.Sprintf("sqltext: nothing fills {%s} in %q", hole, text))
		}
		if boxed, isPiece := fragment.(piece); isPiece {
			fragments[i] = SQL{boxed} // A variable or a table, whose SQL method would copy it again.
		} else {
			fragments[i] = fragment.SQL()
		}
	}
	return SQL{&filled{t, fragments}}
}

// template is a constant cut at its holes, with one more text than holes.
type template struct {
	texts []syntax
	holes []string
	// plain is all of a template that has no hole.
	plain SQL
}

var (
	holePattern = regexp.MustCompile(`\{[a-z0-9_]+\}`)
	templates   sync.Map
)

func parse(text constant) *template {
	if cached, found := templates.Load(text); found {
		return cached.(*template)
	}
	t, body, end := &template{}, dedent(string(text)), 0
	for _, hole := range holePattern.FindAllStringIndex(body, -1) {
		t.texts, t.holes = append(t.texts, syntax(body[end:hole[0]])), append(t.holes, body[hole[0]+1:hole[1]-1])
		end = hole[1]
	}
	t.texts, t.plain = append(t.texts, syntax(body[end:])), Spelling(body)
	templates.Store(text, t)
	return t
}

// dedent lets a template start on its own line, indented by tabs like the Go around it.
func dedent(text string) string {
	body, startsOnOwnLine := strings.CutPrefix(text, "\n")
	if !startsOnOwnLine {
		return text
	}
	margin := body[:len(body)-len(strings.TrimLeft(body, "\t"))]
	body = strings.ReplaceAll(body[len(margin):], "\n"+margin, "\n")
	return strings.ReplaceAll(strings.TrimRight(body, "\n\t"), "\t", "  ")
}

// Join puts a separator between the fragments that are not empty.
func Join[F Fragment](separator constant, fragments []F) SQL {
	return Each(separator, fragments, F.SQL)
}

// Each joins the SQL that spell gives for each item, where that is not empty.
func Each[T any](separator constant, items []T, spell func(T) SQL) SQL {
	parts := make([]SQL, 0, len(items))
	for _, item := range items {
		if part := spell(item); !part.IsZero() {
			parts = append(parts, part)
		}
	}
	if len(parts) == 0 {
		return SQL{}
	}
	return SQL{&joined{syntax(separator), parts}}
}

// Idents returns a comma-separated list of quoted names.
func Idents(names []string) SQL { return Each(", ", names, Ident) }

// Texts returns a comma-separated list of string literals.
func Texts(texts []string) SQL { return Each(", ", texts, Text) }

// And joins the conditions that are not empty, and is true when all are.
// A condition with a bare "or" needs its own parentheses.
func And(conditions ...SQL) SQL {
	if all := Join(" and ", conditions); !all.IsZero() {
		return all
	}
	return Bool(true)
}

// Or joins, in parentheses, the conditions that are not empty, and is false when all are.
func Or(conditions ...SQL) SQL {
	if alternatives := Join(" or ", conditions); !alternatives.IsZero() {
		return Expr("({1})", alternatives)
	}
	return Bool(false)
}

// When returns the fragment if a condition holds, and empty SQL otherwise.
func When(condition bool, fragment Fragment) SQL {
	if condition {
		return fragment.SQL()
	}
	return SQL{}
}
