package selection

import (
	"slices"
	"strings"

	"github.com/xform/xform/internal/project/model"
)

// Matcher returns the test of a selector that looks only at a node's own name,
// path, tags and kind, and so serves before there is a graph. Its error is a diag.List.
func Matcher(root, text string) (func(*model.Node) bool, error) {
	s := selector{project: &model.Project{Root: root}}
	var union [][]func(*model.Node) bool
	for part := range strings.FieldsSeq(text) {
		var intersection []func(*model.Node) bool
		for term := range strings.SplitSeq(part, ",") {
			intersection = append(intersection, s.ownTest(term))
		}
		union = append(union, intersection)
	}
	if len(union) == 0 {
		s.errorf("a selector is empty")
	}
	if s.mistakes != nil {
		return nil, s.mistakes
	}
	return func(node *model.Node) bool {
		fails := func(test func(*model.Node) bool) bool { return !test(node) }
		return slices.ContainsFunc(union, func(all []func(*model.Node) bool) bool { return !slices.ContainsFunc(all, fails) })
	}, nil
}

func (s *selector) ownTest(term string) func(*model.Node) bool {
	parts := termPattern().FindStringSubmatch(term)
	switch {
	case parts == nil:
		s.errorf("a selector has nothing on one side of a comma").
			WithHint("a comma, with no space, keeps the nodes that both sides match; a space joins selectors")
	case parts[3] != term || NeedsState(term):
		s.errorf("the selector %q cannot serve here", term).WithHint("select by a name, tag:x, kind:x or path:x, with no +")
	default:
		if method, pattern := s.parse(term); method != "" {
			return matchBy(method, pattern)
		}
	}
	return nil
}
