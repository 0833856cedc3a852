package duckdb

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strconv"
	"strings"

	driver "github.com/duckdb/duckdb-go/v2"

	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/warehouse/engine"
)

type session struct {
	engine.Transactions
	instance
	// path is the attached file, or "".
	path    string
	catalog string
	schema  string
	// usualThreads is 0 unless the instance has been given fewer.
	usualThreads int64
	// checkpointsEarly is true from foreseeCheckpoint to the end of the transaction.
	checkpointsEarly bool
	// reached maps the files of other targets to their catalogs. Their borrowed schemas end the search path.
	reached  map[string]string
	borrowed []sqltext.Table
}

// control runs the statements of engine.Transactions. A read needs none, as no other process can change the file.
func (s *session) control(ctx context.Context, sql string) error {
	if sql == "begin" {
		// Interrupted, it would leave unknown whether there is a transaction to end.
		ctx = context.WithoutCancel(ctx)
	}
	err := s.Exec(ctx, sql)
	if sql != "begin" {
		s.restoreCheckpoints(ctx)
	}
	if sql == "rollback" {
		err = errors.Join(err, s.restoreThreads(ctx))
	}
	return err
}

func (s *session) Exec(ctx context.Context, sql string) error {
	if err := s.Begin(ctx); err != nil {
		return err
	}
	if err := s.execute(ctx, sql, nil); err != nil {
		return s.refusal(ctx, err, 0)
	}
	return s.noticeSchema(ctx, sql)
}

// Write gives up the catalog's name before a schema takes it, as a transaction would see both names.
func (s *session) Write(ctx context.Context, statements []string) error {
	for _, statement := range statements {
		if match := createsSchema().FindStringSubmatch(statement); match != nil && strings.EqualFold(match[1], s.catalog) {
			if err := s.renameCatalog(ctx); err != nil {
				return err
			}
		}
	}
	return s.Transactions.Write(ctx, statements)
}

func (s *session) noticeSchema(ctx context.Context, sql string) error {
	if !createsSchema().MatchString(sql) {
		return nil
	}
	return s.resolveNames(ctx)
}

func (s *session) run(ctx context.Context, sql sqltext.SQL) error { return s.Exec(ctx, sql.String()) }

func (s *session) Close() error {
	if s.path != "" && s.Access >= engine.Write {
		_ = os.Remove(notePath(s.path))
	}
	err := s.close()
	openFiles.Delete(s.path)
	s.path = ""
	return err
}

// refusal translates the driver's error. Prefix is the number of bytes that
// the session put before the caller's SQL.
func (s *session) refusal(ctx context.Context, err error, prefix int) error {
	if ctx.Err() != nil {
		return s.Note(ctx.Err())
	}
	refused := &engine.Error{Message: err.Error(), Offset: -1}
	if cause, found := errors.AsType[*driver.Error](err); found {
		refused.Message = cause.Msg
	}
	var report struct {
		Message  string `json:"exception_message"`
		Position string `json:"position"`
	}
	if start := strings.Index(refused.Message, `{"`); start >= 0 &&
		json.Unmarshal([]byte(refused.Message[start:]), &report) == nil {
		refused.Message = report.Message
		if position, err := strconv.Atoi(report.Position); err == nil && position >= prefix {
			refused.Offset = position - prefix
		}
	}
	refused.Message, _, _ = strings.Cut(refused.Message, "\n\nLINE ")
	refused.Message = strings.TrimSpace(refused.Message)
	return s.Note(refused)
}

func (*session) Quoting() sqltext.Quoting { return sqltext.Standard{} }
