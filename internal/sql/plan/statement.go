// Package plan is the form of a plan: data with no connection, which the runner
// interprets and the procedure renderer prints, so that the two cannot drift apart.
package plan

import (
	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// Statement is one of the forms in this file.
type Statement interface{ statement() }

// Block is statements that run in order.
type Block []Statement

// Exec runs one SQL statement.
type Exec struct {
	// Why is one sentence for the reader of the generated SQL. It may be empty.
	Why string
	SQL sqltext.SQL
	// Defines, if set, tells the same reader what the statement makes.
	Defines *Definition
}

// Set gives variables the values of a query's first row, or NULL if it has none.
type Set struct {
	Why   string
	Vars  []sqltext.Var
	Query sqltext.SQL
}

// Let gives a variable a value without asking the engine.
type Let struct {
	Var   sqltext.Var
	Value Operand
}

// If runs one of two blocks.
type If struct {
	Condition  Condition
	Then, Else Block
	// Summary, if set, is printed in place of the blocks: they are the same routine in every step.
	Summary string
}

// While repeats a block, which must change the condition's variables.
type While struct {
	Condition Condition
	Body      Block
}

// Check fails if its query returns rows. The query has one text column: each
// row is a line of the message, after Message, so it should have a small limit.
type Check struct {
	Position diag.Position
	Message  string
	Query    sqltext.SQL
	// Warn reports the lines as a warning and goes on.
	Warn bool
	// Node owns the warning, which is added to its variable Warned.
	Node string
}

// Raise fails with a message that was known when the plan was made.
type Raise struct{ Cause *diag.Diagnostic }

// ExpectColumns fails if a query no longer has the columns that it was planned
// with. Only a stored procedure outlives its planning, so the runner skips it.
type ExpectColumns struct {
	Query   sqltext.SQL
	Columns sqltype.Columns
}

// Attempt runs Body as one transaction. If it fails, its SQL is undone (its
// variables are not), Error takes the message, and OnFailure runs outside any
// attempt before the plan goes on. Attempts do not nest. Cancellation is not
// caught, and a failure outside an attempt ends the plan.
type Attempt struct {
	// Label names the work for a progress display.
	Label     string
	Body      Block
	Error     sqltext.Var
	OnFailure Block
}

// Commit holds every durable write of a step, and comes last in its Attempt or
// stands outside any. It holds only Exec, Apply and If, whose SQL reads work
// tables and variables rather than what the Commit itself changes. An engine
// without transactions can therefore store it first and roll it forward after
// a crash, repeating at most the statement that was cut off. Only one that adds
// or widens columns comes earlier, and such an engine makes that one at once.
type Commit struct{ Body Block }

// Effect is what an Apply does with its rows.
type Effect int

// The effects of an Apply.
const (
	// Changes reads column OpColumn of each row: OpAdd, OpChange or OpRemove.
	// A key appears once, unless the table is Keyless. That of a changed row
	// is stored, and the row is updated in place unless it is Located.
	Changes Effect = iota
	// Insert adds rows whose keys are known to be new.
	Insert
	// Upsert adds rows, or sets Columns in the stored rows of the same key.
	Upsert
)

// The column that says what a row of a change set does, and its values.
const (
	OpColumn = "_xf_op"
	OpAdd    = "add"
	OpChange = "change"
	OpRemove = "remove"
)

// Apply changes a table by a set of rows. The dialect spells it.
type Apply struct {
	Why    string
	Table  sqltext.Table
	Effect Effect
	// Rows is a SELECT that has Columns, which include Key.
	Rows sqltext.SQL
	// Values, if set, has the same rows as a list of tuples of Columns, which an engine plans more quickly.
	Values  sqltext.SQL
	Columns sqltype.Columns
	Key     sqltype.Columns
	// NullableKey makes NULL an ordinary value of the key.
	NullableKey bool
	// Keyless says that Key is every column and rows may repeat: any OpRemove
	// row takes away all stored copies, and each OpAdd row then adds one.
	Keyless bool
	// Located says that each changed or removed row has column RowIDColumn, read
	// in this transaction, if the dialect is a Locator.
	Located bool
	// Among, if not empty, is a SELECT of stored rows that has every copy which a Keyless change
	// removes, with RowIDColumn as read in this transaction. A Locator searches it in the table's place.
	Among sqltext.SQL
	// Lookups are those of the table's definition, if its indexes exist and the values may be of any length.
	Lookups [][]string
}

// RowIDColumn holds the engine's own number for a stored row.
const RowIDColumn = "_xf_row"

// Test has the caller run one of the project's tests, and fails if that does. No stored plan holds one.
type Test struct {
	Name string
	// Query is empty for a unit test. Its only variable is Now.
	Query sqltext.SQL
	// Warning takes what a test of severity warn finds, and Summary what any test finds, without the rows.
	Warning, Summary sqltext.Var
}

// Report tells the user how a node's step ended.
type Report struct {
	Node    string
	Outcome OutcomeVars
}

func (Exec) statement()          {}
func (Set) statement()           {}
func (Let) statement()           {}
func (If) statement()            {}
func (While) statement()         {}
func (Check) statement()         {}
func (Raise) statement()         {}
func (ExpectColumns) statement() {}
func (Attempt) statement()       {}
func (Commit) statement()        {}
func (Apply) statement()         {}
func (Test) statement()          {}
func (Report) statement()        {}
