package duckdb

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/engine"
	"github.com/xform/xform/internal/warehouse/vector"
)

// flushBytes bounds the text that waits in an appender, which by itself counts only rows.
const flushBytes = 32 << 20

// longLoad is the number of batches after which a load keeps DuckDB to one thread. An appender
// has work for no more, and the caller's thread would spin as it waits, in the way of those that read the file.
const longLoad = 50

// Load implements engine.Loader. It fills data chunks directly, since the
// driver's appender boxes every value and calls into C for every text and NULL.
func (s *session) Load(ctx context.Context, table sqltext.Table, columns sqltype.Columns, next engine.NextRows) error {
	if err := s.Begin(ctx); err != nil {
		return err
	}
	var appender mapping.Appender
	defer func() {
		_ = s.restoreThreads(ctx) // A failed transaction refuses it, and it is done when that ends.
	}()
	defer func() {
		// Destroying an appender would flush what an error left in it.
		mapping.AppenderClear(appender)
		mapping.AppenderDestroy(&appender)
	}()
	check := func(state mapping.State) error {
		if state == mapping.StateError || ctx.Err() != nil {
			return s.refusal(ctx, errors.New(mapping.AppenderError(appender)), 0)
		}
		return nil
	}
	if err := check(mapping.AppenderCreateExt(s.connection(), s.catalog, table.Schema, table.Name, &appender)); err != nil {
		return err
	}
	for _, column := range columns {
		if err := check(mapping.AppenderAddColumn(appender, column.Name)); err != nil {
			return err
		}
	}
	chunk := newChunk(appender)
	defer mapping.DestroyDataChunk(&chunk)

	for waiting, loaded, batches := 0, 0, 0; ; batches++ {
		vectors, err := next()
		if errors.Is(err, io.EOF) {
			return cmp.Or(check(mapping.AppenderFlush(appender)), s.foreseeCheckpoint(ctx, loaded+waiting))
		}
		if err != nil {
			return s.Note(err)
		}
		if batches == longLoad {
			if err := s.useOneThread(ctx); err != nil {
				return err
			}
		}
		fillChunk(chunk, vectors)
		state := mapping.AppendDataChunk(appender, chunk)
		if waiting += textBytes(vectors); state != mapping.StateError && waiting >= flushBytes {
			state, loaded, waiting = mapping.AppenderFlush(appender), loaded+waiting, 0
		}
		if err := check(state); err != nil {
			return err
		}
	}
}

func newChunk(appender mapping.Appender) mapping.DataChunk {
	types := make([]mapping.LogicalType, mapping.AppenderColumnCount(appender))
	for i := range types {
		types[i] = mapping.AppenderColumnType(appender, mapping.IdxT(i))
		defer mapping.DestroyLogicalType(&types[i])
	}
	return mapping.CreateDataChunk(types)
}

func textBytes(vectors []vector.Vector) (size int) {
	for i := range vectors {
		size += len(vectors[i].Texts.Data)
	}
	return size
}
