package sqlscan

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// ParseTree reads a parser's JSON.
func ParseTree(text string) (Tree, error) {
	r := treeReader{text: text, decoder: jsontext.NewDecoder(bytes.NewBufferString(text),
		jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))}
	root, err := r.value()
	if err != nil {
		return nil, Refuse(0, "the SQL is nested too deeply")
	}
	return root.parts, nil
}

// treeReader shares its text with the tree, as copies of it would be most of the cost of reading a query.
type treeReader struct {
	text    string
	decoder *jsontext.Decoder
	// open holds the parts read so far of the nodes and lists that have yet to end.
	open []field
}

func (r *treeReader) value() (f field, err error) {
	if f.kind = r.decoder.PeekKind(); f.kind == jsontext.KindBeginObject || f.kind == jsontext.KindBeginArray {
		f.parts, err = r.parts(f.kind == jsontext.KindBeginObject)
	} else {
		f.text, err = r.scalar()
	}
	return f, err
}

func (r *treeReader) scalar() (string, error) {
	raw, err := r.decoder.ReadValue()
	end := int(r.decoder.InputOffset())
	text := r.text[end-len(raw) : end]
	if strings.Contains(text, `\`) {
		unquoted, _ := jsontext.AppendUnquote(nil, raw) // The decoder has checked it.
		return string(unquoted), err
	}
	return strings.Trim(text, `"`), err
}

func (r *treeReader) parts(areNamed bool) ([]field, error) {
	first := len(r.open)
	_, err := r.decoder.ReadToken()
	for err == nil && r.decoder.PeekKind() != jsontext.KindEndObject && r.decoder.PeekKind() != jsontext.KindEndArray {
		var name string
		if areNamed {
			if name, err = r.scalar(); err != nil {
				return nil, err
			}
		}
		var part field
		part, err = r.value()
		part.name = name
		r.open = append(r.open, part)
	}
	if err == nil {
		_, err = r.decoder.ReadToken()
	}
	parts := append([]field{}, r.open[first:]...)
	r.open = r.open[:first]
	return parts, err
}
