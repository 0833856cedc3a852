package compiler

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/decode"
	"github.com/xform/xform/internal/project/model"
)

// written is one node's definition as it stands in a file.
type written struct {
	decode.Document
	// sql is the rest of a .sql file, whose header is the Document. It is nil for a YAML file.
	sql *diag.Snippet
}

// position is where the node starts.
func (w written) position() diag.Position {
	if w.sql != nil {
		return diag.Position{File: w.sql.Start.File, Line: 1, Column: 1}
	}
	return w.Position()
}

// impliedKeys are those that a node has from the form of its file.
func (w written) impliedKeys() []decode.Document {
	if w.sql == nil {
		return nil
	}
	documents, _ := decode.Parse(w.sql.Start.File, "kind: "+string(model.KindTable))
	return documents
}

func isSQLFile(name string) bool { return strings.EqualFold(path.Ext(name), ".sql") }

// sqlFilePath gives the path, from the project's root, of a sql_file in a definition.
func sqlFilePath(definedIn, name string) string {
	if name = filepath.ToSlash(strings.TrimSpace(name)); path.IsAbs(name) {
		return name
	}
	return path.Join(path.Dir(definedIn), name)
}

// unnamedSQL returns the .sql files that no definition names, for any dialect and by any path.
func unnamedSQL(root string, files []string, definitions []written) []string {
	resolve := func(file string) string {
		resolved, _ := filepath.EvalSymlinks(inRoot(root, file))
		return resolved
	}
	named := map[string]bool{}
	for _, definition := range definitions {
		var keys queryKeys
		_ = definition.Peek(&keys) // Decoding it in full reports its mistakes.
		for _, name := range keys.SQLFile.ByDialect {
			named[resolve(sqlFilePath(definition.position().File, name.Value.Text))] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return named[resolve(file)] })
}

var (
	// A comment that only starts with the word, as in "xform builds this", is no header.
	headerOpening = lazy.Regexp(`(?m)^[ \t]*(/\*\s*xform:?)(?:[ \t]*(?:\n|\*/)|[ \t]+(?:\{|\w+:))`)
	// In a header, a glob or a schedule may hold */ too.
	headerClosing = lazy.Regexp(`\*/(?:\s|$)`)
	onlyComments  = lazy.Regexp(`^(?s:\s|--[^\n]*\n|/\*.*?\*/)*$`)
)

// parseSQLFile reads a node from a .sql file, whose first comment may hold its keys.
func parseSQLFile(file, text string) ([]written, *diag.Diagnostic) {
	whole := diag.Snippet{Text: text, Start: diag.Position{File: file, Line: 1, Column: 1}}
	header, sql, mistake := cutHeader(whole)
	if mistake != nil {
		return nil, mistake
	}
	documents, mistake := decode.Parse(file, header)
	switch {
	case mistake != nil:
		return nil, mistake
	case len(documents) > 1:
		return nil, &diag.Diagnostic{Position: documents[1].Position(), Message: "a .sql file defines one node only",
			Hint: "move the others to a YAML file"}
	case len(documents) == 0:
		documents, _ = decode.Parse(file, "{}")
	}
	return []written{{documents[0], &sql}}, nil
}

// cutHeader returns the YAML of a file's header, at its own lines and columns, and the SQL after it.
func cutHeader(whole diag.Snippet) (header string, sql diag.Snippet, mistake *diag.Diagnostic) {
	opening := headerOpening().FindStringSubmatchIndex(whole.Text)
	if opening == nil {
		return "", whole, nil
	}
	at, start := whole.PositionAt(opening[2]), opening[3]
	closing := headerClosing().FindStringIndex(whole.Text[start:])
	switch {
	case !onlyComments().MatchString(whole.Text[:opening[0]]):
		return "", sql, &diag.Diagnostic{Position: at, Message: "the node's keys must come before its SQL",
			Hint: "move this comment to the top of the file"}
	case closing == nil:
		return "", sql, &diag.Diagnostic{Position: at, Message: "the comment that holds the node's keys never ends",
			Hint: "close it with */ on a line of its own"}
	}
	from, end := whole.PositionAt(start), start+closing[0]+len("*/")
	header = strings.Repeat("\n", from.Line-1) + strings.Repeat(" ", from.Column-1) + whole.Text[start:start+closing[0]]
	return header, diag.Snippet{Text: whole.Text[end:], Start: whole.PositionAt(end)}, nil
}

// giveSQL hands the rest of a .sql file to the node that its header defines.
func (b *builder) giveSQL(sql *diag.Snippet) {
	holder, takesSQL := b.definition.(interface{ holdSQL(*diag.Snippet) })
	if sql != nil && takesSQL {
		holder.holdSQL(sql)
	} else if sql != nil {
		b.errorf(b.common.Kind.At, "a node of kind %s has no SELECT", b.node.Kind).WithHint("define it in a YAML file")
	}
}

func (q *queryKeys) holdSQL(sql *diag.Snippet) { q.ownFile = sql }
