package compiler

import (
	"slices"
	"strconv"
	"strings"

	"github.com/xform/xform/internal/project/decode"
	"github.com/xform/xform/internal/project/model"
)

// cursorKeys say how a query shows which of its rows have changed.
type cursorKeys struct {
	Cursor  decode.Value[decode.Either[string, longCursorKeys]] `yaml:"cursor" doc:"A timestamp, date or integer column that rises whenever a row changes. It implies update: auto."`
	Deleted decode.Value[string]                                `yaml:"deleted" doc:"A boolean column. A row where it is true is absent from the result."`
}

type longCursorKeys struct {
	Column   decode.Value[string] `yaml:"column,required" doc:"The cursor's column."`
	Lookback decode.Value[string] `yaml:"lookback" doc:"How far below the highest cursor a run reads again: a duration (default 1h), or for an integer a number (default 0)."`
}

// The labels of the settings that a node gains by becoming auto.
const (
	updateLabel  = "update"
	cursorLabel  = "cursor"
	deletedLabel = "deleted"
)

func (k *cursorKeys) buildCursor(b *builder, result resultColumns) {
	t := b.node.Transformation
	if k.Deleted.Set {
		t.Deleted = result.named(k.Deleted, "deleted")
		b.fingerprintSetting(deletedLabel, strings.ToLower(t.Deleted))
	}
	column, long := k.Cursor.V.Short, k.Cursor.V.Long.V
	if !column.Set {
		column = long.Column
	}
	if !column.Set {
		return
	}
	t.Cursor = &model.Cursor{Column: result.named(column, "cursor"), Position: column.At}
	b.fingerprintSetting(cursorLabel, strings.ToLower(t.Cursor.Column))
	if !long.Lookback.Set {
		return
	}
	if steps, err := strconv.ParseInt(long.Lookback.V, 10, 64); err == nil && steps >= 0 {
		t.Cursor.Steps = &steps
	}
	if span, isDuration := decode.Duration(long.Lookback.V); isDuration && span >= 0 {
		t.Cursor.Lookback = &span
	}
	if t.Cursor.Steps == nil && t.Cursor.Lookback == nil {
		b.errorf(long.Lookback.At, "lookback must be a duration or a whole number, not %q", long.Lookback.V).
			WithHint("write 6h or 2 days for a time, or 1000 for an integer")
	}
}

func (k *cursorKeys) checkCursor(b *builder, update model.Update) {
	if k.Cursor.Set && update != model.Auto {
		b.errorf(k.Cursor.KeyAt, "a cursor is for auto nodes, and this one is %s", update).
			WithHint("remove the cursor, or the update")
	}
}

// updatesBeforeAuto lists the fingerprints that an auto node's settings would have had under each update type.
func (d digest) updatesBeforeAuto() map[string]model.Update {
	fingerprints := map[string]model.Update{}
	for _, rest := range []digest{
		d.without(updateLabel, cursorLabel), d.without(updateLabel, cursorLabel, deletedLabel),
	} {
		// A dataset's fingerprint has no update unless that is auto.
		fingerprints[rest.sum()] = model.FullResync
		for _, update := range []model.Update{model.Incremental, model.InsertMissing, model.SyncOnce, model.FullResync} {
			former := slices.Clone(rest)
			former.add(updateLabel, []string{string(update)})
			fingerprints[former.sum()] = update
		}
	}
	return fingerprints
}
