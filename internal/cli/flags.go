package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/xform/xform/internal/app"
	"github.com/xform/xform/internal/report"
)

var formats = []string{string(report.Table), string(report.JSON), string(report.CSV)}

func (c *call) addGlobalFlags(root *cobra.Command) {
	c.output.Format = report.Table
	c.vars = map[string]string{}
	flags := root.PersistentFlags()
	flags.StringVarP(&c.projectDir, "project-dir", "C", "", "use the project in `DIR`")
	flags.StringVarP(&c.target, "target", "t", "", "use the target `NAME` from xform.yaml")
	flags.Func("var", "set a variable, as `NAME=VALUE` (repeatable)", c.setVar)
	flags.Func("now", "use `TIME` as the run's clock, in UTC unless it has an offset", c.setNow)
	flags.Func("format", "print rows as a `table`, json or csv", c.setFormat)
	flags.BoolVar(&c.output.EscapeFormulas, "escape-formulas", false, "in CSV, keep spreadsheets from running text as a formula")
	flags.BoolVarP(&c.quiet, "quiet", "q", false, "print only results, warnings and errors")
	flags.BoolVarP(&c.verbose, "verbose", "v", false, "also print each SQL statement and its time")
	flags.BoolVar(&c.noColor, "no-color", false, "print without colour, as NO_COLOR does")
	flags.BoolVar(&c.warnError, "warn-error", false, "exit with 1 after a warning")
	_ = root.MarkPersistentFlagDirname("project-dir")
	_ = root.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
}

func (c *call) setVar(text string) error {
	name, value, found := strings.Cut(text, "=")
	if name = strings.TrimSpace(name); !found || name == "" {
		return errors.New("write it as NAME=VALUE")
	}
	c.vars[name] = value
	return nil
}

func (c *call) setFormat(text string) error {
	name := strings.ToLower(text)
	if !slices.Contains(formats, name) {
		return fmt.Errorf("the formats are %s", strings.Join(formats, ", "))
	}
	c.output.Format = report.Format(name)
	return nil
}

func (c *call) setNow(text string) (err error) {
	c.now, err = parseTime(text)
	return err
}

// parseTime reads a time on the command line as it would be read in a file.
func parseTime(text string) (time.Time, error) {
	return time.Parse(time.DateOnly, text)
}

// selectionFlags adds --select and --exclude to a command.
func selectionFlags(command *cobra.Command) *app.Selection {
	var selection app.Selection
	command.Flags().StringArrayVarP(&selection.Select, "select", "s", nil,
		"take only these `NODES`: name, glob*, +name, name+, tag:x, kind:x, path:x, state:modified")
	command.Flags().StringArrayVar(&selection.Exclude, "exclude", nil, "leave out these `NODES`")
	return &selection
}

// lockTimeoutFlag adds --lock-timeout to a command that writes.
func lockTimeoutFlag(command *cobra.Command) *time.Duration {
	timeout := app.DefaultLockTimeout
	command.Flags().Func("lock-timeout", "wait up to `DURATION` for another run to end (default 60s)", func(text string) (err error) {
		if strings.Trim(text, "0123456789.") == "" {
			text += "s"
		}
		if timeout, err = time.ParseDuration(text); err != nil || timeout < 0 {
			return errors.New("write it as 30s or 5m")
		}
		return nil
	})
	return &timeout
}
