package duckdb

import (
	"context"

	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/warehouse/engine"
)

// useOneThread lasts until restoreThreads succeeds. That thread compresses each group of rows as it fills,
// since five at once would keep a file's reader waiting.
func (s *session) useOneThread(ctx context.Context) error {
	rows, err := engine.Figures(ctx, s, sqltext.Const("select current_setting('threads')"))
	if err != nil {
		return err
	}
	s.usualThreads = rows[0][0].Int()
	return s.Exec(ctx, "set threads = 1; set write_buffer_row_group_count = 1")
}

func (s *session) restoreThreads(ctx context.Context) error {
	if s.usualThreads == 0 {
		return nil
	}
	restore := sqltext.Expr("set threads = {1}; reset write_buffer_row_group_count", sqltext.Int(s.usualThreads))
	err := s.execute(context.WithoutCancel(ctx), restore.String(), nil)
	if err == nil {
		s.usualThreads = 0
	}
	return err
}
