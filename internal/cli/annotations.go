package cli

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/xform/xform/internal/diag"
)

var (
	escapeMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// annotate has GitHub Actions show a diagnostic beside its line.
func (c *call) annotate(d *diag.Diagnostic) {
	if c.Getenv("GITHUB_ACTIONS") != "true" {
		return
	}
	command := "error"
	if d.Severity == diag.Warning {
		command = "warning"
	}
	if at := d.Position; at.File != "" {
		command += fmt.Sprintf(" file=%s,line=%d,col=%d", escapeProperty.Replace(c.inWorkspace(at.File)), max(at.Line, 1), max(at.Column, 1))
	}
	unplaced := diag.Diagnostic{Message: d.Message, Hint: d.Hint}
	fmt.Fprintf(c.Stderr, "::%s::%s\n", command, escapeMessage.Replace(unplaced.Error()))
}

// inWorkspace gives a project's file from the top of the repository, where GitHub looks for it.
func (c *call) inWorkspace(file string) string {
	if path, err := filepath.Rel(c.Getenv("GITHUB_WORKSPACE"), filepath.Join(c.root, file)); err == nil {
		return filepath.ToSlash(path)
	}
	return file
}
