package postgres

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"

	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/engine"
	"github.com/xform/xform/internal/warehouse/vector"
)

// analyzeRows is the size of a load after which the planner needs new
// statistics: it would take a load that it has not heard of for a single row.
const analyzeRows = 5000

// Load implements engine.Loader with COPY.
func (s *session) Load(ctx context.Context, table sqltext.Table, columns sqltype.Columns, next engine.NextRows) error {
	return s.Transaction(ctx, func() error { return s.copy(ctx, table, columns, next) })
}

func (s *session) copy(ctx context.Context, table sqltext.Table, columns sqltype.Columns, next engine.NextRows) error {
	if err := s.Begin(ctx); err != nil {
		return err
	}
	sql := sqltext.Expr("copy {1} ({2}) from stdin", table, sqltext.Idents(columns.Names())).String()
	text := &copyText{next: next}
	copied, err := s.conn.CopyFrom(ctx, text, sql)
	switch failure := text.stop(); {
	case failure != nil && !errors.Is(failure, io.EOF):
		return s.Note(failure)
	case err != nil:
		return s.refusal(ctx, err, sql)
	case copied.RowsAffected() >= analyzeRows:
		return s.Exec(ctx, sqltext.Expr("analyze {1}", table).String())
	}
	return nil
}

// copyText reads as the text format of COPY.
type copyText struct {
	next           engine.NextRows
	buffer, unread []byte
	// The driver's goroutine can outlive CopyFrom when the connection is lost.
	reading sync.Mutex
	err     error
}

// stop ends the reading, and returns the error that had ended it already.
func (c *copyText) stop() (err error) {
	c.reading.Lock()
	defer c.reading.Unlock()
	err, c.err = c.err, io.EOF
	return err
}

func (c *copyText) Read(into []byte) (int, error) {
	c.reading.Lock()
	defer c.reading.Unlock()
	if c.err != nil {
		return 0, c.err
	}
	if len(c.unread) == 0 {
		var vectors []vector.Vector
		if vectors, c.err = c.next(); c.err != nil {
			return 0, c.err
		}
		c.buffer = appendRows(c.buffer[:0], vectors)
		c.unread = c.buffer
	}
	size := copy(into, c.unread)
	c.unread = c.unread[size:]
	return size, nil
}

func appendRows(to []byte, vectors []vector.Vector) []byte {
	needsEscapes := make([]bool, len(vectors))
	for i := range vectors {
		for _, special := range escapes {
			needsEscapes[i] = needsEscapes[i] || bytes.IndexByte(vectors[i].Texts.Data, special.plain) >= 0
		}
	}
	for row := range vectors[0].Valid {
		for i := range vectors {
			switch v := &vectors[i]; {
			case !v.Valid[row]:
				to = append(to, `\N`...)
			case needsEscapes[i]:
				to = appendEscaped(to, v.Texts.At(row))
			default:
				to = v.AppendText(to, row)
			}
			to = append(to, '\t')
		}
		to[len(to)-1] = '\n'
	}
	return to
}

var escapes = [...]struct{ plain, escaped byte }{{'\\', '\\'}, {'\t', 't'}, {'\n', 'n'}, {'\r', 'r'}}

func appendEscaped(to, text []byte) []byte {
	for _, b := range text {
		for _, special := range escapes {
			if b == special.plain {
				to, b = append(to, '\\'), special.escaped
				break
			}
		}
		to = append(to, b)
	}
	return to
}
