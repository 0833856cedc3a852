package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/engine"
)

func (r *run) bind(sql sqltext.SQL) sqltext.Rendered {
	return sql.RenderFor(r.dialect, func(v sqltext.Var) string {
		return dialect.Literal(r.dialect, r.vars[v], v.Type()).For(r.dialect)
	})
}

// send times one exchange with the engine, and explains its failure.
func (r *run) send(ctx context.Context, why string, sql sqltext.Rendered, exchange func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	started := time.Now()
	err := r.await(exchange)
	tell(r.input.Observer.Executed, Execution{Section: r.section, Why: why, SQL: sql.Text, Duration: time.Since(started)})
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return Explain(err, sql)
}

// Explain turns an engine's refusal of some SQL into a *diag.Diagnostic that
// points into the user's file. It returns any other error as it is.
func Explain(err error, sql sqltext.Rendered) error {
	refusal, refused := errors.AsType[*engine.Error](err)
	if !refused {
		return err
	}
	position, found := sql.Locate(refusal.Offset)
	if !found {
		position, _ = sql.Origin()
	}
	return &diag.Diagnostic{Position: position, Message: refusal.Message, Hint: refusal.Hint}
}

func (r *run) exec(ctx context.Context, why string, statements ...sqltext.SQL) error {
	for _, statement := range statements {
		sql := r.bind(statement)
		if err := r.send(ctx, why, sql, func() error { return r.session.Exec(ctx, sql.Text) }); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) rows(ctx context.Context, query sqltext.SQL) ([][]sqltype.Value, error) {
	sql := r.bind(query)
	var result engine.Result
	err := r.send(ctx, "", sql, func() error { return r.session.Query(ctx, sql.Text, &result) })
	return result.Rows, err
}

// figures is rows for a query of a few plain values.
func (r *run) figures(ctx context.Context, why string, query sqltext.SQL) (rows [][]sqltype.Value, err error) {
	sql := r.bind(query)
	err = r.send(ctx, why, sql, func() error {
		rows, err = engine.FiguresOfText(ctx, r.session, sql.Text)
		return err
	})
	return rows, err
}

func (r *run) set(ctx context.Context, set plan.Set) error {
	rows, err := r.figures(ctx, set.Why, set.Query)
	if err != nil {
		return err
	}
	row := make([]sqltype.Value, len(set.Vars))
	if len(rows) > 0 {
		row = rows[0]
	}
	if len(row) != len(set.Vars) {
		return fmt.Errorf("a query of the plan gave %d values for %d variables", len(row), len(set.Vars))
	}
	for i, v := range set.Vars {
		r.vars[v] = row[i]
	}
	return nil
}

func (r *run) check(ctx context.Context, check plan.Check) error {
	rows, err := r.figures(ctx, check.Message, check.Query)
	if err != nil || len(rows) == 0 {
		return err
	}
	lines := []string{check.Message}
	for _, row := range rows {
		if row[0].Text != "" {
			lines = append(lines, row[0].Text)
		}
	}
	found := &diag.Diagnostic{Position: check.Position, Message: strings.Join(lines, plan.CheckLineBreak)}
	if !check.Warn {
		return found
	}
	found.Severity = diag.Warning
	warned := plan.Warned(check.Node)
	r.vars[warned] = sqltype.TextValue(strings.TrimPrefix(r.vars[warned].Text+"\n"+found.Error(), "\n"))
	warning := Warning{Node: check.Node, Diagnostic: found}
	r.result.Warnings = append(r.result.Warnings, warning)
	tell(r.input.Observer.Warned, warning)
	return nil
}

func (r *run) commit(ctx context.Context, commit plan.Commit) error {
	statements, err := r.writes(commit.Body, nil)
	if err != nil || len(statements) == 0 {
		return err
	}
	all := sqltext.Rendered{Text: strings.Join(statements, ";\n")}
	return r.send(ctx, "Write the step's changes.", all, func() error { return r.session.Write(ctx, statements) })
}

// writes appends the statements that a Commit holds under the present variables.
func (r *run) writes(block plan.Block, statements []string) ([]string, error) {
	for _, statement := range block {
		switch s := statement.(type) {
		case plan.Exec:
			statements = append(statements, r.bind(s.SQL).Text)
		case plan.Apply:
			for _, sql := range r.dialect.Apply(s) {
				statements = append(statements, r.bind(sql).Text)
			}
		case plan.If:
			var err error
			if statements, err = r.writes(r.branch(s), statements); err != nil {
				return nil, err
			}
		default:
			return nil, fmt.Errorf("a commit of the plan cannot hold a %T", statement)
		}
	}
	return statements, nil
}
