package duckdb

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/warehouse/engine"
)

const lockInterval = 50 * time.Millisecond

// openFiles maps the files that this process has open to their holders.
// DuckDB's own lock keeps out only other processes.
var openFiles sync.Map

// lock attaches the file, which locks it. A writer leaves a note beside it that says who it is.
func (s *session) lock(ctx context.Context, path string, options engine.Options) error {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	holder := options.Holder + ", since " + time.Now().UTC().Format(time.DateTime) + " UTC"
	if other, isOpen := openFiles.LoadOrStore(path, holder); isOpen {
		return &engine.LockError{Holder: other.(string)}
	}
	if err := s.run(ctx, attach(path, s.catalog, options.Access)); err != nil {
		openFiles.Delete(path)
		return asLockError(path, err)
	}
	s.path = path
	if options.Access >= engine.Write {
		// The note is a courtesy, and the lock holds without it.
		_ = os.WriteFile(notePath(path), fmt.Appendf(nil, "%d %s", os.Getpid(), holder), 0o666)
	}
	return nil
}

// asLockError explains why a file could not be attached, if it could not.
func asLockError(path string, err error) error {
	switch {
	case err == nil:
		return nil
	case strings.Contains(err.Error(), "Could not set lock on file") || strings.Contains(err.Error(), "already open in"):
		return &engine.LockError{Holder: holderOf(path, err.Error())}
	}
	return fmt.Errorf("cannot open %s: %w", path, err)
}

func notePath(path string) string { return path + ".lock" }

var conflict = lazy.Regexp(`(?:held|open) in\s+(.*?) \(PID (\d+)\)`)

// holderOf prefers the note to DuckDB's refusal, unless a dead process left it.
func holderOf(path, refusal string) string {
	match := conflict().FindStringSubmatch(refusal)
	if match == nil {
		return "another process"
	}
	note, _ := os.ReadFile(notePath(path))
	if holder, isCurrent := strings.CutPrefix(string(note), match[2]+" "); isCurrent {
		return holder
	}
	return filepath.Base(match[1]) + ", pid " + match[2]
}
