package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/xform/xform/internal/sql/dialect/pglock"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/warehouse/engine"
)

// Write implements engine.Session.
func (s *session) Write(ctx context.Context, statements []string) error {
	if s.Access != engine.Exclusive || !slices.ContainsFunc(statements, pglock.MayExclude) {
		return s.Transactions.Write(ctx, statements)
	}
	return s.writeBetweenReaders(ctx, statements)
}

// readers are the sessions that were in the way of a statement.
type readers struct {
	statement, description string
	// transaction stays the same for as long as they all do.
	transaction string
	areVacuums  bool
}

// writeBetweenReaders tries for as long as the lock timeout allows, as package pglock describes.
func (s *session) writeBetweenReaders(ctx context.Context, statements []string) error {
	err := s.Transaction(ctx, func() error {
		if err := s.Begin(ctx); err != nil {
			return err
		}
		var last readers
		return engine.AwaitLock(ctx, s.options, lockInterval, func() (err error) {
			if last.transaction != "" && !last.areVacuums {
				if now, err := s.readersOf(ctx, last.statement); err != nil || now.transaction == last.transaction {
					return cmp.Or(err, last.held())
				}
			}
			last, err = s.tryWrite(ctx, statements, last.areVacuums)
			return err
		})
	})
	if held, isHeld := errors.AsType[*engine.LockError](err); isHeld {
		return &engine.Error{
			Message: fmt.Sprintf("the change had to wait for %s, and gave up after %s", held.Holder, held.Waited),
			Hint:    pglock.ReadersHint, Offset: -1,
		}
	}
	return err
}

func (r readers) held() error {
	return &engine.LockError{Holder: "a reader of " + cmp.Or(r.description, "one of its tables")}
}

const lockNotAvailable = "55P03"

func (s *session) tryWrite(ctx context.Context, statements []string, outwaitVacuums bool) (readers, error) {
	moment := pglock.Moment
	if outwaitVacuums {
		moment = pglock.VacuumMoment
	}
	if err := s.run(ctx, "savepoint _xf_try"); err != nil {
		return readers{}, err
	}
	for _, statement := range statements {
		sent := statement
		if pglock.MayExclude(statement) {
			sent = "set local lock_timeout = '" + moment + "'; " + statement + "\n; set local lock_timeout to default"
		}
		err := s.conn.Exec(ctx, sent).Close()
		if err == nil {
			continue
		}
		if !hasCode(err, lockNotAvailable) {
			return readers{}, s.refusal(ctx, err, statement)
		}
		if err := s.run(ctx, "rollback to _xf_try; release _xf_try"); err != nil {
			return readers{}, err
		}
		found, err := s.readersOf(ctx, statement)
		return found, cmp.Or(err, found.held())
	}
	return readers{}, s.run(ctx, "release _xf_try")
}

func (s *session) readersOf(ctx context.Context, statement string) (readers, error) {
	if err := s.run(ctx, "select pg_stat_clear_snapshot()"); err != nil {
		return readers{}, err
	}
	rows, err := engine.Rows(ctx, s, pglock.Readers(sqltext.Text(statement)))
	if err != nil {
		return readers{}, err
	}
	return readers{statement, rows[0][0].Text, rows[0][1].Text, rows[0][2].Bool()}, nil
}
