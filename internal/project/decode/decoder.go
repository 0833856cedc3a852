package decode

import (
	"fmt"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/xform/xform/internal/diag"
)

type decoder struct {
	file     *file
	mistakes diag.List
}

// place is a YAML value, with the key and the field that it stands under.
type place struct {
	node, key *yaml.Node
	field     *field
}

// shape is a type of this package that reads and describes itself.
type shape interface {
	decode(d *decoder, p place) bool
	schema(f *field) *Schema
}

// placed is a type that can be marked as given wrongly, so that it is not also reported as missing.
type placed interface{ place(at diag.Position) }

func (d *decoder) errorf(node *yaml.Node, format string, args ...any) *diag.Listed {
	return d.mistakes.Errorf(d.file.position(node), format, args...)
}

// wrongShape reports a value that is not what its key takes, and returns false.
func (d *decoder) wrongShape(p place, wanted string) bool {
	found := fmt.Sprintf("%q", p.node.Value)
	switch {
	case p.node.Kind == yaml.MappingNode:
		found = "a map"
	case p.node.Kind == yaml.SequenceNode:
		found = "a list"
	case isNull(p.node):
		found = "empty"
	case len(found) > 40 || p.key == nil || diag.LooksSecret(p.node.Value):
		found = "a text"
	}
	mistake := d.errorf(p.node, "%s must be %s, not %s", p.field.key, wanted, found)
	switch {
	case startsWithVar(p.node):
		mistake.Hint = "quote a value that starts with {{"
	case wanted == aDuration && calendarLength().MatchString(p.node.Value):
		mistake.Hint = "months and years have no fixed length: count them in days or weeks"
	}
	return false
}

func startsWithVar(node *yaml.Node) bool {
	return node.Kind == yaml.MappingNode && len(node.Content) > 0 && node.Content[0].Kind == yaml.MappingNode
}

func (d *decoder) into(p place, target any) bool { return d.value(p, reflect.ValueOf(target).Elem()) }

// value fills out, and reports whether the YAML had a shape that fits it.
func (d *decoder) value(p place, out reflect.Value) bool {
	p.node = followAlias(p.node)
	if custom, is := out.Addr().Interface().(shape); is {
		return custom.decode(d, p)
	}
	if reader := scalarOf(out.Type()); reader != nil {
		return d.scalar(p, reader, out)
	}
	if out.Kind() == reflect.Slice {
		return d.list(p, out)
	}
	return d.object(p, slotsOf(out), false)
}

func (d *decoder) list(p place, out reflect.Value) bool {
	items := []*yaml.Node{p.node}
	if p.node.Kind == yaml.SequenceNode {
		items = p.node.Content
	}
	out.Set(reflect.MakeSlice(out.Type(), 0, len(items)))
	for _, item := range items {
		element := reflect.New(out.Type().Elem()).Elem()
		if d.value(place{item, p.key, p.field}, element) {
			out.Set(reflect.Append(out, element))
		}
	}
	return out.Len() == len(items)
}

func (d *decoder) object(p place, slots []slot, partial bool) bool {
	if p.node.Kind != yaml.MappingNode {
		if i := slices.IndexFunc(slots, func(s slot) bool { return s.short }); i >= 0 {
			short := *slots[i].field
			short.key = p.field.key
			return d.value(place{p.node, p.key, &short}, slots[i].value)
		}
		return d.wrongShape(p, "a map of keys and values")
	}
	given := make([]bool, len(slots))
	var unknown []pair
	for _, entry := range d.pairs(p.node) {
		i := slices.IndexFunc(slots, func(s slot) bool { return s.key == entry.key.Value })
		switch {
		case i < 0:
			unknown = append(unknown, entry)
		case entry.value == nil:
			given[i] = d.markGiven(slots[i], entry.key)
		case !isNull(entry.value) || slots[i].literal && entry.value.Value != "":
			given[i] = true
			d.value(place{entry.value, entry.key, slots[i].field}, slots[i].value)
		}
	}
	if partial {
		unknown = slices.DeleteFunc(unknown, func(entry pair) bool { return !meansMissingKey(entry.key.Value, slots, given) })
	}
	d.reportUnknown(unknown, slots, given)
	for i, s := range slots {
		if s.required && !given[i] {
			d.errorf(p.node, "the key %q is missing", s.key).Hint = s.doc
		}
	}
	return true
}

func meansMissingKey(word string, slots []slot, given []bool) bool {
	for i, s := range slots {
		if s.required && !given[i] && diag.Nearest(word, []string{s.key}) != "" {
			return true
		}
	}
	return false
}

func (d *decoder) markGiven(s slot, key *yaml.Node) bool {
	if target, is := s.value.Addr().Interface().(placed); is {
		target.place(d.file.position(key))
	}
	return true
}

const quotingHint = "put a space after each colon, and inside {...} quote a value that holds a comma"

func (d *decoder) reportUnknown(unknown []pair, slots []slot, given []bool) {
	if len(unknown) == 0 {
		return
	}
	keys := make([]string, len(slots))
	for i, s := range slots {
		keys[i] = s.key
	}
	nextToSecret := slices.ContainsFunc(keys, func(key string) bool { return diag.LooksSecret(key + ":") })
	for _, entry := range unknown {
		// A key with no value, among keys that take a secret, may be the part of it after a comma.
		if diag.LooksSecret(entry.key.Value) || entry.bare() && nextToSecret {
			d.errorf(entry.key, "unknown key").Hint = quotingHint
			continue
		}
		mistake := d.errorf(entry.key, "unknown key %q%s", entry.key.Value, diag.DidYouMean(entry.key.Value, keys))
		switch i := slices.Index(keys, diag.Nearest(entry.key.Value, keys)); {
		case i >= 0:
			given[i] = given[i] || d.markGiven(slots[i], entry.key)
		case entry.bare():
			mistake.Hint = quotingHint
		default:
			mistake.Hint = "the keys here are " + diag.Join(keys, "and")
		}
	}
}
