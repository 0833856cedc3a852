package dataset

import (
	"errors"

	"github.com/xform/xform/internal/sqltext"
	"github.com/xform/xform/internal/sqltype"
	"github.com/xform/xform/internal/step"
)

func store(*step.Step, sqltext.SQL, sqltype.Columns) error { return errors.ErrUnsupported }
