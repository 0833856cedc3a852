package selection

import (
	"maps"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/model"
)

// termPattern cuts 2+tag:x+ into its depth, plus, body, plus and depth.
var termPattern = lazy.Regexp(`(?s)^(?:(\d*)(\+))?(.+?)(?:(\+)(\d*))?$`)

func (s *selector) term(text string) Set {
	parts := termPattern().FindStringSubmatch(text)
	matched := s.body(parts[3])
	result := maps.Clone(matched)
	if parts[2] != "" {
		maps.Copy(result, spread(matched, parts[1], func(node *model.Node) []*model.Node { return node.Parents }))
	}
	if parts[4] != "" {
		maps.Copy(result, spread(matched, parts[5], func(node *model.Node) []*model.Node { return node.Children }))
	}
	return result
}

// spread follows edges from some nodes, for as many steps as depth says, or else to the end.
func spread(from Set, depth string, next func(*model.Node) []*model.Node) Set {
	steps, err := strconv.Atoi(depth)
	if err != nil {
		steps = math.MaxInt
	}
	reached := maps.Clone(from)
	for frontier := slices.Collect(maps.Keys(from)); len(frontier) > 0 && steps > 0; steps-- {
		var found []*model.Node
		for _, node := range frontier {
			for _, other := range next(node) {
				if !reached[other] {
					reached[other] = true
					found = append(found, other)
				}
			}
		}
		frontier = found
	}
	return reached
}

// methods give the words by which a node is matched.
var methods = map[string]func(*model.Node) []string{
	"name": func(node *model.Node) []string { return []string{node.Name} },
	"tag":  func(node *model.Node) []string { return node.Tags },
	"kind": func(node *model.Node) []string { return []string{string(node.Kind)} },
	"path": func(node *model.Node) []string {
		places := []string{"."}
		for place := node.Position.File; place != "." && place != "/"; place = path.Dir(place) {
			places = append(places, place)
		}
		return places
	},
}

func (s *selector) body(text string) Set {
	method, pattern := s.parse(text)
	switch method {
	case "":
		return Set{}
	case "state":
		return s.state(pattern)
	}
	matched := s.matching(matchBy(method, pattern))
	if len(matched) == 0 {
		s.reportNoMatch(text, pattern, methods[method])
	}
	return matched
}

// parse returns no method after reporting a mistake.
func (s *selector) parse(text string) (method, pattern string) {
	method, pattern, explicit := strings.Cut(text, ":")
	if !explicit {
		method, pattern = "name", text
		if strings.ContainsAny(text, "/.") {
			method = "path"
		}
	}
	switch method = strings.ToLower(method); {
	case method == "path" && pattern != "":
		pattern = s.inProject(pattern)
	case methods[method] == nil && method != "state":
		s.errorf("unknown selector %q%s", method+":",
			diag.DidYouMean(method+":", []string{"tag:", "kind:", "path:", "state:"})).
			WithHint("select by a name, tag:x, kind:x, path:x, state:modified or state:failed")
		return "", ""
	}
	return method, pattern
}

func matchBy(method, pattern string) func(*model.Node) bool {
	return func(node *model.Node) bool {
		return slices.ContainsFunc(methods[method](node), func(word string) bool { return matches(pattern, word) })
	}
}

func matches(pattern, word string) bool {
	pattern, word = strings.ToLower(pattern), strings.ToLower(word)
	matched, _ := doublestar.Match(pattern, word)
	return matched || pattern == word
}

func (s *selector) inProject(name string) string {
	if relative, err := filepath.Rel(s.project.Root, name); err == nil {
		name = relative
	}
	return path.Clean(filepath.ToSlash(name))
}

func (s *selector) reportNoMatch(text, pattern string, wordsOf func(*model.Node) []string) {
	var words []string
	for _, node := range s.project.Nodes {
		words = append(words, wordsOf(node)...)
	}
	s.errorf("the selector %q matches no node%s", text, diag.DidYouMean(pattern, words)).WithHint("xform ls lists the nodes")
}

func (s *selector) state(word string) Set {
	switch asked := State(strings.ToLower(word)); {
	case asked != Modified && asked != Failed:
		s.errorf("unknown selector %q, did you mean %q?", "state:"+word, "state:"+Modified).
			WithHint("a node's state is %s or %s", Modified, Failed)
	case s.isIn == nil:
		s.errorf("state:%s needs a warehouse, which this command does not open", asked)
	default:
		return s.matching(func(node *model.Node) bool { return s.isIn(asked, node) })
	}
	return Set{}
}
