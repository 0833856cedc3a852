package compiler

import (
	"slices"
	"strings"
	"unicode"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/sqlscan"
)

// part is a piece of SQL as it is written: plain text, {{ name }} or {{ name(arguments) }}.
type part struct {
	span
	// text is set for plain text, and name for the others, where it starts at nameAt.
	text, name string
	nameAt     int
	isCall     bool
	arguments  [][]part
	// inComment and inQuotes say where in the SQL it stands.
	inComment, inQuotes bool
}

// span is a range of bytes.
type span struct{ start, end int }

// trimmed is the range of a text without the white space around it.
func trimmed(text string) span {
	end := len(strings.TrimRightFunc(text, unicode.IsSpace))
	return span{end - len(strings.TrimLeftFunc(text[:end], unicode.IsSpace)), end}
}

var (
	// openingPattern leaves other braces alone, as in the array literal '{{1,2},{3,4}}'.
	openingPattern = lazy.Regexp(`\{\{\s*([A-Za-z_]\w*)\s*(\}\}|\()`)
	closingPattern = lazy.Regexp(`^\s*\}\}`)
	// argumentPattern finds what decides where an argument ends: quoted text, comments, brackets and commas.
	argumentPattern = lazy.Regexp(
		`(?s)\b[eE]'(?:[^'\\]|\\.)*'|'[^']*'|"[^"]*"|\$\$.*?\$\$|--[^\n]*|/\*.*?\*/|[\[\](){},]`)
)

// maxCallDepth bounds calls within the arguments of calls, each level of which reads its text again.
const maxCallDepth = 100

type templateParser struct {
	*builder
	diag.Snippet
	// tokens are nil if the text cannot be cut into any.
	tokens []sqlscan.Token
	// unclosed is true after a call with no end, the search for which must not be repeated.
	unclosed bool
}

// parseTemplate cuts a range of SQL at its vars and its calls of macros.
func (b *builder) parseTemplate(text diag.Snippet, within span) []part {
	p := templateParser{builder: b, Snippet: text}
	if strings.Contains(text.Text, "{{") || strings.Contains(text.Text, "--") {
		p.tokens, _ = b.dialect.Tokens(text.Text)
	}
	return p.piece(within, 0)
}

// piece parses text that will stand inside other text, which a comment at its end must not hide.
func (p *templateParser) piece(within span, depth int) []part {
	parts := p.parts(within, depth)
	if inComment, _ := p.surroundings(within.end - 1); inComment && within.end > within.start {
		parts = append(parts, part{text: "\n"})
	}
	return parts
}

func (p *templateParser) parts(within span, depth int) []part {
	var parts []part
	plainFrom := within.start
	for at := within.start; ; {
		match := openingPattern().FindStringSubmatchIndex(p.Text[at:within.end])
		if match == nil {
			return append(parts, part{text: p.Text[plainFrom:within.end]})
		}
		found := part{span: span{at + match[0], at + match[1]}, nameAt: at + match[2]}
		found.name, found.isCall = p.Text[found.nameAt:at+match[3]], p.Text[found.end-1] == '('
		found.inComment, found.inQuotes = p.surroundings(found.start)
		if !found.isCall || p.readCall(&found, within.end, depth) {
			parts = append(parts, part{text: p.Text[plainFrom:found.start]}, found)
			plainFrom = found.end
		}
		at = found.end
	}
}

func (p *templateParser) surroundings(offset int) (inComment, inQuotes bool) {
	i, _ := slices.BinarySearchFunc(p.tokens, offset+1, func(token sqlscan.Token, end int) int { return token.End() - end })
	if i == len(p.tokens) || p.tokens[i].Offset > offset {
		return p.tokens != nil, false
	}
	return false, strings.HasSuffix(p.tokens[i].Text, "'")
}

// readCall reads the arguments of a call, and is false if the text is to stay as it is.
func (p *templateParser) readCall(call *part, limit, depth int) bool {
	isKnown := p.macros[call.name] != nil
	if call.inComment || p.unclosed || !isKnown && p.project.Version < model.Version2 {
		return false
	}
	arguments, end := splitArguments(p.Text[:limit], call.end)
	closing := closingPattern().FindString(p.Text[end:limit])
	switch {
	case closing == "":
		if p.unclosed = end == limit; isKnown {
			p.errorf(p.PositionAt(call.nameAt), "the call of the macro %s does not end in ) }}", call.name).
				WithHint("check its brackets and quotes")
		}
		return false
	case depth == maxCallDepth:
		p.errorf(p.PositionAt(call.nameAt), "calls of macros nest more than %d deep", maxCallDepth)
	default:
		for _, argument := range arguments {
			call.arguments = append(call.arguments, p.piece(argument, depth+1))
		}
	}
	call.end = end + len(closing)
	return true
}

// splitArguments reads from after an opening parenthesis to after the one that closes it, or to the text's end.
func splitArguments(text string, start int) (arguments []span, end int) {
	depth := 0
	for at := start; ; {
		match := argumentPattern().FindStringIndex(text[at:])
		if match == nil {
			return nil, len(text)
		}
		mark := text[at+match[0] : at+match[1]]
		at += match[1]
		if depth == 0 && (mark == "," || mark == ")") {
			argument := trimmed(text[start : at-1])
			if mark == "," || len(arguments) > 0 || argument.end > 0 {
				arguments = append(arguments, span{start + argument.start, start + argument.end})
			}
			start = at
		}
		switch {
		case mark == ")" && depth == 0:
			return arguments, at
		case mark == "(", mark == "[", mark == "{":
			depth++
		case mark == ")", mark == "]", mark == "}":
			depth--
		}
	}
}
