package sqltext

import (
	"fmt"
	"regexp"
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
func New(template constant, holes Holes) SQL {
	pieces := split(template)
	children := make([]SQL, len(pieces))
	for i, piece := range pieces {
		if i%2 == 0 {
			children[i] = SQL{syntax: piece}
			continue
		}
		fragment, filled := holes[piece]
		if !filled {
			panic(fmt.Sprintf("sqltext: nothing fills {%s} in %q", piece, template))
		}
		children[i] = fragment.SQL()
	}
	return SQL{children: children}
}

// Expr fills a one-line template whose holes are {1}, {2} and so on.
func Expr(template constant, fragments ...Fragment) SQL {
	holes := make(Holes, len(fragments))
	for i, fragment := range fragments {
		holes[Int(i+1).verbatim] = fragment
	}
	return New(template, holes)
}

var (
	holePattern    = regexp.MustCompile(`\{[a-z0-9_]+\}`)
	splitTemplates sync.Map
)

// split returns a template's text and hole names in turn.
func split(template constant) []string {
	if cached, found := splitTemplates.Load(template); found {
		return cached.([]string)
	}
	text := dedent(string(template))
	var pieces []string
	end := 0
	for _, hole := range holePattern.FindAllStringIndex(text, -1) {
		pieces = append(pieces, text[end:hole[0]], text[hole[0]+1:hole[1]-1])
		end = hole[1]
	}
	pieces = append(pieces, text[end:])
	splitTemplates.Store(template, pieces)
	return pieces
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
	children := make([]SQL, 0, 2*len(fragments))
	for _, fragment := range fragments {
		piece := fragment.SQL()
		if piece.IsZero() {
			continue
		}
		if len(children) > 0 {
			children = append(children, SQL{syntax: string(separator)})
		}
		children = append(children, piece)
	}
	return SQL{children: children}
}

// Each joins the SQL that spell gives for each item.
func Each[T any](separator constant, items []T, spell func(T) SQL) SQL {
	pieces := make([]SQL, len(items))
	for i, item := range items {
		pieces[i] = spell(item)
	}
	return Join(separator, pieces)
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
