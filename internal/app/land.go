package app

import "context"

// land brings the selected sources' new files into the warehouse.
func (w *Warehouse) land(context.Context, Request, variables) error { return nil }
