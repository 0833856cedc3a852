package step

import (
	"github.com/xform/xform/internal/plan"
	"github.com/xform/xform/internal/sqltext"
)

// Adopt returns statements after which the work drops, at its end, work tables that another package fills.
func (w *Work) Adopt(tables ...sqltext.Table) plan.Block {
	var marks plan.Block
	for _, table := range tables {
		w.workTables = append(w.workTables, table)
		marks = append(marks, plan.LetBool(w.made(table), true))
	}
	return marks
}
