package state

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/engine"
)

// FormatVersion is the version of the bookkeeping and of the stream's own columns.
// Version 2 only adds to version 1: tables, and columns whose NULL means what version 1 meant.
const FormatVersion = 2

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
	if s.isEnsured {
		return true, nil
	}
	version, err := s.storedVersion(ctx, session)
	return version > 0, err
}

// storedVersion is 0 where there is no bookkeeping.
func (s Store) storedVersion(ctx context.Context, session engine.Querier) (int64, error) {
	rows, err := engine.Figures(ctx, session, sqltext.Expr("select {1}", s.Dialect.RelationExists(s.Meta().Table)))
	if err != nil || !rows[0][0].Bool() {
		return 0, err
	}
	rows, err = engine.Figures(ctx, session, sqltext.Expr("select max(format_version) from {1}", s.Meta()))
	if err != nil {
		return 0, err
	}
	version := rows[0][0].Int()
	if version > FormatVersion {
		return version, &NewerFormatError{Schema: s.Schema, Version: version}
	}
	return version, nil
}

// AsStored returns the store for a session that may not migrate it, so that From can read an older format.
func (s Store) AsStored(ctx context.Context, session engine.Session) (Store, error) {
	version, err := s.storedVersion(ctx, session)
	if err == nil && version > 0 && version < FormatVersion {
		s.older, err = session.Relations(ctx, s.Schema)
	}
	return s, err
}

// From returns a table for a FROM clause, where it needs an alias. What an
// older format lacks reads as the migration would leave it: NULL, or no rows.
func (s Store) From(table Table) sqltext.SQL {
	stored, exists := s.older[table.Table]
	if s.older == nil || len(stored.Columns) == len(table.Columns) {
		return table.SQL()
	}
	columns := sqltext.Each(", ", table.Columns, func(column sqltype.Column) sqltext.SQL {
		if stored.Columns.Has(column.Name) {
			return sqltext.Ident(column.Name)
		}
		return sqltext.Expr("{1} as {2}", dialect.Cast(s.Dialect, sqltext.Null, column.Type), sqltext.Ident(column.Name))
	})
	if !exists {
		return sqltext.Expr("(select {1} where false)", columns)
	}
	return sqltext.Expr("(select {1} from {2})", columns, table)
}

// Ensure creates the results' schema and the bookkeeping, or migrates it. The caller holds the run lock.
func (s Store) Ensure(ctx context.Context, session engine.Session, resultSchema string) (Store, error) {
	err := s.bringUpToDate(ctx, session, resultSchema)
	s.isEnsured = err == nil
	return s, err
}

func (s Store) bringUpToDate(ctx context.Context, session engine.Session, resultSchema string) error {
	version, err := s.storedVersion(ctx, session)
	if version == FormatVersion || err != nil {
		return err
	}
	relations, err := session.Relations(ctx, s.Schema)
	if err != nil {
		return err
	}
	note, err := s.NoteSchemas(ctx, session, resultSchema)
	if err != nil {
		return err
	}
	return session.Transaction(ctx, func() error {
		for _, statement := range append(s.Upgrade(resultSchema, relations), note...) {
			if err := session.Exec(ctx, statement.For(s.Dialect)); err != nil {
				return err
			}
		}
		return nil
	})
}

// Upgrade returns the statements that add the tables and columns which a target
// lacks. The version comes last and whatever exists is passed over, so an engine
// without transactions can repeat an upgrade that was cut off.
func (s Store) Upgrade(resultSchema string, existing map[sqltext.Table]engine.Relation) []sqltext.SQL {
	statements := append(s.Dialect.CreateSchema(resultSchema), s.Dialect.CreateSchema(s.Schema)...)
	statements = append(statements, s.adopt(existing)...)
	for _, table := range s.Tables() {
		stored, exists := existing[table.Table]
		if !exists {
			statements = append(statements, s.Dialect.CreateTable(table.TableDefinition)...)
			statements = append(statements, s.Dialect.FinishTable(table.TableDefinition)...)
			continue
		}
		for _, column := range table.Columns {
			if !stored.Columns.Has(column.Name) {
				statements = append(statements, sqltext.Expr("alter table {1} add column if not exists {2} {3}",
					table, sqltext.Ident(column.Name), s.Dialect.Type(column.Type)))
			}
		}
	}
	version := sqltext.Int(FormatVersion)
	if _, exists := existing[s.Meta().Table]; exists {
		statements = append(statements, sqltext.Expr("update {1} set format_version = {2}", s.Meta(), version))
	}
	return append(statements,
		sqltext.Expr("insert into {1} (format_version) select {2} where not exists (select 1 from {1})", s.Meta(), version))
}

// adopt brings the tables that format 1 left in the bookkeeping's schema level with new ones.
func (s Store) adopt(existing map[sqltext.Table]engine.Relation) []sqltext.SQL {
	marker, marks := s.Dialect.(dialect.Marker)
	var statements []sqltext.SQL
	byName := func(a, b sqltext.Table) int { return strings.Compare(a.Name, b.Name) }
	for _, table := range slices.SortedFunc(maps.Keys(existing), byName) {
		isOwn := strings.HasPrefix(table.Name, "typed_") ||
			slices.ContainsFunc(s.Tables(), func(own Table) bool { return own.Table == table })
		if marks && isOwn && !existing[table].IsView && !existing[table].IsMarked {
			statements = append(statements, marker.Adopt(table, false)...)
		}
	}
	return statements
}
