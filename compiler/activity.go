package compiler

import (
	"slices"
	"strings"

	activitystream "github.com/xform/xform/activity_stream"
	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/project/decode"
	"github.com/xform/xform/internal/project/model"
)

const defaultStream = "activity_stream"

// activityDefinition holds the keys of kind activity.
type activityDefinition struct {
	transformationKeys
	Stream             decode.Value[string]   `yaml:"stream" doc:"The table that receives the rows. Default: activity_stream."`
	IdentityResolution decode.Value[bool]     `yaml:"identity_resolution" doc:"With false, the rows neither teach nor receive a customer through anonymous_customer_id."`
	Aliasing           decode.Value[bool]     `yaml:"aliasing" doc:"Each row says that the customer in anonymous_customer_id is now the one in customer."`
	EnrichedBy         []decode.Value[string] `yaml:"enriched_by" doc:"Enrichments to join in the view <name>_enriched."`
}

func (d *activityDefinition) build(b *builder) {
	t, result := d.buildTransformation(b)
	t.Activity = &model.Activity{
		Stream: defaultStream, IdentityResolution: d.IdentityResolution.Or(true), Aliasing: d.Aliasing.V,
	}
	if d.Stream.Set {
		t.Activity.Stream = b.tableName(d.Stream)
	}
	b.fingerprintSetting("stream", t.Activity.Stream)
	b.fingerprintFlag("no_identity_resolution", !t.Activity.IdentityResolution)
	b.fingerprintFlag("aliasing", t.Activity.Aliasing)
	d.checkColumns(b, result)
}

func (d *activityDefinition) checkColumns(b *builder, result resultColumns) {
	result.require("activity_id", "a value that identifies each row")
	result.require("ts", "the time of each row")
	if d.Aliasing.V {
		result.require("anonymous_customer_id", "the customer's old id")
		result.require("customer", "the customer's new id")
	} else if !result.has("anonymous_customer_id") {
		result.require("customer", "who did it (or, for a visitor, select anonymous_customer_id)")
	}
	for _, column := range result.query.Columns {
		switch name := strings.ToLower(column); {
		case slices.Contains(model.ActivityColumns, name):
		case activitystream.Columns().Has(name):
			b.errorf(result.position(column), "xform fills in the column %s itself", column).
				WithHint("leave it out, or name it feature_%s", strings.TrimPrefix(name, "_"))
		case b.node.Transformation.Steers(name) && !strings.HasPrefix(name, "feature_"):
		case !strings.HasPrefix(name, "feature_") || name == "feature_":
			b.errorf(result.position(column), "an activity has no column %q%s", column,
				diag.DidYouMean(name, result.lacking(model.ActivityColumns))).
				WithHint("to keep it as a feature, name it feature_%s", notInName().ReplaceAllString(name, "_"))
		case result.has("feature_json"):
			b.errorf(result.position(column), "the query has both feature_json and %s", column).
				WithHint("put every feature in feature_json, or give each its own feature_ column")
		}
	}
}

func (d *activityDefinition) link(b *builder) {
	d.chooseUpdate(b, b.streamUpdate())
	for _, name := range d.EnrichedBy {
		if enrichment := b.lookUp(name, model.KindEnrichment); enrichment != nil {
			enrich(b.node, enrichment.node)
		}
	}
}

// markDerived records that the activity comes after a reader of its own stream.
func (b *builder) markDerived() {
	activity := activityOf(b.node)
	activity.Derived = true
	b.fingerprintFlag("derived", true)
	if d, is := b.definition.(*activityDefinition); is && activity.Aliasing {
		b.errorf(d.Aliasing.KeyAt, "an activity downstream of its own stream cannot supply aliases").
			WithHint("read the aliases from their source, and run after no reader of %s", activity.Stream)
	}
}

// enrichmentDefinition holds the keys of kind enrichment.
type enrichmentDefinition struct {
	transformationKeys
	Enriches []decode.Value[string] `yaml:"enriches" doc:"Activity nodes whose <name>_enriched views join this table."`
}

func (d *enrichmentDefinition) build(b *builder) {
	t, result := d.buildTransformation(b)
	t.Key = []string{result.require("enriched_activity_id", "the activity_id of the row to enrich")}
	t.Time = result.require("enriched_ts", "the time of each row")
}

func (d *enrichmentDefinition) link(b *builder) {
	d.chooseUpdate(b, b.streamUpdate())
	for _, name := range d.Enriches {
		if activity := b.lookUp(name, model.KindActivity); activity != nil {
			enrich(activity.node, b.node)
		}
	}
}

func enrich(activity, enrichment *model.Node) {
	insertByName(&activityOf(activity).EnrichedBy, enrichment)
	insertByName(&enrichment.Transformation.Enriches, activity)
}

func insertByName(nodes *[]*model.Node, node *model.Node) {
	if i, present := slices.BinarySearchFunc(*nodes, node, byName); !present {
		*nodes = slices.Insert(*nodes, i, node)
	}
}

// activityOf returns nil for a node of another kind.
func activityOf(node *model.Node) *model.Activity {
	if node.Transformation == nil {
		return nil
	}
	return node.Transformation.Activity
}

// streamOf returns the stream that a node writes, or "".
func streamOf(node *model.Node) string {
	if activity := activityOf(node); activity != nil {
		return activity.Stream
	}
	return ""
}
