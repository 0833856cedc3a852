package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/sql/dialect/pglock"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/engine"
)

type session struct {
	engine.Transactions
	conn *pgconn.PgConn
	// These serve to open another session like this one.
	url, schema string
	options     engine.Options
	sharesLock  bool
	footing     footing
	// inTransaction is true between the session's own begin and end.
	inTransaction bool
	// unstored is nil where work tables can be created.
	unstored *unstoredTables
}

func newSession(conn *pgconn.PgConn, url, schema string, options engine.Options) *session {
	s := &session{conn: conn, url: url, schema: schema, options: options}
	s.Transactions = engine.Transactions{Run: s.control, Access: options.Access}
	return s
}

func (s *session) Exec(ctx context.Context, sql string) error {
	switch {
	case s.unstored.take(sql):
		return nil
	case s.Access == engine.Exclusive && pglock.MayExclude(sql):
		return s.writeBetweenReaders(ctx, []string{sql})
	}
	sql = s.unstored.around(sql)
	return s.exchange(ctx, sql, func() error { return s.conn.Exec(ctx, sql).Close() })
}

// run sends a statement as it is, whatever the footing.
func (s *session) run(ctx context.Context, sql string) error {
	return s.refusal(ctx, s.conn.Exec(ctx, sql).Close(), sql)
}

func (s *session) Query(ctx context.Context, sql string, sink engine.Sink) error {
	sql = s.unstored.around(sql)
	var sinkErr error
	err := s.exchange(ctx, sql, func() error {
		running, stop := context.WithCancel(ctx)
		defer stop()
		result := s.conn.ExecParams(running, sql, nil, nil, nil, nil)
		if sinkErr = s.Note(stream(result, sink)); sinkErr != nil {
			stop()
		}
		_, err := result.Close()
		return cmp.Or(sinkErr, err)
	})
	return cmp.Or(sinkErr, err)
}

func stream(result *pgconn.ResultReader, sink engine.Sink) error {
	var columns sqltype.Columns
	var readers []reader
	for _, field := range result.FieldDescriptions() {
		t, read := resultType(field.DataTypeOID, field.TypeModifier)
		columns = append(columns, sqltype.Column{Name: field.Name, Type: t})
		readers = append(readers, read)
	}
	more := result.NextRow()
	if !more {
		// A statement that fails before its first row must not print a header.
		if _, err := result.Close(); err != nil {
			return nil //nolint:nilerr // The caller gets it from Close too.
		}
	}
	if err := sink.Columns(columns); err != nil {
		return err
	}
	for ; more; more = result.NextRow() {
		values := make([]sqltype.Value, len(columns))
		for i, cell := range result.Values() {
			if cell != nil {
				values[i] = readers[i](string(cell))
			}
		}
		if err := sink.Row(values); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), engine.CleanupTimeout)
	defer cancel()
	s.leave(ctx)
	return s.conn.Close(ctx)
}

// refusal translates the driver's error, if there is one, about a statement.
func (s *session) refusal(ctx context.Context, err error, sql string) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return s.Note(ctx.Err())
	}
	refused, found := errors.AsType[*pgconn.PgError](err)
	if !found || s.conn.IsClosed() {
		return s.Note(fmt.Errorf("lost the connection to PostgreSQL: %w", err))
	}
	message := refused.Message
	for _, more := range []string{refused.Detail, refused.Hint} {
		if more != "" {
			message += "\n" + more
		}
	}
	return s.Note(&engine.Error{
		Message: message, Hint: hintFor(refused), Offset: engine.ByteOffset(sql, int(refused.Position)),
	})
}

// hintFor goes by the server's routine, since its messages are translated.
func hintFor(refused *pgconn.PgError) string {
	switch {
	case refused.Code == "54000" &&
		slices.Contains([]string{"RelationGetBufferForTuple", "raw_heap_insert"}, refused.Routine):
		return "a row of PostgreSQL holds about 8,000 bytes, where each long text counts as 18: " +
			"keep fewer columns (a source lists those that it wants under columns), or share them out among several nodes"
	case refused.Code == "42701" && systemColumn().MatchString(refused.Message):
		return "PostgreSQL keeps the names xmin, xmax, cmin, cmax, ctid and tableoid for itself: " +
			"choose another with AS, or for a file under columns, as in x_min: {type: double, header: xmin}"
	}
	return ""
}

var systemColumn = lazy.Regexp(`\b(?:[xc]m(?:in|ax)|ctid|tableoid)\b`)

// hasCode reports whether the server refused a statement with one of some SQLSTATEs.
func hasCode(err error, codes ...string) bool {
	refused, found := errors.AsType[*pgconn.PgError](err)
	return found && slices.Contains(codes, refused.Code)
}

func (*session) Quoting() sqltext.Quoting { return sqltext.Standard{} }
