package trino

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/warehouse/engine"
)

type session struct {
	settings
	// conn keeps the session's properties. The rest of the pool renews the lease.
	pool   *sql.DB
	conn   *sql.Conn
	access engine.Access
	id     string
	// opened ends the upkeep that Close does, if the command is cancelled.
	opened context.Context

	catalog, schema, stateSchema string
	// madeStateSchema is set if the session had to create the schema, for its work tables or its lease.
	madeStateSchema bool
	workTables      map[sqltext.Table]bool
	written         map[sqltext.Table]bool

	lease       *lease
	transaction *transaction
	// interrupted is set once a statement has ended without the server's word, and may still run.
	interrupted bool
	// stuck is why a journal still stands. Nothing more may be written until another session has finished it.
	stuck error
}

// transaction holds back its writes, to journal them together when its work has succeeded.
type transaction struct {
	writes  []string
	failure error
}

func (s *session) Exec(ctx context.Context, sql string) error {
	return s.Query(ctx, sql, discard{})
}

// explainPrefix does not make a statement harmless, as EXPLAIN ANALYZE runs it.
const explainPrefix = `\s*explain\b(?:\s*\([\w\s,]*\)|\s+analyze(?:\s+verbose)?\b)?`

var onlyReads = lazy.Regexp(
	`(?is)^(?:` + explainPrefix + `)?(?:[\s(]|--[^\n]*\n|/\*.*?\*/)*(?:select|with|values|table|show|describe)\b`)

func (s *session) Query(ctx context.Context, sql string, sink engine.Sink) error {
	sql = s.ownWorkTables(sql)
	var err error
	switch change := s.classify(sql); {
	case onlyReads().MatchString(sql):
		err = s.send(ctx, sql, sink)
	case s.isWorkTable(change.table) && s.access != engine.ReadOnly:
		err = s.changeWorkTable(ctx, sql, change, sink)
	case s.access < engine.Write:
		err = engine.ErrReadOnly
	case s.stuck != nil:
		err = s.stuck
	default:
		err = s.change(ctx, sql, sink)
	}
	return s.note(err)
}

func (s *session) note(err error) error {
	if s.transaction != nil && s.transaction.failure == nil {
		s.transaction.failure = err
	}
	return err
}

// Transaction covers what Write is given. Any other statement takes effect at once.
func (s *session) Transaction(ctx context.Context, work func() error) error {
	if s.transaction != nil {
		return s.note(work())
	}
	open := &transaction{}
	s.transaction = open
	err := work()
	s.transaction = nil
	if err == nil {
		err = open.failure
	}
	if err != nil {
		return err
	}
	return s.commit(ctx, open.writes)
}

func (s *session) Write(ctx context.Context, statements []string) error {
	if len(statements) > 0 && s.access < engine.Write {
		return engine.ErrReadOnly
	}
	return s.Transaction(ctx, func() error {
		for _, statement := range statements {
			if !s.putsOffDrop(statement) {
				s.transaction.writes = append(s.transaction.writes, s.ownWorkTables(statement))
			}
		}
		if !slices.ContainsFunc(statements, func(statement string) bool { return s.classify(statement).verb == "alter" }) {
			return nil
		}
		// The rest of the transaction may read the new columns.
		writes := s.transaction.writes
		s.transaction.writes = nil
		return s.commit(ctx, writes)
	})
}

func (s *session) Close() error {
	if s.pool == nil {
		return nil
	}
	var upkeep error
	if s.lease != nil && s.stuck == nil && s.opened.Err() == nil {
		upkeep = s.maintain(s.opened)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.opened), tidyTimeout)
	defer cancel()
	err := errors.Join(upkeep, s.dropOwnWorkTables(ctx), s.release(ctx), s.dropStateSchema(ctx), s.conn.Close(),
		s.pool.Close())
	s.pool = nil
	return err
}

func (*session) Quoting() sqltext.Quoting { return sqltext.Standard{} }
