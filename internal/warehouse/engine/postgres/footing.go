package postgres

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/warehouse/engine"
)

// footing is how a session keeps its settings, and keeps them from others. A pooler in
// transaction mode hands the server's connection to another client whenever no transaction is open.
type footing int

const (
	// direct has the server's connection to itself.
	direct footing = iota
	// passing needs nothing between its transactions, and makes its settings anew in each.
	passing
	// chained needs its lock or its work tables, and so opens a transaction in the act of ending the last.
	chained
)

// configure chooses the footing, and makes the settings that last.
func (s *session) configure(ctx context.Context) error {
	version := s.conn.ParameterStatus("server_version")
	var major int
	if _, err := fmt.Sscanf(version, "%d", &major); err == nil && major < oldestVersion {
		return fmt.Errorf("the server is PostgreSQL %s, and xform needs %d or later", version, oldestVersion)
	}
	if s.Access == engine.ReadOnly {
		s.footing = passing
		return nil
	}
	rows, err := engine.Rows(ctx, s, sqltext.Const(`
		select pg_backend_pid(),
			current_setting('transaction_read_only') = 'off' and has_database_privilege(current_database(), 'temp')`))
	if err != nil {
		return err
	}
	// A pooler makes up the process number that it tells its client.
	switch pooled := rows[0][0].Int() != int64(s.conn.PID()); {
	case s.Access == engine.DryRun && !rows[0][1].Bool():
		s.footing, s.unstored = passing, &unstoredTables{}
		return nil
	case pooled && s.Access == engine.Write:
		s.footing = passing
		return nil
	case pooled:
		if err := s.run(ctx, "begin; set idle_in_transaction_session_timeout = 0"); err != nil {
			return err
		}
		s.footing = chained
	}
	if err := s.Exec(ctx, s.settings()); err != nil {
		return err
	}
	// A killed client then frees the lock at once, and not when its statement ends. Some systems cannot.
	_ = s.Exec(ctx, "set client_connection_check_interval = '1s'")
	// A connection that a pooler has lent before may refuse this one.
	_ = s.Exec(ctx,
		"select set_config(name, '64MB', false) from pg_settings where name = 'temp_buffers' and source = 'default'")
	return nil
}

// settings turns jit off because compiling long generated statements costs more than it saves.
// Memory that an administrator chose stands.
func (s *session) settings() string {
	return sqltext.New(`
		select set_config(name, value, {local}) from (values
			('standard_conforming_strings', 'on'), ('timezone', 'UTC'), ('datestyle', 'ISO, MDY'), ('intervalstyle', 'postgres'),
			('extra_float_digits', '1'), ('client_min_messages', 'warning'), ('jit', 'off'),
			('search_path', concat_ws(', ', E{schema}, nullif(current_setting('search_path'), '')))
		) as settings (name, value);
		select set_config('work_mem', '64MB', {local}) from pg_settings where name = 'work_mem' and source = 'default'`,
		sqltext.Holes{
			"local": sqltext.Bool(s.footing == passing),
			// How a plain literal is read is among the settings.
			"schema": sqltext.Text(strings.ReplaceAll(sqltext.Ident(s.schema).String(), `\`, `\\`)),
		}).String()
}

// control runs the statements of engine.Transactions.
func (s *session) control(ctx context.Context, sql string) error {
	switch sql {
	case "begin":
		return s.start(ctx)
	case "commit", "rollback":
		return s.end(ctx, sql)
	}
	return s.run(ctx, sql)
}

func (s *session) start(ctx context.Context) error {
	s.inTransaction = true
	switch {
	case s.footing == chained:
		return nil
	case s.footing == direct:
		return s.run(ctx, "begin")
	case s.Access < engine.Write:
		return s.run(ctx, "begin read only; "+s.settings())
	}
	return s.run(ctx, "begin; "+s.settings())
}

func (s *session) end(ctx context.Context, verb string) error {
	s.inTransaction = false
	if s.footing != chained {
		return s.run(ctx, verb)
	}
	var err error
	if verb == "commit" {
		// A constraint that failed in the commit itself would break the chain.
		err = s.run(ctx, "set constraints all immediate; commit and chain")
	}
	if verb == "rollback" || s.conn.TxStatus() == failedStatus {
		err = cmp.Or(err, s.run(ctx, "rollback and chain"))
	}
	if s.conn.TxStatus() == idleStatus {
		// The server's connection, with the lock, may be someone else's by now.
		_ = s.conn.Close(ctx)
	}
	return err
}

// How the server says that no transaction is open, or that the open one has failed.
const (
	idleStatus   = 'I'
	failedStatus = 'E'
)

// The codes of statements that a transaction cannot hold, such as VACUUM or a CALL that commits.
const (
	activeTransaction   = "25001"
	forbiddenCompletion = "2D000"
)

var opensTransaction = lazy.Regexp(`(?is)^(?:\s|--[^\n]*\n|/\*.*?\*/)*(?:begin|start)\b`)

// exchange sends one statement, in a transaction of its own if the footing needs one. Send returns the driver's error.
func (s *session) exchange(ctx context.Context, sql string, send func() error) error {
	if err := s.Begin(ctx); err != nil {
		return err
	}
	if s.footing == direct || s.inTransaction || s.footing == passing && s.conn.TxStatus() != idleStatus {
		return s.refusal(ctx, send(), sql)
	}
	var refused error
	err := s.start(ctx)
	if err == nil {
		refused = send()
		err = s.refusal(ctx, refused, sql)
	}
	isUsers := s.Access == engine.Write
	if err == nil && isUsers && opensTransaction().MatchString(sql) {
		s.inTransaction = false
		return nil
	}
	if err == nil {
		return s.end(context.WithoutCancel(ctx), "commit")
	}
	tidying, cancel := context.WithTimeout(context.WithoutCancel(ctx), engine.CleanupTimeout)
	defer cancel()
	_ = s.end(tidying, "rollback") // It fails only where the connection is gone.
	if isUsers && hasCode(refused, activeTransaction, forbiddenCompletion) {
		return s.refusal(ctx, send(), sql)
	}
	return err
}

// leave gives back what the session holds. Disconnecting would too, but only some time after Close has returned.
func (s *session) leave(ctx context.Context) {
	switch {
	case s.footing == chained:
		_ = s.run(ctx, "rollback and chain; select pg_advisory_unlock_all(); discard temp; reset all; commit")
	case s.Access == engine.Exclusive:
		_ = s.run(ctx, "select pg_advisory_unlock_all()")
	}
}
