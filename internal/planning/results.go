package planning

import (
	"context"

	"github.com/xform/xform/internal/planning/activity"
	"github.com/xform/xform/internal/planning/step"
	"github.com/xform/xform/internal/planning/subject"
	"github.com/xform/xform/internal/planning/update"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
)

// Result is a SELECT of all that a node should hold, and the statements that fill the work tables which it reads.
type Result struct {
	Before plan.Block
	Rows   sqltext.SQL
}

// Offline makes a plan that is only read. It hands over each section of some nodes as soon as that is made, with the
// results of those that could be planned, and keeps none: a large project's would fill the memory.
func Offline(ctx context.Context, request Request, take func(plan.Section, map[string]Result)) error {
	b := newBuilder(request)
	b.take = func(section plan.Section, serves []*model.Node) {
		if len(section.Nodes) > 0 {
			take(section, b.results(section, serves))
		}
	}
	return b.addNodes(ctx)
}

func (b *builder) results(section plan.Section, serves []*model.Node) map[string]Result {
	views := map[sqltext.Table]sqltext.SQL{}
	for _, defined := range section.Body.Definitions() {
		views[defined.Table] = defined.Query
	}
	isOwn := map[string]bool{}
	for _, name := range section.Nodes {
		isOwn[name] = true
	}
	results := map[string]Result{}
	for _, node := range serves {
		s := b.steps[node]
		if s == nil || !isOwn[node.Name] {
			continue
		}
		if query, isView := views[s.Result(node.Name)]; isView {
			results[node.Name] = Result{Rows: query}
		} else if result, err := resultOf(s); err == nil && s.Failure() == nil && !result.Rows.IsZero() {
			results[node.Name] = result
		}
	}
	return results
}

func resultOf(s *step.Step) (Result, error) {
	switch node := s.Node; {
	case node.Subject != nil:
		fresh, err := subject.Fresh(s)
		return Result{fresh.Prepare, fresh.Rows}, err
	case node.Kind == model.KindActivity:
		rows, err := activity.OwnRows(s)
		return Result{Rows: rows}, err
	case node.Transformation != nil:
		return Result{Rows: update.AsWritten(s, node.Transformation.Time)}, nil
	}
	return Result{Rows: s.Answer}, nil
}
