package report

import (
	"bufio"
	"strings"

	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/sql/sqltype"
)

// markdownWriter prints a table as GitHub and GitLab read it.
type markdownWriter struct{ out *bufio.Writer }

func (w markdownWriter) Columns(columns sqltype.Columns) error {
	if len(columns) == 0 {
		return nil
	}
	header, rule := make([]string, len(columns)), make([]string, len(columns))
	for i, column := range columns {
		if header[i], rule[i] = markdownText(column.Name), "---"; column.Type.IsNumber() {
			rule[i] = "---:"
		}
	}
	_ = w.line(header)
	return w.line(rule)
}

func (w markdownWriter) Row(values []sqltype.Value) error {
	cells := make([]string, len(values))
	for i, value := range values {
		cells[i] = markdownText(value.Text)
	}
	return w.line(cells)
}

func (w markdownWriter) line(cells []string) error {
	_, err := w.out.WriteString("| " + strings.Join(cells, " | ") + " |\n")
	return err
}

func (w markdownWriter) Close() error { return w.out.Flush() }

var (
	markdownSyntax = strings.NewReplacer(
		"&", "&amp;", "<", "&lt;", ">", "&gt;", `\`, `\\`, "|", `\|`, "`", "\\`", "*", `\*`, "[", `\[`, "]", `\]`,
		"~", `\~`, "$", `\$`, "://", `\://`, "www.", `www\.`)
	// An underscore between two letters or digits starts no emphasis, so names stay readable in the source.
	looseUnderscores = lazy.Regexp(`[\pL\pN]_+[\pL\pN]|_`)
)

// markdownText keeps a text from being read as markup.
func markdownText(text string) string {
	return looseUnderscores().ReplaceAllStringFunc(markdownSyntax.Replace(Harmless(text)), func(match string) string {
		if match == "_" {
			return `\_`
		}
		return match
	})
}

// IsForPeople reports whether the format is read by people, and so may hold several tables.
func (f Format) IsForPeople() bool { return f == Table || f == Markdown }

// Heading is a line that introduces a table, in a format for people.
func (f Format) Heading(text string) string {
	if f == Markdown {
		return "### " + markdownText(text)
	}
	return Harmless(text) + ":"
}
