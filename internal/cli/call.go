package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/xform/xform/internal/app"
	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/report"
)

// call is one use of the command line: its surroundings and its global flags.
type call struct {
	Process
	projectDir, target string
	vars               map[string]string
	// now is zero unless --now is given.
	now                                time.Time
	output                             report.Options
	quiet, verbose, noColor, warnError bool

	started  bool
	warnings int
}

// path resolves a path that was given on the command line.
func (c *call) path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.Dir, path)
}

// compile reads the project, and prints its warnings.
func (c *call) compile() (*app.Project, error) { return nil, errors.ErrUnsupported }

// say prints a line of progress to standard error, unless --quiet is given.
func (c *call) say(format string, args ...any) {
	if !c.quiet {
		fmt.Fprintf(c.Stderr, format+"\n", args...)
	}
}

// warn prints a warning, which --warn-error turns into exit code 1.
func (c *call) warn(warning *diag.Diagnostic) {
	c.warnings++
	fmt.Fprintln(c.Stderr, "warning:", warning)
}

func (c *call) printError(err error) { fmt.Fprintln(c.Stderr, "error:", err) }
