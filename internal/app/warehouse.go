package app

import (
	"context"

	"github.com/xform/xform/internal/engine"
	"github.com/xform/xform/internal/state"
	"github.com/xform/xform/internal/target"
)

// Warehouse is a project's target, open.
type Warehouse struct {
	*Project
	Session engine.Session
	Store   state.Store
}

// Open connects to the target. With exclusive access it takes the run lock and
// brings the bookkeeping up to date; with less it creates none.
func (p *Project) Open(ctx context.Context, options engine.Options) (*Warehouse, error) {
	options.Root = p.Root
	session, err := target.Open(ctx, p.Target, options)
	if err != nil {
		return nil, err
	}
	w := &Warehouse{Project: p, Session: session, Store: state.For(p.Target, p.Dialect)}
	if options.Access == engine.Exclusive {
		if err := w.Store.Ensure(ctx, session, p.Target.Schema); err != nil {
			session.Close()
			return nil, err
		}
	}
	return w, nil
}

// Read opens the target read-only, creating nothing.
func (p *Project) Read(ctx context.Context) (engine.Session, error) {
	return target.Open(ctx, p.Target, engine.Options{Access: engine.ReadOnly, Root: p.Root, LockTimeout: DefaultLockTimeout})
}

// Close releases the connection and the run lock.
func (w *Warehouse) Close() error { return w.Session.Close() }
