// Package engine is the seam between the runner and one kind of warehouse.
package engine

import (
	"context"

	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// Session is one connection to a target, in UTC, that finds unqualified tables
// in the target's schema. It is not safe for concurrent use.
type Session interface {
	Querier
	Schemas
	Exec(ctx context.Context, sql string) error
	// Describe returns the columns of a SELECT without running it.
	Describe(ctx context.Context, sql string) (sqltype.Columns, error)
	// Relations lists the tables and views of some schemas.
	Relations(ctx context.Context, schemas ...string) (map[sqltext.Table]Relation, error)
	// Dependants lists the indexes, views and foreign keys that stand on a table.
	Dependants(ctx context.Context, table sqltext.Table) ([]Dependant, error)
	// Transaction commits what work did if it returns nil, and undoes it otherwise.
	Transaction(ctx context.Context, work func() error) error
	// Write runs a step's durable statements so that all or none take effect,
	// as part of the open transaction if there is one.
	Write(ctx context.Context, statements []string) error
	// Close releases the connection and the run lock.
	Close() error
}

// Querier reads from a warehouse.
type Querier interface {
	// Quoting is that of the engine's dialect.
	Quoting() sqltext.Quoting
	// Query streams a result into sink.
	Query(ctx context.Context, sql string, sink Sink) error
}

// Sink receives a result: its columns once, then each row.
type Sink interface {
	Columns(columns sqltype.Columns) error
	Row(values []sqltype.Value) error
}

// Result is a Sink that keeps a whole result in memory.
type Result struct {
	Header sqltype.Columns
	Rows   [][]sqltype.Value
}

// Columns implements Sink.
func (r *Result) Columns(columns sqltype.Columns) error {
	r.Header = columns
	return nil
}

// Row implements Sink.
func (r *Result) Row(values []sqltype.Value) error {
	r.Rows = append(r.Rows, values)
	return nil
}

// Rows returns all the rows of a small result.
func Rows(ctx context.Context, from Querier, query sqltext.SQL) ([][]sqltype.Value, error) {
	return rowsOfText(ctx, from, query.For(from.Quoting()))
}

func rowsOfText(ctx context.Context, from Querier, sql string) ([][]sqltype.Value, error) {
	var result Result
	err := from.Query(ctx, sql, &result)
	return result.Rows, err
}

// Figures is Rows for a SELECT whose types are those of a plan's variables, as in the bookkeeping and the catalog.
func Figures(ctx context.Context, from Querier, query sqltext.SQL) ([][]sqltype.Value, error) {
	return FiguresOfText(ctx, from, query.For(from.Quoting()))
}

// FiguresOfText is Figures for SQL that has been rendered.
func FiguresOfText(ctx context.Context, from Querier, sql string) ([][]sqltype.Value, error) {
	if reader, isQuicker := from.(FigureReader); isQuicker {
		return reader.Figures(ctx, sql)
	}
	return rowsOfText(ctx, from, sql)
}

// Relation is a table or a view as the warehouse has it.
type Relation struct {
	IsView bool
	// IsMarked says that it has dialect.Mark.
	IsMarked bool
	Columns  sqltype.Columns
}

// Dependant is an index, a view or another table's foreign key that stands on a table.
type Dependant struct {
	IsView, IsForeignKey bool
	Name                 sqltext.Table
	// Columns are those of the table that it needs.
	Columns []string
	// SurvivesWidening says that those may take a wider type, and
	// SurvivesRemaking that the table may be dropped and made again with them.
	SurvivesWidening, SurvivesRemaking bool
}

func (d Dependant) String() string {
	switch {
	case d.IsView:
		return "view " + d.Name.Schema + "." + d.Name.Name
	case d.IsForeignKey:
		return "foreign key " + d.Name.Name
	}
	return "index " + d.Name.Name
}

// Error is a statement that the engine refused. Its message holds no generated SQL.
type Error struct {
	Message string
	// Hint is the way on, where the engine's own words give none.
	Hint string
	// Offset is the byte in the statement that the engine blamed, or -1.
	Offset int
}

func (e *Error) Error() string {
	if e.Hint == "" {
		return e.Message
	}
	return e.Message + "\nhint: " + e.Hint
}

// ByteOffset returns where the nth character of a text starts, counting from 1.
// It is -1 if n is 0, and the text's length if n lies past the end.
func ByteOffset(text string, n int) int {
	if n <= 0 {
		return -1
	}
	for offset := range text {
		if n--; n == 0 {
			return offset
		}
	}
	return len(text)
}

// FigureReader is a Session that has a quicker way than Query to read a few values of a plan's variables.
type FigureReader interface {
	// Figures returns the rows of a SELECT.
	Figures(ctx context.Context, sql string) ([][]sqltype.Value, error)
}

// Compactor is a Session whose engine, on closing, merges the blocks that small changes have left part full.
type Compactor interface {
	// SkipCompaction leaves that to a later session.
	SkipCompaction(ctx context.Context) error
}
