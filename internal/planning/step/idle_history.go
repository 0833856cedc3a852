package step

import (
	"slices"

	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/state"
)

// isIdle is true if the step ended with nothing to commit, and so without writing its line.
func (h *history) isIdle() sqltext.Var { return h.work.Flag("is_idle") }

// leaveLineIfIdle leaves the line of an idle step to the run's last write.
func (h *history) leaveLineIfIdle() plan.Statement {
	h.work.histories = append(h.work.histories, h)
	return plan.Unless(plan.Any{h.isSetback(), plan.All{h.outcome.Succeeded(), plan.Is(h.dirty)}},
		plan.LetBool(h.isIdle(), true))
}

const historyRowsPerStatement = 200

// IdleHistory returns the writes of the idle steps' lines, and what must precede them.
// Each line goes as one text, since reading its values one by one would be most of the cost of a run with nothing new.
func (e *Env) IdleHistory() (before, writes plan.Block) {
	table := e.State.Steps()
	for steps := range slices.Chunk(e.histories, historyRowsPerStatement) {
		var pending plan.Any
		for _, h := range steps {
			pending = append(pending, plan.Is(h.isIdle()))
			before = append(before, plan.When(plan.Is(h.isIdle()), plan.Let{Var: h.idleLine(), Value: h.idleMembers()}))
		}
		writes = append(writes, plan.When(pending,
			plan.Apply{Table: table.Table, Effect: plan.Insert, Columns: table.Columns, Rows: e.idleRows(steps)}))
	}
	return before, writes
}

func (h *history) idleLine() sqltext.Var { return h.work.Var("idle_line", sqltype.KindText) }

func (h *history) idleMembers() plan.Object {
	o := h.outcome
	return plan.Object{
		o.Action, o.Status, o.Message, o.Warning, plan.Warned(h.node.Name), h.anomaly.Measured, h.anomaly.rows,
		o.Way, o.WayReason, o.StartedAt, o.FinishedAt,
	}
}

func (e *Env) idleRows(steps []*history) sqltext.SQL {
	holes := sqltext.Holes{
		"run": plan.RunID, "clock": plan.Now, "line": dialect.Cast(e.Dialect, sqltext.Const("line"), sqltype.JSON),
		"warning": state.Lines(sqltext.Const("warning"), sqltext.Const("warned")),
		"values": sqltext.Each(",\n", steps, func(h *history) sqltext.SQL {
			return sqltext.Expr("({1}, {2}, {3})", sqltext.Text(h.node.Name), sqltext.Bool(h.anomaly.countsNewRows()), h.idleLine())
		}),
		"members": sqltext.Each(",\n", steps[0].idleMembers(), func(v sqltext.Var) sqltext.SQL {
			return sqltext.Expr("{1} as {2}", e.Dialect.JSONField(sqltext.Const("line"), v.Name, v.Type()), sqltext.Ident(v.Name))
		}),
	}
	return sqltext.New(`
		select {run} as run_id, {clock} as clock, 0 as added, 0 as changed, 0 as removed, false as anomaly,
			{warning} as warning, node, action, status, message, way, way_reason, started_at, finished_at,
			coalesce(measured, case when counts_new_rows then 0 else row_count end) as measured
		from (
			select node, counts_new_rows,
				{members}
			from (
				select node, counts_new_rows, {line} as line
				from (values
					{values}
				) as given (node, counts_new_rows, line)
				where line is not null
			) as idle
		) as idle`, holes)
}
