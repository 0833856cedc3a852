package landing

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/warehouse/ledger"
)

// retype reads again, from their stored copies, the loads that were typed under
// other settings. One that nothing reads waits until something does, so an old
// replaced or excluded file never stands in the way of a new type, unless all are asked for.
func (s *sourceLanding) retype(ctx context.Context, all bool) error {
	if !slices.ContainsFunc(s.history, func(l *ledger.Load) bool { return l.TypedIn != s.table.Name }) {
		return nil
	}
	stale, err := s.Untyped(ctx, s.node, s.table, all)
	if err != nil {
		return err
	}
	if len(stale) == 0 && !s.tableExists {
		return s.withTable(ctx, nil, func(*typing) error { return nil })
	}
	isPresent := map[int64]bool{}
	for _, f := range s.files {
		if f.load != nil {
			isPresent[f.load.ID] = true
		}
	}
	var inputs []input
	for _, l := range stale {
		// A fresh build would read this very file by today's settings.
		if isPresent[l.ID] && l.Reading.CopyHash == "" {
			l.Reading.Layout = ledger.LayoutOf(s.source.Reading)
		}
		inputs = append(inputs, input{load: l})
	}
	for len(inputs) > 0 {
		size := commitSize(inputs)
		if err := s.retypeCopies(ctx, inputs[:size]); err != nil {
			return explainStored(err, all)
		}
		inputs = inputs[size:]
	}
	return nil
}

func (s *sourceLanding) retypeCopies(ctx context.Context, inputs []input) error {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer decoder.Close()
	var loads []*ledger.Load
	for i, in := range inputs {
		path, err := s.restoreCopy(ctx, in.load, decoder)
		if err != nil {
			return &refusal{in.load, err}
		}
		defer func() { _ = os.Remove(path) }()
		inputs[i].path, loads = path, append(loads, in.load)
	}
	return s.withTable(ctx, inputs, func(t *typing) error {
		if err := s.Exec(ctx, ledger.DeleteRecords(s.table, loads)); err != nil {
			return err
		}
		if err := t.store(ctx, spareProcessors()); err != nil {
			return err
		}
		return s.Save(ctx, loads)
	})
}

// explainStored says that the fault is in a stored load, since the file may be long gone.
func explainStored(err error, isErasing bool) error {
	refused, isRefusal := errors.AsType[*refusal](err)
	if !isRefusal {
		return err
	}
	fault := *asDiagnostic(refused.cause)
	// With a position, the line would be quoted from whatever file has that path now.
	if fault.Position.File != "" {
		fault.Message = fmt.Sprintf("the stored copy of load %d, %s: %s", refused.load.ID, fault.Position, fault.Message)
		fault.Position = diag.Position{}
	}
	if fault.Hint != "" {
		fault.Hint += "; or "
	}
	way := "take the load out with `xform loads exclude %d`"
	if isErasing {
		way = "erase all of the load with `xform loads purge %d --yes`, since it cannot be searched"
	}
	fault.Hint += fmt.Sprintf(way, refused.load.ID)
	return &fault
}
