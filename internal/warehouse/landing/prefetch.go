package landing

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/engine"
	"github.com/xform/xform/internal/warehouse/ledger"
	"github.com/xform/xform/internal/warehouse/vector"
)

// mostBatchesAhead bounds the batches of a prefetch, however small they are.
const mostBatchesAhead = 256

// prefetch fills batches in its own goroutine, so that reading overlaps with storing. Each is
// kept in a B, which is filled again once the engine has taken its rows.
type prefetch[B any] struct {
	free, full chan filled[B]
	stopped    atomic.Bool
	filling    sync.WaitGroup
}

type filled[B any] struct {
	buffer  *B
	vectors []vector.Vector
	bytes   int
	err     error
}

// processors has a token for each goroutine that is filling a batch. It leaves one processor to the
// engine, for which a landing waits longest.
type processors chan struct{}

func spareProcessors() processors { return make(processors, max(1, runtime.GOMAXPROCS(0)-1)) }

func (p processors) take()    { p <- struct{}{} }
func (p processors) release() { <-p }

// A pace says how a prefetch shares the processors.
type pace struct {
	processors
	// bytesAhead is about what its batches take.
	bytesAhead int
	// isUrgent keeps the processor until there is no room for a batch, and not just for one.
	isUrgent bool
}

// startPrefetch calls fill until it returns an error, which is io.EOF at the end.
func startPrefetch[B any](at pace, fill func(*B) ([]vector.Vector, error)) *prefetch[B] {
	p := &prefetch[B]{free: make(chan filled[B], mostBatchesAhead), full: make(chan filled[B], mostBatchesAhead)}
	takeBack := func() filled[B] {
		if len(p.free) == 0 {
			at.release()
			defer at.take()
		}
		return <-p.free
	}
	p.filling.Go(func() {
		at.take()
		defer at.release()
		for count, held := 0, 0; !p.stopped.Load(); count++ {
			var next filled[B]
			// Of several batches that come back before there is room, only the last keeps its memory.
			for held >= at.bytesAhead || count == mostBatchesAhead || next.buffer == nil && len(p.free) > 0 {
				if next = takeBack(); p.stopped.Load() {
					return
				}
				count, held = count-1, held-next.bytes
			}
			next.buffer, next.bytes = cmp.Or(next.buffer, new(B)), 0
			next.vectors, next.err = fill(next.buffer)
			for i := range next.vectors {
				next.bytes += next.vectors[i].Bytes()
			}
			held += next.bytes
			if p.full <- next; next.err != nil {
				return
			}
			if !at.isUrgent {
				at.release()
				at.take()
			}
		}
	})
	return p
}

// stop may be called more than once.
func (p *prefetch[B]) stop() {
	if !p.stopped.Swap(true) {
		close(p.free)
		p.filling.Wait() // The goroutine never blocks on full, which has room for every buffer.
	}
}

// load puts all the rows in a table. Taken, which may be nil, hears of each batch as the engine takes it.
func (p *prefetch[B]) load(
	ctx context.Context, w ledger.Book, table sqltext.Table, columns sqltype.Columns, taken func(*B),
) error {
	loader, canLoad := w.Session.(engine.Loader)
	if !canLoad {
		return fmt.Errorf("a %s target cannot land files", w.Dialect.Name())
	}
	var last filled[B]
	return loader.Load(ctx, table, columns, func() ([]vector.Vector, error) {
		if last.err != nil {
			return nil, last.err
		}
		if last.buffer != nil {
			p.free <- last
		}
		if last = <-p.full; last.err == nil && taken != nil {
			taken(last.buffer)
		}
		return last.vectors, last.err
	})
}

// resetVector empties a vector and keeps its memory.
func resetVector(v *vector.Vector, t sqltype.Type) {
	*v = vector.Vector{
		Type: t, Valid: v.Valid[:0], Ints: v.Ints[:0],
		Texts: vector.Texts{Data: v.Texts.Data[:0], Ends: v.Texts.Ends[:0]},
	}
}

func addInt(v *vector.Vector, n int64) { v.Valid, v.Ints = append(v.Valid, true), append(v.Ints, n) }

// addText adds NULL for an empty text.
func addText[T string | []byte](v *vector.Vector, text T) {
	v.Valid = append(v.Valid, len(text) > 0)
	v.Texts.Data = append(v.Texts.Data, text...)
	v.Texts.Ends = append(v.Texts.Ends, len(v.Texts.Data))
}

// nulls is a vector of any type whose cells are all NULL.
func nulls(t sqltype.Type, count int) vector.Vector {
	v := blank
	v.Type, v.Valid = t, v.Valid[:count]
	return v
}

var blank = vector.Vector{
	Valid: make([]bool, vector.BatchSize), Ints: make([]int64, vector.BatchSize),
	Doubles: make([]float64, vector.BatchSize), Decimals: make([]vector.Int128, vector.BatchSize),
	Texts: vector.Texts{Ends: make([]int, vector.BatchSize)},
}
