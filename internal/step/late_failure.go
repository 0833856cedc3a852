package step

import (
	"slices"

	"github.com/xform/xform/internal/plan"
	"github.com/xform/xform/internal/sqltext"
)

// SectionThatFails returns a step that commits what it can and then fails, as a
// source does when the files before a refused one have landed.
func (s *Step) SectionThatFails(cause error) plan.Section {
	section := s.Section()
	failure := plan.Block{plan.When(s.Succeeded(),
		// Its line of history is written again, as a failure.
		plan.Commit{Body: plan.Block{plan.Exec{SQL: sqltext.Expr("delete from {1} where run_id = {2} and node = {3}",
			s.State.Steps(), plan.RunID, sqltext.Text(s.Node.Name))}}},
		plan.Attempt{
			Label: s.Node.Name, Body: plan.Block{plan.Raise{Cause: s.diagnostic(cause)}}, Error: s.Message,
			OnFailure: plan.Block{plan.LetText(s.Status, plan.StatusFailed), s.stopDependants()},
		})}
	// A section's last statement records and reports how the step ended.
	section.Body = slices.Insert(section.Body, len(section.Body)-1, failure.Flatten()...)
	return section
}
