package duckdb

import (
	"context"

	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/warehouse/engine"
)

// useOneThread lasts until restoreThreads succeeds.
func (s *session) useOneThread(ctx context.Context) error {
	rows, err := engine.Figures(ctx, s, sqltext.Const("select current_setting('threads')"))
	if err != nil {
		return err
	}
	s.usualThreads = rows[0][0].Int()
	return s.Exec(ctx, "set threads = 1")
}

func (s *session) restoreThreads(ctx context.Context) error {
	if s.usualThreads == 0 {
		return nil
	}
	err := s.execute(context.WithoutCancel(ctx), sqltext.Expr("set threads = {1}", sqltext.Int(s.usualThreads)).String(), nil)
	if err == nil {
		s.usualThreads = 0
	}
	return err
}
