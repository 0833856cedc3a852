package landing

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/xform/xform/internal/project/filespec"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/ledger"
	"github.com/xform/xform/internal/warehouse/records"
	"github.com/xform/xform/internal/warehouse/vector"
)

// typing reads one file after another into the table of typed records.
type typing struct {
	*sourceLanding
	inputs []input
	// options has an entry for each of the inputs.
	options []filespec.Options
	// columns are the table's own.
	columns sqltype.Columns

	// current is the index of the input that is being read.
	current int
	reader  *records.Reader
	// positions has, for each of columns, its index in the reader's, or -1.
	positions []int
}

// typedRows is the memory of one batch on its way to the engine.
type typedRows struct {
	batch   records.Batch
	place   [2]vector.Vector
	park    [4]vector.Vector
	vectors []vector.Vector
}

// typedBytesAhead keeps the reader busy while DuckDB compresses a group of rows.
const typedBytesAhead = 32 << 20

// store loads every input's records, and notes their counts in its load.
func (t *typing) store(ctx context.Context, spare processors) error {
	defer t.closeReader()
	columns := slices.Concat(ledger.PlaceColumns, t.columns)
	if t.source.OnInvalid == model.Park {
		columns = append(columns, ledger.ParkColumns...)
	}
	urgently := pace{processors: spare, bytesAhead: typedBytesAhead, isUrgent: true}
	batches := startPrefetch(urgently, func(rows *typedRows) ([]vector.Vector, error) {
		for ; t.current < len(t.inputs); t.current++ {
			switch err := t.read(ctx, rows); {
			case err == nil:
				return rows.vectors, nil
			case !errors.Is(err, io.EOF):
				return nil, &refusal{t.inputs[t.current].load, explain(err)}
			}
			t.closeReader()
		}
		return nil, io.EOF
	})
	defer batches.stop()
	return batches.load(ctx, t.Book, t.table, columns, nil)
}

func (t *typing) read(ctx context.Context, rows *typedRows) error {
	l := t.inputs[t.current].load
	if t.reader == nil {
		if err := t.openReader(ctx); err != nil {
			return err
		}
		l.Rows, l.Parked, l.TypedIn = 0, 0, t.table.Name
	}
	if err := t.reader.Read(&rows.batch); err != nil {
		return err
	}
	done, total := t.reader.Progress()
	t.report(Progress{Verb: "landing", File: l.File, Done: done, Total: total})

	rows.arrange(l, t.columns, t.positions)
	l.Rows += int64(rows.batch.Len())
	faults := t.faults(l, &rows.batch)
	if t.source.OnInvalid == model.Park {
		l.Parked += int64(len(faults))
		rows.addParkColumns(faults, t.reader)
	} else if len(faults) > 0 {
		return &faults[0]
	}
	return nil
}

func (t *typing) openReader(ctx context.Context) (err error) {
	in := t.inputs[t.current]
	if t.reader, err = records.Open(ctx, in.path, nameOf(in.load), t.options[t.current]); err != nil {
		return err
	}
	index := map[string]int{}
	for i, column := range t.reader.Columns() {
		index[column.Name] = i + 1
	}
	t.positions = t.positions[:0]
	for _, column := range t.columns {
		t.positions = append(t.positions, index[column.Name]-1)
	}
	return nil
}

func (t *typing) closeReader() {
	if t.reader != nil {
		_ = t.reader.Close()
		t.reader = nil
	}
}

// arrange lists the batch's vectors in the order of the table's columns.
func (r *typedRows) arrange(l *ledger.Load, columns sqltype.Columns, positions []int) {
	id, row := &r.place[0], &r.place[1]
	resetVector(id, sqltype.BigInt)
	resetVector(row, sqltype.BigInt)
	for i := range int64(r.batch.Len()) {
		addInt(id, l.ID)
		addInt(row, l.Reading.RowAt(r.batch.FirstRow+i))
	}
	r.vectors = append(r.vectors[:0], r.place[:]...)
	for i, position := range positions {
		if position < 0 {
			r.vectors = append(r.vectors, nulls(columns[i].Type, r.batch.Len()))
		} else {
			r.vectors = append(r.vectors, r.batch.Columns[position])
		}
	}
}

// explain gives a reader's error the form in which it is printed.
func explain(err error) error {
	if problem, found := errors.AsType[*records.Problem](err); found {
		return problem.Diagnostic()
	}
	return err
}
