// Package runner interprets a plan over a session.
package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/engine"
)

// Input is what the caller of a plan decides.
type Input struct {
	// Vars holds the first values of variables, such as plan.Now. Others start NULL.
	Vars map[sqltext.Var]sqltype.Value
	// Selected says whether the caller asked for a node. Nil selects every node.
	Selected func(node string) bool
	Observer Observer
	// RunTest is needed only by a plan that has tests.
	RunTest Tester
	// Jobs is how many sections may run at once, where the session is an engine.Forker.
	Jobs int
}

// Run carries out a plan. A node's failure is in the result; an error means
// that the plan itself was cut short, by cancellation or outside any attempt.
func Run(ctx context.Context, session engine.Session, d dialect.Dialect, p plan.Plan, input Input) (Result, error) {
	s := &shared{dialect: d, input: input, vars: variables{}}
	maps.Copy(s.vars, input.Vars)
	runs, err := s.runSections(ctx, session, p.Sections)
	result := Result{RunID: s.vars[plan.RunID].Int(), Failed: s.vars[plan.Failed].Bool()}
	for _, r := range runs {
		result.Outcomes = append(result.Outcomes, r.result.Outcomes...)
		result.Warnings = append(result.Warnings, r.result.Warnings...)
	}
	return result, err
}

func (s *shared) runSections(
	ctx context.Context, session engine.Session, sections []plan.Section,
) (runs []*run, err error) {
	if forker, forks := session.(engine.Forker); forks && s.input.Jobs > 1 {
		return s.runTogether(ctx, session, forker, sections)
	}
	for i := 0; i < len(sections) && err == nil; i++ {
		runs = append(runs, s.newRun(session, sections[i].Title))
		err = runs[i].perform(ctx, sections[i].Body)
	}
	return runs, err
}

// RunBlock carries out statements that need no input and report nothing.
func RunBlock(ctx context.Context, session engine.Session, d dialect.Dialect, block plan.Block) error {
	_, err := Run(ctx, session, d, plan.Plan{Sections: []plan.Section{{Title: "bookkeeping", Body: block}}}, Input{})
	return err
}

// Ask carries out a section, and then returns the rows of a query, which may use its variables.
func Ask(
	ctx context.Context, session engine.Session, d dialect.Dialect, section plan.Section, query sqltext.SQL, input Input,
) ([][]sqltype.Value, error) {
	r := (&shared{dialect: d, input: input, vars: maps.Clone(input.Vars)}).newRun(session, section.Title)
	if err := r.perform(ctx, section.Body); err != nil {
		return nil, err
	}
	r.turn.Lock()
	defer r.turn.Unlock()
	return r.rows(ctx, query)
}

// shared is what the sections of a plan have in common.
type shared struct {
	dialect dialect.Dialect
	input   Input
	// turn guards vars and the observer. A section has it, except while it waits for the engine.
	turn sync.Mutex
	vars variables
}

// run is one section on one session.
type run struct {
	*shared
	session  engine.Session
	section  string
	failures []*diag.Diagnostic
	result   Result
}

func (s *shared) newRun(session engine.Session, section string) *run {
	return &run{shared: s, session: session, section: section}
}

// perform takes the turn, and runs a block.
func (r *run) perform(ctx context.Context, block plan.Block) error {
	r.turn.Lock()
	defer r.turn.Unlock()
	return r.block(ctx, block)
}

// await lets other sections go on while the engine works.
func (r *run) await(exchange func() error) error {
	r.turn.Unlock()
	defer r.turn.Lock()
	return exchange()
}

func (r *run) block(ctx context.Context, block plan.Block) error {
	for _, statement := range block {
		if err := r.statement(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) statement(ctx context.Context, statement plan.Statement) error {
	switch s := statement.(type) {
	case plan.Exec:
		return r.exec(ctx, s.Why, s.SQL)
	case plan.Apply:
		return r.exec(ctx, s.Why, r.dialect.Apply(s)...)
	case plan.Set:
		return r.set(ctx, s)
	case plan.Let:
		r.vars[s.Var] = r.value(s.Value)
	case plan.If:
		return r.block(ctx, r.branch(s))
	case plan.While:
		return r.repeat(ctx, s)
	case plan.Check:
		return r.check(ctx, s)
	case plan.Raise:
		return s.Cause
	case plan.Attempt:
		return r.attempt(ctx, s)
	case plan.Commit:
		return r.commit(ctx, s)
	case plan.Test:
		return r.test(ctx, s)
	case plan.Report:
		r.report(s)
	case plan.ExpectColumns:
		// The columns were described a moment ago, under the same lock.
	default:
		return fmt.Errorf("the runner does not know the statement %T", statement)
	}
	return nil
}

func (r *run) branch(choice plan.If) plan.Block {
	if r.holds(choice.Condition) {
		return choice.Then
	}
	return choice.Else
}

func (r *run) repeat(ctx context.Context, loop plan.While) error {
	for r.holds(loop.Condition) {
		if err := r.block(ctx, loop.Body); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) attempt(ctx context.Context, attempt plan.Attempt) error {
	tell(r.input.Observer.Started, attempt.Label)
	defer func(title string) { r.section = title }(r.section)
	r.section = attempt.Label
	err := r.await(func() error {
		return r.session.Transaction(ctx, func() error { return r.perform(ctx, attempt.Body) })
	})
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	failure, isDiagnostic := errors.AsType[*diag.Diagnostic](err)
	if !isDiagnostic {
		failure = &diag.Diagnostic{Message: err.Error()}
	}
	r.failures = append(r.failures, failure)
	r.vars[attempt.Error] = sqltype.TextValue(failure.Error())
	if unrecorded := r.block(ctx, attempt.OnFailure); unrecorded != nil {
		return fmt.Errorf("%s: %s, and that could not be recorded: %w", attempt.Label, failure.Message, unrecorded)
	}
	return nil
}

func (r *run) report(report plan.Report) {
	vars := report.Outcome
	outcome := Outcome{
		Node:       report.Node,
		Status:     plan.Status(r.vars[vars.Status].Text),
		Action:     plan.Action(r.vars[vars.Action].Text),
		Way:        plan.Way(r.vars[vars.Way].Text),
		Message:    r.vars[vars.Message].Text,
		Warning:    r.vars[vars.Warning].Text,
		Added:      r.vars[vars.Added].Int(),
		Changed:    r.vars[vars.Changed].Int(),
		Removed:    r.vars[vars.Removed].Int(),
		StartedAt:  r.vars[vars.StartedAt].Time(),
		FinishedAt: r.vars[vars.FinishedAt].Time(),
	}
	if outcome.Status == plan.StatusFailed {
		outcome.Diagnostic = r.failureBehind(outcome.Message)
	}
	r.result.Outcomes = append(r.result.Outcomes, outcome)
	tell(r.input.Observer.Finished, outcome)
}

// failureBehind goes by the text, since one attempt can serve several nodes
// and its error reaches each of them through any number of variables.
func (r *run) failureBehind(message string) *diag.Diagnostic {
	for _, failure := range slices.Backward(r.failures) {
		if strings.Contains(message, failure.Error()) {
			return failure
		}
	}
	return &diag.Diagnostic{Message: message}
}
