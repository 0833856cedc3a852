package step

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/state"
)

// The columns of a log beside those of its relation.
const (
	// CommitColumn is the number of the commit.
	CommitColumn = "_xf_commit"
	// SignColumn is -1 for a row that it removed, and 1 for one that it added.
	SignColumn = "_xf_sign"
)

// A log may hold a share of its relation's rows, or a number that any small relation's change fits in.
// Beyond that, its readers are better off going whole.
const (
	logShare   = 4
	logMinimum = 50_000
)

// Log names the log of a relation, as its columns are by now.
func (e *Env) Log(relation string) sqltext.Table {
	columns, _ := e.Catalog.Columns(e.Result(relation))
	return e.State.Copy(state.LogPrefix, relation, columns)
}

// AskIfExists sets a variable to whether a table that State.Copy names exists.
func (e *Env) AskIfExists(v sqltext.Var, table sqltext.Table) plan.Statement {
	switch _, exists := e.Warehouse.Relations[table]; {
	case !e.RunsAtOnce:
		return plan.Compute(v, e.Dialect.RelationExists(table))
	case exists:
		return plan.LetBool(v, true)
	}
	found := sqltext.Var{Owner: table.Name, Name: "was_found", Kind: sqltype.KindBoolean}
	return plan.When(plan.Is(mayBeCreated(table)),
		plan.Unless(plan.Is(found), plan.Compute(found, e.Dialect.RelationExists(table))),
		plan.Let{Var: v, Value: plan.Copy(found)})
}

// mayBeCreated is true once a step has set out to create a log.
func mayBeCreated(log sqltext.Table) sqltext.Var {
	return sqltext.Var{Owner: log.Name, Name: "may_be_created", Kind: sqltype.KindBoolean}
}

// CreateCopy returns the statements that create such a table.
func (e *Env) CreateCopy(table dialect.TableDefinition) plan.Block {
	return plan.Execs("", slices.Concat(e.Dialect.CreateTable(table), e.Dialect.FinishTable(table)))
}

// log numbers the commit, and returns what stages and writes its rows for the logs. Relations
// are those that the commit may change, and size bounds the rows of a change that gives none.
func (c *Changes) log(relations []string, size sqltext.SQL) (stage, writes plan.Block) {
	w := c.work
	c.number = w.nextCommit()
	if w.Warehouse.Offline() {
		return nil, nil
	}
	isFollowed := func(name string) bool { return w.relations().followed[name] }
	hasLog := func(name string) bool {
		_, exists := w.Warehouse.Relations[w.Log(name)]
		return exists
	}
	stage = plan.Block{plan.LetBool(c.restarted, false), plan.LetBool(c.unlogged, false)}
	for _, name := range relations {
		change, told := c.Of(name)
		switch {
		case !isFollowed(name) && !hasLog(name):
			// Whoever looks for the log will not find it, and a new one says what it lacks.
		case !told || !isFollowed(name):
			stage = append(stage, plan.LetBool(c.unlogged, true))
		default:
			if change.Size.IsZero() {
				change.Size = size
			}
			staged, written := c.logRows(change)
			stage, writes = append(stage, staged), append(writes, written)
		}
	}
	return stage, writes
}

func (c *Changes) logRows(change Change) (stage, writes plan.Block) {
	w, name := c.work, change.Relation
	log := w.Log(name)
	exists, held, fits := w.Flag("has_log_of_"+name), w.Var("log_rows_of_"+name, sqltype.KindBigInt), w.Flag("logs_"+name)
	columns := append(sqltype.Columns{{Name: CommitColumn, Type: sqltype.BigInt}, {Name: SignColumn, Type: sqltype.Integer}},
		change.Columns...)
	holes := sqltext.Holes{
		"log": log, "nodes": w.State.Nodes(), "writers": sqltext.Texts(w.Writers(name)),
		"held": held, "size": change.Size, "least": sqltext.Int(logMinimum), "share": sqltext.Int(logShare),
		"commit": c.number, "columns": sqltext.Idents(change.Columns.Names()), "removed": change.Removed, "added": change.Added,
	}
	rows := sqltext.New(`
		select {commit} as _xf_commit, -1 as _xf_sign, {columns} from (
			{removed}
		) as removed
		union all
		select {commit}, 1, {columns} from (
			{added}
		) as added`, holes)
	var keep plan.Block
	if !change.IsStaged {
		staged := w.WorkTable("log_of_" + name)
		keep, rows = w.Fill(staged, "Keep the changed rows for the readers.", rows), sqltext.Expr("select * from {1}", staged)
	}
	stage = plan.Block{
		plan.When(change.Edits,
			w.AskIfExists(exists, log), plan.LetInt(held, 0),
			plan.When(plan.Is(exists),
				plan.Set{Vars: []sqltext.Var{held}, Query: sqltext.New("select count(*) from {log}", holes)}),
			plan.Set{Vars: []sqltext.Var{fits}, Query: sqltext.New(`
				select {held} + {size} <= greatest({least}, coalesce(sum(row_count), 0) / {share})
				from {nodes} where node in ({writers})`, holes)}),
		plan.If{
			Condition: plan.Is(fits),
			Then: plan.Block{
				keep,
				plan.Unless(plan.Is(exists), plan.LetBool(c.restarted, true), plan.LetBool(logStarted(name), true),
					plan.LetBool(mayBeCreated(log), true)),
			},
			Else: plan.Block{plan.When(plan.Any{change.Replaces, change.Edits}, plan.LetBool(c.unlogged, true))},
		},
		plan.When(plan.Any{change.Replaces, change.Edits}, plan.LetBool(logMoved(name), true)),
	}
	return stage, plan.Block{plan.When(plan.Is(fits),
		plan.Unless(plan.Is(exists), w.CreateCopy(dialect.TableDefinition{Table: log, Columns: columns}), plan.Exec{
			Why: "A new log lacks all earlier changes.",
			SQL: sqltext.New("update {nodes} set logged_after = last_change where node in ({writers})", holes),
		}),
		plan.Apply{Table: log, Effect: plan.Insert, Columns: columns, Rows: rows})}
}

// logStarted is true once a step has set out to start a relation's log, which changes the state of all its writers.
func logStarted(relation string) sqltext.Var {
	return sqltext.Var{Owner: relation, Name: "log_started", Kind: sqltype.KindBoolean}
}

// logMoved is true once a relation's log may hold rows that nobody needs.
func logMoved(relation string) sqltext.Var {
	return sqltext.Var{Owner: relation, Name: "log_moved", Kind: sqltype.KindBoolean}
}

// seenByAll lists a relation's writers without the derived activities, which some readers do not see.
func (e *Env) seenByAll(relation string) []string {
	return slices.DeleteFunc(append([]string{""}, e.Writers(relation)...), func(name string) bool {
		node := e.relations().nodes[name]
		return streamOf(node) != "" && node.Transformation.Activity.Derived
	})
}

// TrimLogs returns the look-ups and the writes that end a run. They take from the logs
// what every reader has passed or can no longer use, and drop the copies that nobody wants.
func (e *Env) TrimLogs() (lookUps, writes plan.Block) {
	if e.Warehouse.Offline() {
		return nil, nil
	}
	wanted := map[sqltext.Table]bool{}
	for _, name := range slices.Sorted(maps.Keys(e.relations().followed)) {
		log, exists := e.Log(name), sqltext.Var{Owner: name, Name: "has_log", Kind: sqltype.KindBoolean}
		wanted[log] = true
		lookUps = append(lookUps, plan.When(plan.Is(logMoved(name)), e.AskIfExists(exists, log)))
		writes = append(writes, plan.When(plan.Is(exists), plan.Exec{SQL: sqltext.New(`
			delete from {log}
			where _xf_commit < (
				select coalesce(min(last_read), {beyond}) from {nodes}
				where strpos(basis, {followed}) > 0
					and last_read > (select coalesce(max(logged_after), 0) from {nodes} where node in ({writers}))
			)`, sqltext.Holes{
			"log": log, "nodes": e.State.Nodes(), "writers": sqltext.Texts(e.seenByAll(name)),
			"followed": sqltext.Text(basisList([]string{name})), "beyond": sqltext.Int(int64(math.MaxInt64)),
		})}))
	}
	for _, node := range e.Project.Nodes {
		if columns, _ := e.Catalog.Columns(e.Result(node.Name)); node.Dataset != nil && node.Update() == model.Auto {
			wanted[e.State.Copy(state.PersonsPrefix, node.Name, columns)] = true
		}
	}
	byName := func(a, b sqltext.Table) int { return cmp.Compare(a.Name, b.Name) }
	for _, table := range slices.SortedFunc(maps.Keys(e.Warehouse.Relations), byName) {
		if e.State.IsCopy(table) && !wanted[table] {
			writes = append(writes, plan.Exec{SQL: sqltext.Expr("drop table if exists {1}", table)})
		}
	}
	return lookUps, writes
}
