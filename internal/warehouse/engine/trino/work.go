package trino

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/sql/dialect/iceberg"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/warehouse/engine"
)

// newSessionID is r for the holder of the lease or d for any other session, then
// five digits of the hour since 1970 in base 36, then five of chance.
func newSessionID(access engine.Access, now time.Time) string {
	kind := "d"
	if access == engine.Exclusive {
		kind = "r"
	}
	return fmt.Sprintf("%s%05s%s", kind, strconv.FormatInt(now.Unix()/3600, 36), strings.ToLower(rand.Text()[:5]))
}

const workTablePattern = `^_xf_([dr])(0[0-9a-z]{4})[0-9a-z]{5}_`

var anyWorkTable = lazy.Regexp(workTablePattern)

// dryRunLife is how long the work tables of a session without the lease are left alone.
const dryRunLife = 24 * time.Hour

func (s *session) workPrefix() string { return "_xf_" + s.id + "_" }

// ownWorkTables gives work tables the names that they have in this session, so
// that a dry run can go on beside a run. Offsets in the SQL stay as they were.
func (s *session) ownWorkTables(sql string) string {
	return strings.ReplaceAll(sql, `"`+iceberg.WorkPrefix, `"`+s.workPrefix())
}

func (s *session) isWorkTable(table sqltext.Table) bool {
	return table.Schema == s.stateSchema && strings.HasPrefix(table.Name, s.workPrefix())
}

func (s *session) hasOpenJournal() bool { return s.stuck != nil }

func (s *session) changeWorkTable(ctx context.Context, statement string, c change, sink engine.Sink) error {
	if c.verb == "drop" {
		if !s.workTables[c.table] || s.hasOpenJournal() {
			return nil
		}
		delete(s.workTables, c.table)
		return s.change(ctx, statement, sink)
	}
	s.workTables[c.table] = true
	err := s.change(ctx, statement, sink)
	if s.access == engine.DryRun && !s.madeStateSchema && refusedAs(err, "SCHEMA_NOT_FOUND", "NOT_FOUND") &&
		s.run(ctx, sqltext.Expr("create schema {1}", sqltext.Ident(s.stateSchema))) == nil {
		s.madeStateSchema = true
		return s.change(ctx, statement, sink)
	}
	return err
}

// dropOwnWorkTables leaves those that a journal may still read.
func (s *session) dropOwnWorkTables(ctx context.Context) error {
	if s.hasOpenJournal() {
		return nil
	}
	for table := range s.workTables {
		if err := s.run(ctx, sqltext.Expr("drop table if exists {1}", table)); err != nil {
			return err
		}
	}
	return nil
}

// sweepWorkTables drops what killed sessions left behind.
func (s *session) sweepWorkTables(ctx context.Context) error {
	rows, err := s.rows(ctx, sqltext.Expr("show tables from {1}", sqltext.Ident(s.stateSchema)))
	for _, row := range rows {
		match := anyWorkTable().FindStringSubmatch(row[0].Text)
		if match == nil {
			continue
		}
		if hour, _ := strconv.ParseInt(match[2], 36, 64); match[1] == "r" || time.Since(time.Unix(hour*3600, 0)) > dryRunLife {
			err = errors.Join(err, s.run(ctx, sqltext.Expr("drop table if exists {1}", s.inState(row[0].Text))))
		}
	}
	return err
}

func (s *session) inState(name string) sqltext.Table {
	return sqltext.Table{Schema: s.stateSchema, Name: name}
}
