package step

import "github.com/xform/xform/internal/plan"

// WaiveAnomalyCheck returns a statement after which the step is accepted, whatever its figure.
func (s *Step) WaiveAnomalyCheck() plan.Statement {
	if s.Node.Anomaly() == nil {
		return nil
	}
	return plan.LetBool(s.acceptsNext(), true)
}
