package compiler

import (
	"slices"
	"strconv"
	"strings"

	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/decode"
	"github.com/xform/xform/internal/project/model"
)

// snapshotAnomalyKeys is the value of a subject's key anomaly. Its short form is the action.
type snapshotAnomalyKeys struct {
	Action     decode.Value[model.AnomalyAction] `yaml:"action,short" enum:"warn,pause" doc:"warn (default) commits and notifies; pause writes nothing until xform resume."`
	MaxEnded   decode.Value[string]              `yaml:"max_ended" doc:"The most members that a new snapshot may end: a count, or a share such as 10%. With neither limit, 10%."`
	MaxStarted decode.Value[string]              `yaml:"max_started" doc:"The most members that a new snapshot may start: a count, or a share such as 25%. With neither limit, 25%."`
}

func (d *subjectDefinition) buildAnomaly(b *builder) {
	if !d.Anomaly.Set {
		return
	}
	keys := d.Anomaly.V
	check := &model.Anomaly{
		Action:   keys.Action.Or(model.AnomalyWarn),
		MaxEnded: allowance(b, "max_ended", keys.MaxEnded), MaxStarted: allowance(b, "max_started", keys.MaxStarted),
	}
	if check.MaxEnded == nil && check.MaxStarted == nil {
		check.MaxEnded = &model.Allowance{Amount: 10, IsPercent: true}
		check.MaxStarted = &model.Allowance{Amount: 25, IsPercent: true}
	}
	b.node.Subject.Anomaly = check
}

var allowancePattern = lazy.Regexp(`^(\d{1,15}|\d{1,15}(\.\d{1,6})? ?%)$`)

func allowance(b *builder, key string, given decode.Value[string]) *model.Allowance {
	if !given.Set {
		return nil
	}
	number, isPercent := strings.CutSuffix(given.V, "%")
	amount, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !allowancePattern().MatchString(given.V) {
		b.errorf(given.At, "%s must be a count or a percentage, not %q", key, given.V).
			WithHint("write 10%% for a share of the members, or 10 for ten of them")
		return nil
	}
	return &model.Allowance{Amount: amount, IsPercent: isPercent}
}

func (d *subjectDefinition) checkAnomaly(b *builder) {
	isSnapshot := func(m *model.Mapping) bool { return m.Type == model.Regular && m.FileType == model.Temporal }
	if d.Anomaly.Set && !slices.ContainsFunc(b.node.Subject.Mappings, isSnapshot) {
		b.errorf(d.Anomaly.At, "anomaly judges snapshots, and subject %q has no regular temporal mapping", b.node.Name).
			WithHint("to judge the size of each load, give its source an anomaly check instead")
	}
}
