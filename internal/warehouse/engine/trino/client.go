package trino

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	driver "github.com/trinodb/trino-go-client/trino"

	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/sql/dialect/iceberg"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/engine"
)

// discard is a Sink that keeps nothing.
type discard struct{}

func (discard) Columns(sqltype.Columns) error { return nil }
func (discard) Row([]sqltype.Value) error     { return nil }

func (s *session) run(ctx context.Context, sql sqltext.SQL) error {
	return s.send(ctx, sql.String(), discard{})
}

func (s *session) rows(ctx context.Context, sql sqltext.SQL) ([][]sqltype.Value, error) {
	var result engine.Result
	err := s.send(ctx, sql.String(), &result)
	return result.Rows, err
}

func (s *session) send(ctx context.Context, statement string, sink engine.Sink) error {
	return s.exchange(ctx, statement, 0, func(rows *sql.Rows) error { return stream(rows, sink) })
}

// exchange runs a statement for as long as the lease holds, and has read take
// its result. Prefix counts the bytes that the session put before its caller's SQL.
func (s *session) exchange(ctx context.Context, statement string, prefix int, read func(*sql.Rows) error) error {
	if s.lease != nil {
		var stop func()
		ctx, stop = s.lease.guard(ctx)
		defer stop()
	}
	rows, err := s.conn.QueryContext(ctx, statement)
	if err == nil {
		defer func() { _ = rows.Close() }()
		err = read(rows)
		if rows.Err() == nil && !isDriverError(err) {
			return err // It is nil, or the reader's own.
		}
		err = cmp.Or(rows.Err(), err)
	}
	if ctx.Err() != nil {
		s.interrupted = true
		return context.Cause(ctx)
	}
	err = translate(err, statement, prefix)
	_, refused := errors.AsType[*refusal](err)
	s.interrupted = s.interrupted || !refused
	return err
}

func isDriverError(err error) bool {
	_, failed := errors.AsType[*driver.ErrQueryFailed](err)
	return failed
}

func stream(rows *sql.Rows, sink engine.Sink) error {
	types, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	// A statement that fails before its first row must not print a header.
	more := rows.Next()
	if rows.Err() != nil {
		return rows.Err()
	}
	columns := columnsOf(types)
	header := slices.Clone(columns)
	for i := range header {
		if iceberg.IsNested(header[i].Type) {
			header[i].Type = sqltype.JSON
		}
	}
	if err := sink.Columns(header); err != nil {
		return err
	}
	cells := make([]any, len(columns))
	targets := make([]any, len(columns))
	for i := range cells {
		targets[i] = &cells[i]
	}
	for ; more; more = rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		values := make([]sqltype.Value, len(cells))
		for i, cell := range cells {
			values[i] = valueOf(cell, header[i].Type)
		}
		if err := sink.Row(values); err != nil {
			return err
		}
	}
	return rows.Err()
}

// refusal is an *engine.Error that keeps Trino's name for it.
type refusal struct {
	cause *engine.Error
	name  string
}

func (r *refusal) Error() string { return r.cause.Message }
func (r *refusal) Unwrap() error { return r.cause }

// refusedAs reports whether Trino refused a statement with an error of one of some names.
func refusedAs(err error, names ...string) bool {
	refused, found := errors.AsType[*refusal](err)
	return found && slices.Contains(names, refused.name)
}

var linePrefix = lazy.Regexp(`^line \d+:\d+: `)

func translate(err error, statement string, prefix int) error {
	if refused, found := errors.AsType[*driver.ErrTrino](err); found {
		offset := offsetOf(statement, refused.ErrorLocation) - prefix
		message := linePrefix().ReplaceAllString(refused.Message, "")
		return &refusal{&engine.Error{Message: message, Offset: max(offset, -1)}, refused.ErrorName}
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return errors.New("a statement ran into the client's time limit, which is 10 hours unless the url sets query_timeout")
	}
	if request, found := errors.AsType[*url.Error](err); found {
		return fmt.Errorf("no answer from the server: %w", request.Err)
	}
	if failed, found := errors.AsType[*driver.ErrQueryFailed](err); found && failed.StatusCode == http.StatusUnauthorized {
		return errors.New("the server did not accept the user, the password or the token")
	}
	return err
}

func offsetOf(statement string, location driver.ErrorLocation) int {
	offset, number := 0, 0
	for line := range strings.Lines(statement) {
		if number++; number == location.LineNumber {
			return offset + engine.ByteOffset(line, location.ColumnNumber)
		}
		offset += len(line)
	}
	return -1
}
