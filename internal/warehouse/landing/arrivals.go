package landing

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/warehouse/ledger"
	"github.com/xform/xform/internal/warehouse/place"
)

// Small files share a commit, which costs more than they do. A commit ends at
// the first chance after either bound, so that a long landing keeps its progress.
const (
	filesPerCommit = 1000
	bytesPerCommit = 256 << 20
)

// input is a load to read from a file on this machine.
type input struct {
	load *ledger.Load
	path string
	// original is set if path is the user's own file, which may change at any time.
	original *original
}

// refusal is the fault of one load, which need not stop those before it.
type refusal struct {
	load  *ledger.Load
	cause error
}

func (r *refusal) Error() string { return r.cause.Error() }
func (r *refusal) Unwrap() error { return r.cause }

// landFiles lands the new and changed files in path order, up to the first that is refused.
func (s *sourceLanding) landFiles(ctx context.Context) error {
	revised := s.revise()
	inputs, err := s.arrivals()
	if err != nil {
		return err
	}
	if len(inputs) == 0 {
		return s.Save(ctx, revised)
	}
	for len(inputs) > 0 {
		ends := s.commitPoints(inputs)
		next, _ := slices.BinarySearch(ends, commitSize(inputs))
		batch, rest := inputs[:ends[next]], inputs[ends[next]:]
		var with []*ledger.Load
		if len(rest) == 0 {
			with = revised
		}
		if err := s.commit(ctx, batch, with); err != nil {
			return s.commitBefore(ctx, batch, ends, err)
		}
		inputs = rest
	}
	return nil
}

// arrivals gives each new or changed file the load that it is to become.
func (s *sourceLanding) arrivals() ([]input, error) {
	var inputs []input
	for _, f := range filter(s.files, isNew) {
		f.load = s.newLoad(f.shown, f.hash, f.size)
		f.load.Reading.Original = s.described(f)
		if modified := f.original.ModTime; !modified.IsZero() {
			f.load.ModifiedAt = modified.UTC().Truncate(time.Microsecond)
		}
		if err := date(s.source.SnapshotTime, f.load); err != nil {
			return nil, err
		}
		in := input{load: f.load, path: f.local}
		if f.inPlace {
			in.original = f.original
		}
		inputs = append(inputs, in)
	}
	return inputs, s.orderTies(inputs)
}

// commitBefore lands the files that come before a refused one, and returns the earliest refusal.
func (s *sourceLanding) commitBefore(ctx context.Context, batch []input, ends []int, failure error) error {
	refused, isRefusal := errors.AsType[*refusal](failure)
	if !isRefusal || ctx.Err() != nil {
		return failure
	}
	good := slices.IndexFunc(batch, func(in input) bool { return in.load == refused.load })
	after, _ := slices.BinarySearch(ends, good+1)
	if after == 0 {
		return failure
	}
	batch = batch[:ends[after-1]]
	if err := s.commit(ctx, batch, nil); err != nil {
		return s.commitBefore(ctx, batch, ends, err)
	}
	return failure
}

func (s *sourceLanding) newLoad(file, hash string, size int64) *ledger.Load {
	return &ledger.Load{
		Source: s.node.Name, File: file, Hash: hash, LoadedAt: s.Now, ModifiedAt: s.Now,
		Reading: ledger.Reading{Layout: ledger.LayoutOf(s.source.Reading), Size: size},
	}
}

// commitPoints lists the counts of inputs that can commit without splitting a snapshot.
func (s *sourceLanding) commitPoints(inputs []input) []int {
	replaces := s.source.Mode == model.ModeReplace
	if replaces && s.source.SnapshotTime.From != model.SnapshotFromFilename {
		return []int{len(inputs)}
	}
	lastOfTime := map[time.Time]int{}
	for i, in := range inputs {
		if replaces || s.source.Parts {
			lastOfTime[in.load.SnapshotTime] = i
		}
	}
	var ends []int
	reach := 0
	for i, in := range inputs {
		if reach = max(reach, lastOfTime[in.load.SnapshotTime]); reach <= i {
			ends = append(ends, i+1)
		}
	}
	return ends
}

// commitSize is how many of the inputs fill one commit.
func commitSize(inputs []input) int {
	var size int64
	for i, in := range inputs {
		if size += in.load.Reading.Size; size >= bytesPerCommit || i+1 == filesPerCommit {
			return i + 1
		}
	}
	return len(inputs)
}

// commit lands some files, and saves other loads' revisions with them. Without a
// transaction it is still safe: the ids are taken first and never used again,
// and nothing counts until the one statement at the end.
func (s *sourceLanding) commit(ctx context.Context, inputs []input, revised []*ledger.Load) error {
	var loads []*ledger.Load
	var readings []ledger.Reading
	for _, in := range inputs {
		loads, readings = append(loads, in.load), append(readings, in.load.Reading)
	}
	var dropped int64
	err := s.withTable(ctx, inputs, func(t *typing) error {
		if err := s.Reserve(ctx, loads); err != nil {
			return err
		}
		var err error
		dropped, err = t.storeWithCopies(ctx)
		if err := s.blameChange(ctx, inputs, err); err != nil {
			return err
		}
		return s.Complete(ctx, loads, slices.Concat(s.landed, loads)[0].ID, revised)
	})
	if err != nil {
		// Some of the files may be tried again, and screening has described other copies of them.
		for i, l := range loads {
			l.Reading = readings[i]
		}
		return err
	}
	s.landed, s.dropped = append(s.landed, loads...), s.dropped+dropped
	return nil
}

// storeWithCopies stores the inputs' records and their copies, and counts the records of erased people that it drops.
func (t *typing) storeWithCopies(ctx context.Context) (int64, error) {
	spare := spareProcessors()
	packed, err := startPacking(t.inputs, spare)
	if err != nil {
		return 0, err
	}
	defer packed.stop()
	if err := t.store(ctx, spare); err != nil {
		return 0, err
	}
	copies, dropped, err := t.screen(ctx)
	switch {
	case err != nil:
		return 0, err
	case dropped > 0:
		packed.stop() // Those pieces hold the dropped records.
		return dropped, t.storeCopies(ctx, copies)
	}
	return 0, t.storePacked(ctx, packed)
}

// blameChange refuses a file that was written to since it was hashed, which
// would also explain an error in reading it.
func (s *sourceLanding) blameChange(ctx context.Context, inputs []input, err error) error {
	for _, in := range inputs {
		if in.original == nil {
			continue
		}
		if changed := s.surroundings().CheckLocal(ctx, in.original.File); changed != nil {
			return &refusal{in.load, place.Unreadable(in.load.File, changed)}
		}
	}
	return err
}
