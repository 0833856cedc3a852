package planning

import (
	"errors"

	"github.com/xform/xform/internal/step"
)

func planDataset(*step.Step) error { return errors.ErrUnsupported }
