package duckdb

import "context"

// checkpointBytes is DuckDB's checkpoint_threshold: it moves a log of this size into the file.
const checkpointBytes = 16 << 20

// foreseeCheckpoint has a transaction with so much text commit straight to the file. DuckDB
// does that for many rows, but counts no text, and so would write it to its log first.
func (s *session) foreseeCheckpoint(ctx context.Context, textBytes int) error {
	if textBytes < checkpointBytes {
		return nil
	}
	s.checkpointsEarly = true
	return s.Exec(ctx, "set checkpoint_threshold = '1KB'")
}

// restoreCheckpoints is tried again after the next transaction if it fails, which costs only time.
func (s *session) restoreCheckpoints(ctx context.Context) {
	if s.checkpointsEarly {
		s.checkpointsEarly = s.execute(context.WithoutCancel(ctx), "reset checkpoint_threshold", nil) != nil
	}
}

// SkipCompaction implements engine.Compactor.
func (s *session) SkipCompaction(ctx context.Context) error {
	return s.Exec(ctx, "set max_vacuum_tasks = 0")
}
