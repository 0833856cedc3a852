package compiler

import (
	"slices"

	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/decode"
	"github.com/xform/xform/internal/project/model"
)

// materializeKeys say whether a table's rows are stored.
type materializeKeys struct {
	Materialize decode.Value[string] `yaml:"materialize" enum:"table,view" doc:"table (default) stores the rows on each run; view works them out when it is read."`
}

func (k materializeKeys) isView() bool { return k.Materialize.V == "view" }

// notForViews are the keys that say how rows are stored.
var notForViews = []string{
	"update", "cursor", "deleted", "resync", "indexes",
	"delete_recent_days", "allow_future_data", "reconcile", "anomaly", "on_invalid",
}

const clockInView = "a view is read between runs too: use current_timestamp, or write materialize: table"

// buildView makes a table a view.
func (b *builder) buildView(t *model.Transformation) {
	t.IsView = true
	asTable := slices.Clone(b.settings)
	asTable.add("update", []string{string(model.FullResync)})
	t.AsFullResync = asTable.sum()
	b.fingerprintFlag("view", true)
	for _, key := range b.ownKeys {
		if slices.Contains(notForViews, key.V) {
			b.errorf(key.At, "a view stores no rows, so it cannot have %s", key.V).
				WithHint("remove it, or write materialize: table")
		}
	}
	b.refuseClock(t.Query.Snippet, "a view", clockInView)
}

var atTimeZone = lazy.Regexp(`(?i)\bzone\b`)

// warnOfLostZone tells a version 1 project that a table's zoned timestamps have become plain ones, on which
// at time zone converts the other way.
func (b *builder) warnOfLostZone(query model.Query) {
	if b.project.Version >= model.Version2 || !atTimeZone().MatchString(query.Text) {
		return
	}
	table := slices.IndexFunc(b.node.Reads, func(name string) bool {
		other := b.byName[name]
		return other != nil && other.node.Kind == model.KindTable && !other.node.IsView()
	})
	tokens, _ := b.dialect.Tokens(query.Text)
	for i := 0; table >= 0 && i+2 < len(tokens); i++ {
		if tokens[i].Is("at") && tokens[i+1].Is("time") && tokens[i+2].Is("zone") {
			b.warnf(query.PositionAt(tokens[i].Offset),
				"under version 1, %s stores a zoned timestamp as a plain one in UTC, on which at time zone converts the other way",
				b.node.Reads[table]).
				WithHint("with version: 2 in %s, a table keeps the zoned type", projectFile)
			return
		}
	}
}
