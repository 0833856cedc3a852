package step

import (
	"fmt"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/state"
)

// Owns reports whether a relation exists, and is the one that xform made under its name.
func (c *Catalog) Owns(table sqltext.Table) bool {
	relation, exists := c.env.Warehouse.Relations[table]
	return exists && c.env.Warehouse.Snapshot.Owns(table, relation)
}

// isForeign reports whether a relation exists that xform did not make.
func (c *Catalog) isForeign(table sqltext.Table) bool {
	_, exists := c.env.Warehouse.Relations[table]
	return exists && !c.Owns(table)
}

// Claim fails if a relation exists that was not made for a node, or for no node if it is "".
func (c *Catalog) Claim(table sqltext.Table, node string) error {
	_, exists := c.env.Warehouse.Relations[table]
	if _, owned := c.Entry(table, node); !exists || owned {
		return nil
	}
	if c.Owns(table) {
		return &diag.Diagnostic{
			Message: fmt.Sprintf("%s.%s was made for an earlier definition", table.Schema, table.Name),
			Hint:    "choose another name, or remove what is no longer defined with xform prune",
		}
	}
	return &diag.Diagnostic{Message: notOurs(table), Hint: leavesAlone}
}

func notOurs(table sqltext.Table) string {
	return fmt.Sprintf("%s.%s already exists, and xform did not create it", table.Schema, table.Name)
}

const leavesAlone = "xform leaves other tables alone: rename one of the two, or give the target another schema"

// claimAgain is Claim for a stored plan, as someone may put a relation under the name between two calls.
func (c *Catalog) claimAgain(table sqltext.Table) plan.Statement {
	marker, marks := c.env.Dialect.(dialect.Marker)
	if !marks || c.env.RunsAtOnce || c.env.Warehouse.Offline() || !c.env.Mode.Writes() {
		return nil
	}
	return plan.Check{Message: notOurs(table), Query: sqltext.New(`
		select {hint} where {exists} and not exists (
			select 1 from {relations}
			where schema_name = {schema} and name = {name} and role <> {rows} and (is_marked is null or {marked})
		)`, sqltext.Holes{
		"hint": sqltext.Text(leavesAlone), "exists": c.env.Dialect.RelationExists(table), "marked": marker.IsMarked(table),
		"relations": c.env.State.Relations(), "schema": sqltext.Text(table.Schema), "name": sqltext.Text(table.Name),
		"rows": sqltext.Text(string(state.RoleRows)),
	})}
}

// Made is Remember for a relation that the same commit creates, with some columns.
func (c *Catalog) Made(entry state.Relation, columns sqltype.Columns) plan.Statement {
	var block plan.Block
	for _, earlier := range c.entries[entry.Table] {
		// It is that of a relation which someone dropped.
		if earlier.Node != entry.Node && (earlier.Role != state.RoleRows || entry.Role != state.RoleStream) {
			block = append(block, c.Forget(earlier))
		}
	}
	return append(block, c.put(entry, state.Row{
		"role": sqltext.Text(string(entry.Role)), "signature": sqltext.Text(entry.Signature),
		"is_marked": sqltext.Bool(true), "column_order": state.EncodeOrder(columns),
	}))
}

// Adoptions returns the attempts that mark the relations of format 1, where the engine can.
// One that fails, as when a reader is in its way, waits for the next run.
func (c *Catalog) Adoptions() plan.Block {
	marker, marks := c.env.Dialect.(dialect.Marker)
	var block plan.Block
	for _, entry := range c.env.Warehouse.Snapshot.Relations {
		if !marks || entry.Role == state.RoleRows || !c.Owns(entry.Table) || c.env.Warehouse.Snapshot.IsMarked(entry.Table) {
			continue
		}
		due := sqltext.Var{Name: "adopts", Kind: sqltype.KindBoolean}
		block = append(block, plan.Attempt{
			Label: entry.Table.Name, Error: sqltext.Var{Name: "adoption_error", Kind: sqltype.KindText},
			Body: plan.Block{
				plan.Set{Vars: []sqltext.Var{due}, Query: sqltext.Expr(
					"select is_marked is null from {1} where schema_name = {2} and name = {3} and node = {4}",
					c.env.State.Relations(),
					sqltext.Text(entry.Table.Schema), sqltext.Text(entry.Table.Name), sqltext.Text(entry.Node))},
				plan.Commit{Body: plan.Block{plan.When(plan.Is(due),
					plan.Execs("Mark it as xform's own.", marker.Adopt(entry.Table, entry.Role == state.RoleView)),
					c.put(entry, state.Row{"is_marked": sqltext.Bool(true)}))}},
			},
		})
	}
	return block
}
