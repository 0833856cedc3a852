package diag

import "strings"

// Severity says whether a diagnostic stops the command.
type Severity int

// The severities.
const (
	Error Severity = iota
	Warning
)

// Diagnostic is one mistake, or one warning, with its place.
type Diagnostic struct {
	Severity Severity
	Position Position
	Message  string
	Hint     string
}

func (d *Diagnostic) Error() string {
	text := d.Message
	if d.Position.File != "" {
		text = d.Position.String() + ": " + text
	}
	if d.Hint != "" {
		text += "\nhint: " + d.Hint
	}
	return text
}

// List holds every diagnostic of one pass over a project.
type List []*Diagnostic

func (l List) Error() string {
	lines := make([]string, len(l))
	for i, d := range l {
		lines[i] = d.Error()
	}
	return strings.Join(lines, "\n")
}
