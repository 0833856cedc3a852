package sqlscan

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/xform/xform/internal/sql/dialect"
)

// Tree is a node of a parser's tree, as JSON gave it, and is never changed. A field that is
// absent, or of another type than the one asked for, reads as the zero value.
type Tree []field

// field is a member of a node, or an item of a list.
type field struct {
	name string
	kind jsontext.Kind
	// text is a string or a number's digits, and parts are the fields of a node or the items of a list.
	text  string
	parts []field
}

func (t Tree) field(name string, kind jsontext.Kind) field {
	for i := range slices.Backward(t) {
		if t[i].name == name && t[i].kind == kind {
			return t[i]
		}
	}
	return field{}
}

// Only returns the node without its other fields.
func (t Tree) Only(names ...string) Tree {
	return slices.DeleteFunc(slices.Clone(t), func(f field) bool { return !slices.Contains(names, f.name) })
}

// Without returns the node without one of its fields.
func (t Tree) Without(name string) Tree {
	return slices.DeleteFunc(slices.Clone(t), func(f field) bool { return f.name == name })
}

// Fields yields the name of each field, with the node that it holds or nil.
func (t Tree) Fields(yield func(string, Tree) bool) {
	for _, f := range t {
		if !yield(f.name, Tree{f}.Node(f.name)) {
			return
		}
	}
}

// Node returns the node at the end of a path of fields.
func (t Tree) Node(path ...string) Tree {
	for _, name := range path {
		t = t.field(name, jsontext.KindBeginObject).parts
	}
	return t
}

// Nodes returns the nodes in a field: one, or those of lists at any depth.
func (t Tree) Nodes(name string) []Tree {
	if node := t.Node(name); node != nil {
		return []Tree{node}
	}
	return t.field(name, jsontext.KindBeginArray).appendNodes(nil)
}

func (f field) appendNodes(nodes []Tree) []Tree {
	if f.kind == jsontext.KindBeginObject {
		return append(nodes, f.parts)
	}
	for _, item := range f.parts {
		nodes = item.appendNodes(nodes)
	}
	return nodes
}

// Children returns the nodes directly below, in the order of their fields' names, but for those in one field.
func (t Tree) Children(except string) (nodes []Tree) {
	holders := make([]*field, 0, 8)
	for i := range t {
		if t[i].parts != nil && t[i].name != except {
			holders = append(holders, &t[i])
		}
	}
	slices.SortFunc(holders, func(a, b *field) int { return cmp.Compare(a.name, b.name) })
	for _, holder := range holders {
		nodes = holder.appendNodes(nodes)
	}
	return nodes
}

// Lists returns a field that is a list of lists of nodes.
func (t Tree) Lists(name string) [][]Tree {
	items := t.field(name, jsontext.KindBeginArray).parts
	lists := make([][]Tree, len(items))
	for i, item := range items {
		lists[i] = item.appendNodes(nil)
	}
	return lists
}

// Text returns a field that is a string.
func (t Tree) Text(name string) string { return t.field(name, jsontext.KindString).text }

// Texts returns a field that is a list of strings.
func (t Tree) Texts(name string) []string {
	items := t.field(name, jsontext.KindBeginArray).parts
	texts := make([]string, len(items))
	for i, item := range items {
		if item.kind == jsontext.KindString {
			texts[i] = item.text
		}
	}
	return texts
}

// Flag returns a field that is a boolean.
func (t Tree) Flag(name string) bool {
	return t.field(name, jsontext.KindTrue).kind == jsontext.KindTrue
}

// Number returns a field that is a whole number.
func (t Tree) Number(name string) int {
	number, _ := strconv.Atoi(cmp.Or(t.field(name, jsontext.KindNumber).text, "0"))
	return number
}

// Offset returns a field that is a place in the SQL, or 0 where the parser kept none.
func (t Tree) Offset(name string) int {
	if offset := t.Number(name); offset > 0 && offset < 1<<31 {
		return offset
	}
	return 0
}

// Scope holds the names that enclosing WITH clauses or lambdas bind. Nil binds none.
type Scope struct {
	name  string
	outer *Scope
}

// With returns the scope inside which one more name is bound.
func (s *Scope) With(name string) *Scope { return &Scope{name, s} }

// Binds reports whether the scope holds a name.
func (s *Scope) Binds(name string) bool {
	for ; s != nil; s = s.outer {
		if s.name == name {
			return true
		}
	}
	return false
}

// Named returns the reference that a dotted name makes.
func Named(path []string, offset int) dialect.Reference {
	reference := dialect.Reference{Offset: offset}
	for _, part := range path {
		reference.Qualifier, reference.Name = reference.Name, part
	}
	return reference
}

// InOrder sorts references as they stand in the SQL, each place once.
func InOrder(references []dialect.Reference) []dialect.Reference {
	slices.SortStableFunc(references, func(a, b dialect.Reference) int { return cmp.Compare(a.Offset, b.Offset) })
	return slices.Compact(references)
}
