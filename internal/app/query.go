package app

import (
	"context"
	"errors"
	"strings"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/warehouse/engine"
	"github.com/xform/xform/internal/warehouse/runner"
)

// inspection matches the statements that only read although they are no SELECT.
var inspection = lazy.Regexp(`(?i)^\s*(explain|show|describe|summarize|pivot)\b`)

// Statements cuts a user's script into statements. Unless it may write, it must be one that reads.
func (p *Project) Statements(script diag.Snippet, mayWrite bool) ([]diag.Snippet, error) {
	texts, err := p.Dialect.SplitStatements(script.Text)
	switch {
	case err != nil:
		return nil, syntaxError(script, err, "")
	case len(texts) == 0:
		return nil, Invalidf("there is no SQL to run")
	case len(texts) > 1 && !mayWrite:
		return nil, Invalidf("there are %d statements, and only --write takes more than one", len(texts))
	case !mayWrite && !inspection().MatchString(texts[0]):
		if _, err := p.Dialect.ReadQuery(script.Text); err != nil {
			return nil, syntaxError(script, err, "query takes one SELECT; for a statement that writes, add --write")
		}
	}
	statements := make([]diag.Snippet, len(texts))
	rest := script
	for i, text := range texts {
		start := max(strings.Index(rest.Text, text), 0)
		rest = diag.Snippet{Text: rest.Text[start:], Start: rest.PositionAt(start)}
		statements[i] = diag.Snippet{Text: text, Start: rest.Start}
	}
	return statements, nil
}

func syntaxError(script diag.Snippet, err error, hint string) error {
	syntax, found := errors.AsType[*dialect.SyntaxError](err)
	if !found {
		return err
	}
	return diag.List{{Position: script.PositionAt(syntax.Offset), Message: syntax.Message, Hint: hint}}
}

// Query runs statements in order, each committing by itself, and gives sink the last one's rows.
func (w *Warehouse) Query(ctx context.Context, statements []diag.Snippet, sink engine.Sink) error {
	if w.Target.Defer != "" {
		redirected, err := w.redirected(ctx, statements[0])
		if err != nil {
			return err
		}
		statements[0] = redirected
	}
	for i, statement := range statements {
		sql := sqltext.User(statement).RenderFor(w.Dialect, nil)
		var err error
		if i < len(statements)-1 {
			err = w.Session.Exec(ctx, sql.Text)
		} else {
			err = w.Session.Query(ctx, sql.Text, sink)
		}
		if err != nil {
			return runner.Explain(err, sql)
		}
	}
	return nil
}
