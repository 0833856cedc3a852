// Package diag describes mistakes in users' files: where they are, and how to mend them.
package diag

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Position is a place in a user's file. File is relative to the project root;
// Line and Column count from 1, and are 0 when unknown.
type Position struct {
	File   string
	Line   int
	Column int
}

func (p Position) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Snippet is text cut from a user's file, such as the SQL in a YAML block.
type Snippet struct {
	Text  string
	Start Position
	// Indent is the number of columns that the file has before each later line of Text.
	Indent int
}

// IsZero reports whether the user gave no text.
func (s Snippet) IsZero() bool { return s.Text == "" }

// PositionAt returns the place in the file of a byte offset in Text.
func (s Snippet) PositionAt(offset int) Position {
	before := s.Text[:max(0, min(offset, len(s.Text)))]
	at := s.Start
	if lastBreak := strings.LastIndexByte(before, '\n'); lastBreak >= 0 {
		at.Line += strings.Count(before, "\n")
		at.Column = s.Indent + 1
		before = before[lastBreak+1:]
	}
	at.Column += utf8.RuneCountInString(before)
	return at
}
