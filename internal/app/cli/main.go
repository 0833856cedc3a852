// Package cli is the command line: flags, help, output and exit codes. What the
// commands do is in package app.
package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/xform/xform/internal/app"
	"github.com/xform/xform/internal/diag"
)

// Process is all that a command knows of its surroundings, so that tests can
// run many commands at once in one process.
type Process struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Dir is the working directory. The empty text is the real one.
	Dir    string
	Getenv func(name string) string
}

// The exit codes.
const (
	exitOK          = 0
	exitFailed      = 1
	exitInvalid     = 2
	exitInterrupted = 130
)

// errReported ends a command with exit code 1 when it has already said why.
var errReported = errors.New("failed")

// MainOfProcess runs the command that this process was started with. A first
// signal cancels it cleanly, and a second one ends the process.
func MainOfProcess() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	collectSeldom()
	return Main(ctx, os.Args[1:], Process{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv})
}

// Main runs one command and returns its exit code.
func Main(ctx context.Context, args []string, process Process) int {
	c := &call{Process: process}
	root := rootCommand(c)
	root.SetArgs(append([]string{}, args...))
	command, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil && c.warnError && c.warnings > 0:
		c.printError(errors.New(app.WarnErrorMessage))
		return exitFailed
	case err == nil:
		return exitOK
	case ctx.Err() != nil:
		c.printError(errors.New("interrupted; finished steps are kept, and the next run does the rest"))
		return exitInterrupted
	case errors.Is(err, errReported):
		return exitFailed
	case c.started == "":
		c.printError(usageError(command, err))
		return exitInvalid
	}
	c.printError(err)
	if app.IsInvalid(err) {
		return exitInvalid
	}
	return exitFailed
}

func usageError(command *cobra.Command, err error) error {
	return &diag.Diagnostic{Message: err.Error(), Hint: "usage: " + command.UseLine() + "; --help says more"}
}
