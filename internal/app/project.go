// Package app holds the use cases that the commands and the scheduler share.
package app

import (
	"context"
	"errors"
	"time"

	"github.com/xform/xform/internal/dialect"
	"github.com/xform/xform/internal/engine"
	"github.com/xform/xform/internal/model"
)

// DefaultLockTimeout is how long a command waits for another run to end.
const DefaultLockTimeout = time.Minute

// Project is a compiled project with its target's dialect.
type Project struct {
	*model.Project
	Dialect dialect.Dialect
}

// Selection is the values of --select and --exclude. The zero value selects every node.
type Selection struct{ Select, Exclude []string }

// Read opens the target read-only, creating nothing.
func (p *Project) Read(context.Context) (engine.Session, error) { return nil, errors.ErrUnsupported }
