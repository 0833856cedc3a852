package compiler

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/decode"
	"github.com/xform/xform/internal/project/model"
)

const reservedPrefix = "_xf_"

var notInName = lazy.Regexp(`\W+`)

// nodeName returns the name given, or else the file's stem.
func (b *builder) nodeName() string {
	if b.common.Name.Set {
		return b.tableName(b.common.Name)
	}
	file := path.Base(b.node.Position.File)
	stem := strings.TrimSuffix(file, path.Ext(file))
	switch {
	case b.definition == nil, b.common.Name.Given():
		return strings.ToLower(stem)
	case notInName().MatchString(stem):
		name := strings.ToLower(notInName().ReplaceAllString(stem, "_"))
		b.errorf(b.node.Position, "the node takes its name from its file, and %q holds more than letters, digits and _", stem).
			WithHint("add name: %s", name)
		return name
	}
	return b.tableName(decode.Value[string]{V: stem, At: b.node.Position})
}

// tableName checks the name of a node or a stream, and returns it in lower case.
func (b *builder) tableName(given decode.Value[string]) string {
	name := strings.ToLower(given.V)
	switch {
	case name == "":
		b.errorf(given.At, "a name cannot be empty")
	case notInName().MatchString(name):
		b.errorf(given.At, "the name %q holds more than letters (a to z), digits and _", given.V).
			WithHint("write %s", notInName().ReplaceAllString(name, "_"))
	case strings.HasPrefix(name, reservedPrefix):
		b.errorf(given.At, "names that start with %s are kept for xform's work tables", reservedPrefix)
	default:
		b.checkLength(name, given.At, &b.diagnostics)
	}
	return name
}

func (c *compilation) checkLength(name string, at diag.Position, mistakes *diag.List) {
	if limit := c.dialect.Limits().IdentifierBytes; limit > 0 && len(name) > limit {
		mistakes.Errorf(at, "the name %s is over the limit of %d bytes on %s", name, limit, c.dialect.Name()).
			WithHint("shorten it by %d", len(name)-limit)
	}
}

func (b *builder) namedAt() diag.Position { return cmp.Or(b.common.Name.At, b.node.Position) }

// register claims the name of each table and view, and returns the nodes, each name once, by name.
func (c *compilation) register(builders []*builder) []*builder {
	c.byName, c.relations, c.streams = map[string]*builder{}, map[string]relation{}, map[string][]*builder{}
	for _, b := range builders {
		switch first := c.byName[b.node.Name]; {
		case first == nil || first.definition == nil:
			c.byName[b.node.Name] = b
		case b.definition != nil && isSQLFile(b.node.Position.File) && !isSQLFile(first.node.Position.File):
			b.errorf(b.namedAt(), "the name %q is already used at %s", b.node.Name, first.namedAt()).
				WithHint("a .sql file is a node of its own, unless a definition names it with sql_file")
		case b.definition != nil && !b.common.Name.Given():
			b.errorf(b.namedAt(), "the name %q is already used at %s", b.node.Name, first.namedAt()).
				WithHint("a node with no name takes its file's; give this one a name")
		case b.definition != nil:
			b.errorf(b.namedAt(), "the name %q is already used at %s", b.node.Name, first.namedAt()).
				WithHint("each node needs its own name, and letter case does not count")
		}
	}
	c.names = slices.Sorted(maps.Keys(c.byName))
	nodes := make([]*builder, len(c.names))
	for i, name := range c.names {
		nodes[i] = c.byName[name]
		c.registerRelations(nodes[i])
	}
	for stream, activities := range c.streams {
		c.claim(stream, relation{stream: stream}, "a stream, written by "+activities[0].node.Name, activities[0])
	}
	return nodes
}

func (c *compilation) registerRelations(b *builder) {
	if activity := activityOf(b.node); activity != nil {
		c.streams[activity.Stream] = append(c.streams[activity.Stream], b)
	} else if b.node.Kind != model.KindTest {
		c.relations[b.node.Name] = relation{owners: []*builder{b}}
	}
	for _, derived := range b.derived {
		c.claimView(b, derived, relation{owners: []*builder{b}})
	}
}

func (c *compilation) registerEnrichedView(b *builder) {
	activity := activityOf(b.node)
	if activity == nil || len(activity.EnrichedBy) == 0 {
		return
	}
	view := relation{owners: []*builder{b}, stream: activity.Stream}
	for _, enrichment := range activity.EnrichedBy {
		view.owners = append(view.owners, c.byName[enrichment.Name])
	}
	c.claimView(b, model.Enriched, view)
}

func (c *compilation) claimView(b *builder, derived model.Derived, view relation) {
	if !b.broken {
		c.checkLength(derived.Of(b.node.Name), b.namedAt(), &b.diagnostics)
	}
	c.claim(derived.Of(b.node.Name), view, fmt.Sprintf("a view of the %s %s", b.node.Kind, b.node.Name), b)
}

// claim gives a name to a stream or a view, unless something else has it.
func (c *compilation) claim(name string, claimed relation, what string, claimant *builder) {
	if node := c.byName[name]; node != nil && node.definition != nil {
		node.errorf(node.namedAt(), "the name %q is taken by %s", name, what).WithHint("give this node another name")
	} else if _, taken := c.relations[name]; taken {
		claimant.errorf(claimant.namedAt(), "%q would be both a stream and a view", name).
			WithHint("give the stream another name")
	}
	c.relations[name] = claimed
}

// maxSuggestions bounds the searches for a near name, each of which reads every name.
const maxSuggestions = 50

func (c *compilation) suggestNode(name string, fits func(*builder) bool) string {
	if c.suggestions++; c.suggestions > maxSuggestions {
		return ""
	}
	return diag.DidYouMean(name,
		slices.DeleteFunc(slices.Clone(c.names), func(other string) bool { return !fits(c.byName[other]) }))
}
