package trino

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/warehouse/engine"
)

// The run lock is a lease. A session stores a claim under a name of its own and
// then looks again: it holds the lease if no other claim is alive, and steps
// back otherwise. Of two that claim at once, at least one sees the other.

const (
	leasePrefix  = "_xf_lease_"
	lockInterval = time.Second
)

var errLeaseLost = errors.New("the run lock's lease could not be renewed in time, so another run may have taken it")

// claim is a stored record.
type claim struct {
	Holder string `json:"holder"`
	// Expires is by the server's clock.
	Expires time.Time `json:"expires"`
}

func sourceOf(sessionID string) string { return "xform-" + sessionID }

// acquire tries once, and returns the records as they stood when it had the lease.
func (s *session) acquire(ctx context.Context, holder string) (stored, error) {
	asked := time.Now()
	found, err := s.readRivals(ctx)
	if err != nil {
		return found, err
	}
	// The server read its clock after asked, so the stored expiry is never the earlier one.
	ahead := found.now.Sub(asked)
	holder += ", since " + found.now.Format(time.DateTime) + " UTC"
	renewal := func(from time.Time) sqltext.SQL {
		return storeRecord(s.inState(leasePrefix+s.id), claim{holder, from.Add(ahead + s.settings.lease)})
	}
	claimed := time.Now()
	err = s.run(ctx, renewal(claimed))
	if refusedAs(err, "SCHEMA_NOT_FOUND", "NOT_FOUND") {
		if err = s.run(ctx, sqltext.Expr("create schema if not exists {1}", sqltext.Ident(s.stateSchema))); err == nil ||
			refusedAs(err, "SCHEMA_ALREADY_EXISTS", "ALREADY_EXISTS") {
			claimed, s.madeStateSchema = time.Now(), true
			err = s.run(ctx, renewal(claimed))
		}
	}
	if err == nil {
		found, err = s.readRivals(ctx)
	}
	if err != nil {
		tidy, cancel := context.WithTimeout(context.WithoutCancel(ctx), engine.CleanupTimeout)
		defer cancel()
		_ = s.dropRecord(tidy, leasePrefix+s.id) // It expires otherwise.
		return found, err
	}
	s.lease = keepLease(claimed, s.settings.lease, func(ctx context.Context, from time.Time) error {
		_, err := s.pool.ExecContext(ctx, renewal(from).String())
		return err
	})
	return found, nil
}

// readRivals fails with a *engine.LockError if another session's claim is alive.
func (s *session) readRivals(ctx context.Context) (stored, error) {
	found, err := s.readRecords(ctx)
	for name, encoded := range found.encoded {
		if !strings.HasPrefix(name, leasePrefix) || name == leasePrefix+s.id {
			continue
		}
		rival, err := decodeRecord[claim](name, encoded)
		if err != nil {
			return found, err
		}
		if rival.Expires.After(found.now) {
			return found, &engine.LockError{Holder: rival.Holder}
		}
	}
	return found, err
}

// evict stops the queries of those whose claims have expired, and then removes the claims.
func (s *session) evict(ctx context.Context, found stored) error {
	for name := range found.encoded {
		if id, isClaim := strings.CutPrefix(name, leasePrefix); isClaim && id != s.id {
			if err := s.stopQueries(ctx, id); err != nil {
				return err
			}
			if err := s.dropRecord(ctx, name); err != nil {
				return err
			}
		}
	}
	return nil
}

// stopQueries kills a session's queries, and waits until none can commit any more.
func (s *session) stopQueries(ctx context.Context, sessionID string) error {
	for {
		rows, err := s.rows(ctx, sqltext.Expr(`
			select query_id from system.runtime.queries
			where source = {1} and state not in ('FINISHED', 'FAILED')
				and not starts_with(query, 'select query_id from system.runtime.queries') and strpos(query, {2}) = 0`,
			sqltext.Text(sourceOf(sessionID)), sqltext.Text(leasePrefix+s.id)))
		if err != nil || len(rows) == 0 {
			return err
		}
		for _, row := range rows {
			// A query that has just ended or may not be killed is waited for.
			_ = s.run(ctx, sqltext.Expr("call system.runtime.kill_query({1}, 'xform has ended the run of this query')",
				sqltext.Text(row[0].Text)))
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(200 * time.Millisecond):
		}
	}
}

// release gives the lease up. It is left to expire if queries may still be running.
func (s *session) release(ctx context.Context) error {
	if s.lease == nil {
		return nil
	}
	s.lease.stop()
	s.lease = nil
	if s.interrupted {
		if err := s.stopQueries(ctx, s.id); err != nil {
			return err
		}
	}
	return s.dropRecord(ctx, leasePrefix+s.id)
}

// lease is renewed in the background until it is stopped or lost.
type lease struct {
	// held is cancelled once the lease is lost.
	held context.Context
	// validUntil is by the wall clock, which runs on while a laptop sleeps.
	validUntil atomic.Int64
	stop       func()
}

func keepLease(claimed time.Time, length time.Duration, renew func(ctx context.Context, from time.Time) error) *lease {
	held, lose := context.WithCancel(context.Background())
	stopping, stopped := make(chan struct{}), make(chan struct{})
	l := &lease{held: held, stop: func() { close(stopping); <-stopped }}
	// The last sixth is a margin for statements that are on their way.
	extend := func(from time.Time) { l.validUntil.Store(from.Add(length - length/6).UnixNano()) }
	extend(claimed)
	go func() {
		defer close(stopped)
		defer lose()
		for {
			select {
			case <-stopping:
				return
			case <-time.After(length / 6):
			}
			if l.left() <= 0 {
				return
			}
			from := time.Now()
			ctx, cancel := context.WithTimeout(held, l.left())
			if err := renew(ctx, from); err == nil && l.left() > 0 {
				extend(from)
			}
			cancel()
		}
	}()
	return l
}

func (l *lease) left() time.Duration { return time.Until(time.Unix(0, l.validUntil.Load())) }

// guard returns a context that ends with errLeaseLost when the lease does.
func (l *lease) guard(ctx context.Context) (guarded context.Context, stop func()) {
	guarded, cancel := context.WithCancelCause(ctx)
	if l.left() <= 0 {
		cancel(errLeaseLost)
	}
	detach := context.AfterFunc(l.held, func() { cancel(errLeaseLost) })
	return guarded, func() { detach(); cancel(nil) }
}
