// Package plantext prints a plan as commented SQL, for people to read.
package plantext

import (
	"bytes"
	"reflect"
	"slices"
	"strings"

	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
)

// Detail is how much of a plan is printed.
type Detail int

// The levels of detail.
const (
	// Outline is only comments: a line for what each statement is for.
	Outline Detail = iota
	// Usual has the SQL too, but only a summary of each routine.
	Usual
	// Full has the routines' SQL too.
	Full
)

// Text is a printed block. Its control flow is comments, and its variables are :name, or :owner.name for another's.
type Text struct {
	Body string
	// Variables are those that Body reads, in order of first use.
	Variables []Variable
}

// Variable is a variable as a Text has it.
type Variable struct {
	sqltext.Var
	Printed string
	// IsShownSet is false if no line of the text sets it.
	IsShownSet bool
}

// Print prints the statements of an owner of variables, such as a node.
func Print(d dialect.Dialect, owner string, block plan.Block, detail Detail) Text {
	p := printer{dialect: d, owner: owner, detail: detail, isRead: map[sqltext.Var]bool{}, isSet: map[sqltext.Var]bool{}}
	// An assignment is shown only if something shown reads its variable, and may in turn read others.
	for known := -1; known < len(p.read); {
		known = len(p.read)
		p.text.Reset()
		clear(p.isSet)
		p.block(block)
	}
	text := Text{Body: p.text.String()}
	for _, v := range p.read {
		text.Variables = append(text.Variables, Variable{v, p.name(v), p.isSet[v]})
	}
	return text
}

type printer struct {
	dialect       dialect.Dialect
	owner         string
	detail        Detail
	read          []sqltext.Var
	isRead, isSet map[sqltext.Var]bool
	indent        string
	text          bytes.Buffer
	// last is the latest line of an outline, which is not repeated, and opening starts its next.
	last, opening string
}

func (p *printer) block(block plan.Block) {
	for _, statement := range p.shown(block) {
		p.statement(statement)
	}
}

// shown lists the statements that are printed, with neighbours that stand under one condition put together.
func (p *printer) shown(block plan.Block) (shown plan.Block) {
	for _, statement := range block {
		if !p.shows(statement) {
			continue
		}
		if last := len(shown) - 1; last >= 0 {
			if both, possible := merged(shown[last], statement); possible {
				shown[last] = both
				continue
			}
		}
		shown = append(shown, statement)
	}
	return shown
}

func merged(a, b plan.Statement) (plan.If, bool) {
	first, _ := a.(plan.If)
	second, _ := b.(plan.If)
	if first.Condition == nil || first.Summary+second.Summary != "" || len(first.Else)+len(second.Else) > 0 ||
		!reflect.DeepEqual(first.Condition, second.Condition) || assigns(first.Then) {
		return plan.If{}, false
	}
	return plan.If{Condition: first.Condition, Then: slices.Concat(first.Then, second.Then)}, true
}

func assigns(block plan.Block) bool {
	for statement := range block.Walk() {
		switch statement.(type) {
		case plan.Let, plan.Set:
			return true
		}
	}
	return false
}

func (p *printer) shows(statement plan.Statement) bool {
	switch s := statement.(type) {
	case plan.Let:
		return p.isRead[s.Var]
	case plan.Set:
		return p.detail > Outline || s.Why != "" || slices.ContainsFunc(s.Vars, p.reads)
	case plan.Exec:
		return p.detail > Outline || s.Why != ""
	case plan.Apply:
		return p.detail > Outline || s.Why != ""
	case plan.If:
		if s.Summary != "" {
			return s.Summary != plan.Unmentioned
		}
		return p.showsAny(s.Then) || p.showsAny(s.Else)
	case plan.While:
		return p.showsAny(s.Body)
	case plan.Attempt:
		return p.showsAny(s.Body)
	case plan.Commit:
		return p.showsAny(s.Body)
	case plan.Report, plan.ExpectColumns:
		return false
	}
	return true
}

func (p *printer) showsAny(block plan.Block) bool { return slices.ContainsFunc(block, p.shows) }

func (p *printer) statement(statement plan.Statement) {
	switch s := statement.(type) {
	case plan.Exec:
		p.sql(s.Why, s.SQL)
	case plan.Apply:
		if p.detail == Outline {
			p.comment(s.Why)
		} else {
			p.sql(s.Why, p.dialect.Apply(s)...)
		}
	case plan.Set:
		p.set(s)
	case plan.Check:
		verb := "fail"
		if s.Warn {
			verb = "warn"
		}
		p.sql(verb+" on finding rows: "+s.Message, s.Query)
	case plan.Let:
		p.comment("let " + p.assign(s.Var) + " = " + p.operand(s.Value))
	case plan.Raise:
		p.comment("fail: " + s.Cause.Error())
	case plan.If:
		p.choice(s)
	case plan.While:
		p.nested("while "+p.operand(s.Condition), s.Body)
		p.end("while")
	case plan.Attempt:
		p.attempt(s)
	case plan.Commit:
		p.nested("write all of this or none", s.Body)
		p.end("write")
	}
}

func (p *printer) set(set plan.Set) {
	if p.detail > Outline {
		p.sql(set.Why+"\nset "+p.assign(set.Vars...)+" from", set.Query)
	} else if read := p.readAmong(set.Vars); len(read) > 0 {
		p.comment(strings.TrimSpace(set.Why + " [set " + p.assign(read...) + " from a query]"))
	} else {
		p.comment(set.Why)
	}
}

func (p *printer) choice(choice plan.If) {
	switch {
	case choice.Summary != "":
		p.routine(choice)
		return
	case p.detail < Full && goesWithoutSaying(choice.Condition) && !p.showsAny(choice.Else):
		p.block(choice.Then)
		return
	case !p.showsAny(choice.Then):
		choice = plan.If{Condition: negated(choice.Condition), Then: choice.Else}
	}
	p.nested("if "+p.operand(choice.Condition), choice.Then)
	if p.showsAny(choice.Else) {
		p.nested("else", choice.Else)
	}
	p.end("if")
}

func (p *printer) routine(routine plan.If) {
	if p.detail == Full && p.showsAny(routine.Then) {
		p.nested("("+routine.Summary+")", routine.Then)
		return
	}
	if read := p.readAmong(p.readAndAssignedIn(routine.Then)); len(read) > 0 {
		routine.Summary += "; set " + p.assign(read...)
	}
	p.comment("(" + routine.Summary + ")")
}

func (p *printer) attempt(attempt plan.Attempt) {
	if p.detail < Full {
		p.block(attempt.Body)
		return
	}
	p.nested("transaction: "+attempt.Label, attempt.Body)
	if p.showsAny(attempt.OnFailure) {
		p.nested("if it fails, undo it, set "+p.assign(attempt.Error)+", and", attempt.OnFailure)
	}
	p.end("transaction")
}

func (p *printer) nested(opening string, block plan.Block) {
	outer := p.indent
	if shown := p.shown(block); p.detail == Outline && len(shown) == 1 && isOneLine(shown[0]) {
		p.opening += opening + ": "
	} else {
		p.comment(opening)
		p.indent += "  "
	}
	p.block(block)
	p.indent = outer
}

func isOneLine(statement plan.Statement) bool {
	switch s := statement.(type) {
	case plan.If:
		return s.Summary != ""
	case plan.While, plan.Attempt, plan.Commit, plan.Raise:
		return false
	}
	return true
}

// end closes a block whose SQL makes its indentation hard to follow.
func (p *printer) end(what string) {
	if p.detail > Outline {
		p.comment("end " + what)
	}
}

func (p *printer) comment(text string) {
	if p.detail > Outline {
		p.text.WriteString(Comment(p.indent+"-- ", text))
	} else if lines := Comment("-- "+p.indent, p.opening+text); lines != p.last || p.text.Len() == 0 {
		p.text.WriteString(lines)
		p.last = lines
	}
	p.opening = ""
}

// Comment starts each line of a text with a prefix, so that none of it can be read as SQL.
func Comment(prefix, text string) string {
	if text != "" && !strings.ContainsAny(text, "\n\r") {
		return prefix + text + "\n"
	}
	var lines strings.Builder
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		lines.WriteString(prefix + line + "\n")
	}
	return lines.String()
}

// sql indents generated lines only: a line break in a user's SQL may be data.
func (p *printer) sql(why string, statements ...sqltext.SQL) {
	if p.detail == Outline {
		p.comment(why)
		return
	}
	p.text.WriteByte('\n')
	p.comment(why)
	for _, statement := range statements {
		p.text.WriteString(sqltext.Expr("{1}{2};", sqltext.Spelling(p.indent), statement).RenderFor(p.dialect, p.use).Text)
		p.text.WriteByte('\n')
	}
}
