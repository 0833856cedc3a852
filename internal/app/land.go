package app

import "context"

// land brings the selected sources' new files into the warehouse, and says why
// any source could not. vars holds plan.RunID for a real run, and only for that.
func (w *Warehouse) land(context.Context, Request, variables) (failures map[string]error, err error) {
	return nil, nil
}
