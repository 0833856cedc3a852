package engine

import (
	"context"
	"errors"
	"time"
)

// CleanupTimeout bounds the statements that tidy up after an error or a cancellation.
const CleanupTimeout = 10 * time.Second

// Transactions implements Session's Transaction and Write for an engine that has transactions.
type Transactions struct {
	// Run runs one statement.
	Run    func(ctx context.Context, sql string) error
	Access Access

	open bool
	// beginDue is true in an open transaction of which the engine has yet to hear. Many a step sends nothing.
	beginDue bool
	// failure is the first error in the open transaction.
	failure error
}

// Note records a statement's outcome and returns it. Engines answer a commit
// after a failed statement by rolling back in silence, so Transaction must know.
func (t *Transactions) Note(err error) error {
	if t.open && t.failure == nil {
		t.failure = err
	}
	return err
}

// Transaction implements Session. Inside another it is part of that one.
func (t *Transactions) Transaction(ctx context.Context, work func() error) error {
	if t.open {
		return t.Note(work())
	}
	t.open, t.beginDue, t.failure = true, true, nil
	err := work()
	if err == nil {
		err = errors.Join(t.failure, ctx.Err())
	}
	if t.open = false; t.beginDue {
		t.beginDue = false
		return err
	}
	// Interrupting a commit would leave its outcome unknown.
	ctx = context.WithoutCancel(ctx)
	if err == nil {
		return t.Run(ctx, "commit")
	}
	ctx, cancel := context.WithTimeout(ctx, CleanupTimeout)
	defer cancel()
	_ = t.Run(ctx, "rollback") // It fails only where the transaction is gone already.
	return err
}

// Begin must precede each statement that is to be part of the open transaction, if there is one.
func (t *Transactions) Begin(ctx context.Context) error {
	if !t.beginDue {
		return nil
	}
	t.beginDue = false
	return t.Note(t.Run(ctx, "begin"))
}

// Write implements Session.
func (t *Transactions) Write(ctx context.Context, statements []string) error {
	if len(statements) == 0 {
		return nil
	}
	if t.Access < Write {
		return ErrReadOnly
	}
	return t.Transaction(ctx, func() error {
		err := t.Begin(ctx)
		for i := 0; i < len(statements) && err == nil; i++ {
			err = t.Run(ctx, statements[i])
		}
		return err
	})
}
