package plan

import "github.com/xform/xform/internal/sqltext"

// Execs runs the statements that a dialect gave for one purpose.
func Execs(why string, statements []sqltext.SQL) Block {
	block := make(Block, len(statements))
	for i, statement := range statements {
		block[i] = Exec{Why: why, SQL: statement}
		why = ""
	}
	return block
}
