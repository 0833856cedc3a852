package app

import (
	"context"
	"errors"
	"time"

	"github.com/xform/xform/internal/model"
	"github.com/xform/xform/internal/plan"
)

func (w *Warehouse) plan(context.Context, Request, map[string]error) (plan.Plan, error) {
	return plan.Plan{}, errors.ErrUnsupported
}

func (p *Project) planOffline(context.Context, []*model.Node) (plan.Plan, error) {
	return plan.Plan{}, errors.ErrUnsupported
}

func (w *Warehouse) resume(context.Context, *model.Node) error { return errors.ErrUnsupported }

// Prune removes the nodes whose definition is gone.
func (w *Warehouse) Prune(context.Context, time.Time) error { return errors.ErrUnsupported }
