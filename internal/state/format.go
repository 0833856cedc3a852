package state

import (
	"context"
	"fmt"

	"github.com/xform/xform/internal/engine"
	"github.com/xform/xform/internal/sqltext"
)

// FormatVersion is the version of the bookkeeping and of the stream's own
// columns. Raising it needs a migration from the version before in Upgrade.
const FormatVersion = 1

// NewerFormatError is bookkeeping that a later xform wrote.
type NewerFormatError struct {
	Schema  string
	Version int64
}

func (e *NewerFormatError) Error() string {
	return fmt.Sprintf("the bookkeeping in %s has format version %d, and this xform knows versions up to %d: "+
		"nothing was changed; upgrade xform", e.Schema, e.Version, FormatVersion)
}

// Check reports whether the target has bookkeeping, and refuses a newer format.
func (s Store) Check(ctx context.Context, session engine.Querier) (exists bool, err error) {
	rows, err := engine.Rows(ctx, session, sqltext.Expr("select {1}", s.Dialect.RelationExists(s.Meta().Table)))
	if err != nil || !rows[0][0].Bool() {
		return false, err
	}
	rows, err = engine.Rows(ctx, session, sqltext.Expr("select max(format_version) from {1}", s.Meta()))
	if err != nil {
		return false, err
	}
	version := rows[0][0]
	if version.Int() > FormatVersion {
		return true, &NewerFormatError{Schema: s.Schema, Version: version.Int()}
	}
	return version.Valid, nil
}

// Ensure creates the results' schema and the bookkeeping if they are missing.
// The caller holds the run lock.
func (s Store) Ensure(ctx context.Context, session engine.Session, resultSchema string) error {
	exists, err := s.Check(ctx, session)
	if exists || err != nil {
		return err
	}
	relations, err := session.Relations(ctx, s.Schema)
	if err != nil {
		return err
	}
	return session.Transaction(ctx, func() error {
		for _, statement := range s.Upgrade(resultSchema, relations) {
			if err := session.Exec(ctx, statement.String()); err != nil {
				return err
			}
		}
		return nil
	})
}

// Upgrade returns the statements that give a target with no format version its
// bookkeeping. The version comes last and existing tables are passed over, so
// an engine without transactions can repeat an upgrade that was cut off.
func (s Store) Upgrade(resultSchema string, existing map[sqltext.Table]engine.Relation) []sqltext.SQL {
	statements := append(s.Dialect.CreateSchema(resultSchema), s.Dialect.CreateSchema(s.Schema)...)
	for _, table := range s.Tables() {
		if _, exists := existing[table.Table]; !exists {
			statements = append(statements, s.Dialect.CreateTable(table.TableDefinition)...)
			statements = append(statements, s.Dialect.FinishTable(table.TableDefinition)...)
		}
	}
	return append(statements, sqltext.Expr("insert into {1} values ({2})", s.Meta(), sqltext.Int(FormatVersion)))
}
