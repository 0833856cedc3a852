package compiler

import (
	"errors"
	"slices"
	"strings"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/project/decode"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/project/selection"
)

// defaultsKeys are those of an entry of defaults that xform.yaml itself reads. The others are the nodes'.
type defaultsKeys struct {
	Select decode.Value[[]string] `yaml:"select,required" doc:"The nodes that get the entry's other keys, by name, path:, tag: or kind:."`
	Tags   []string               `yaml:"tags" doc:"Labels to add to those of the nodes."`
}

// defaultsEntry gives keys to the nodes that its selector matches.
type defaultsEntry struct {
	defaultsKeys
	matches func(*model.Node) bool
	keys    decode.Document
}

// notDefaulted are the keys that make a node the one that it is.
var notDefaulted = []string{"kind", "name", "sql", "sql_file", "renamed_from"}

// defaultedKeys lists the keys of all kinds that an entry may give.
func defaultedKeys() (keys []string) {
	for _, entry := range kinds {
		keys = append(keys, decode.KeysOf(entry.emptyKeys()...)...)
	}
	return sortedSet(slices.DeleteFunc(keys, func(key string) bool { return slices.Contains(notDefaulted, key) }))
}

func readDefaults(root string, written []decode.Document, mistakes *diag.List) (entries []defaultsEntry) {
	if len(written) == 0 {
		return nil
	}
	known := append(defaultedKeys(), "select")
	for _, document := range written {
		entry := defaultsEntry{keys: document.Without("tags").Without(notDefaulted...)}
		*mistakes = append(*mistakes, document.Peek(&entry.defaultsKeys)...)
		for _, key := range document.Keys() {
			if slices.Contains(notDefaulted, key.V) {
				mistakes.Errorf(key.At, "%s cannot be a default", key.V).WithHint("give it to each node")
			} else if !slices.Contains(known, key.V) {
				mistakes.Errorf(key.At, "unknown key %q%s", key.V, diag.DidYouMean(key.V, known))
			}
		}
		if !entry.Select.Set {
			continue
		}
		var err error
		if entry.matches, err = selection.Matcher(root, strings.Join(entry.Select.V, " ")); err == nil {
			entries = append(entries, entry)
		}
		wrong, _ := errors.AsType[diag.List](err)
		for _, mistake := range wrong {
			mistake.Position = entry.Select.At
		}
		*mistakes = append(*mistakes, wrong...)
	}
	return entries
}

// withDefaults lays the node's document over the entries that match it, and adds their tags to its own.
// An entry sees the tags that earlier ones have added.
func (b *builder) withDefaults(document decode.Document, base ...decode.Document) decode.Document {
	defaults := base
	for i, entry := range b.defaults.entries {
		if !entry.matches(b.node) {
			continue
		}
		b.matchedDefaults = append(b.matchedDefaults, i)
		defaults = append(defaults, entry.keys)
		for _, tag := range entry.Tags {
			if !slices.Contains(b.node.Tags, tag) {
				b.node.Tags = append(b.node.Tags, tag)
			}
		}
	}
	// A view passes over the defaults that only stored rows can use.
	var keys materializeKeys
	if len(b.matchedDefaults) > 0 && (b.node.Kind == model.KindTable || b.node.Kind == model.KindDataset) {
		_ = document.Over(defaults...).Peek(&keys) // Decoding it in full reports its mistakes.
	}
	if keys.isView() {
		for i := range defaults {
			defaults[i] = defaults[i].Without(notForViews...)
		}
	}
	return document.Over(defaults...)
}

// isDefault reports whether a setting of a node stands in xform.yaml.
func isDefault(at diag.Position) bool { return at.File == projectFile }

// idleDefaults warns of each entry that matches no node: misspelt, it would leave them all without their keys.
func (c *compilation) idleDefaults(builders []*builder) (warnings diag.List) {
	for i, entry := range c.defaults.entries {
		if len(builders) > 0 &&
			!slices.ContainsFunc(builders, func(b *builder) bool { return slices.Contains(b.matchedDefaults, i) }) {
			warnings.Errorf(entry.Select.At, "the selector %q matches no node", strings.Join(entry.Select.V, " ")).
				WithHint("xform ls lists the nodes").Severity = diag.Warning
		}
	}
	return warnings
}
