package update

import (
	"slices"

	"github.com/xform/xform/internal/planning/step"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// Split is a value by which a node's rows fall into parts, each made from one part of some inputs.
type Split struct {
	// Name is what a user knows the value by.
	Name string
	Type sqltype.Type
	// Touches gives, for each of those inputs, a SELECT of the values that some rows of its log touch.
	Touches map[string]func(log sqltext.SQL) sqltext.SQL
	// Obstacles says, of each other input, why not.
	Obstacles map[string]string
	// Prepare runs first. Query then gives at least the rows of the touched values, which Filter picks from it as q.
	Prepare       plan.Block
	Query, Filter sqltext.SQL
	// Value is the value of a row of q. It may be empty where no row waits for its time.
	Value sqltext.SQL
	// Old picks the stored rows of the touched values, called old.
	Old step.Filter
	// Copies, if not empty, selects more of them from another table. IsCopied then holds for their originals.
	Copies, IsCopied sqltext.SQL
	// Widen may add the same rows to the staged ones and to the old ones.
	Widen func(staged, old sqltext.Table) plan.Block
	// IsInKey says that rows of one key have one value.
	IsInKey bool
}

// A Splitter gives a node's splits, the best first, or else why it has none.
type Splitter func(touched Touched) (splits []Split, obstacle string)

// Touched is a work table of values, in the column value.
type Touched struct {
	Table   sqltext.Table
	hasNull sqltext.Var
}

// Has holds for a touched value. While NULL is none, an engine folds this to a plain "in".
func (t Touched) Has(value sqltext.SQL) sqltext.SQL {
	return sqltext.Expr("({1} in (select value from {2}) or {3} and {1} is null)", value, t.Table, t.hasNull)
}

// picks is Has for a table's rows, by a value to whose type the touched ones may have to be converted.
func (t Touched) picks(d dialect.Expressions, value sqltext.SQL, from, to sqltype.Type) step.Filter {
	touched := sqltext.Const("value")
	if valueType(to) != from {
		touched = d.Convert(touched, from, to)
	}
	filter := step.Filter{
		sqltext.Expr("{1} in (select {2} from {3})", value, touched, t.Table), sqltext.Expr("{1} and {2} is null", t.hasNull, value),
	}
	if _, hasIndexes := d.(dialect.Prober); hasIndexes {
		return filter // Under an "or", neither could use an index.
	}
	return step.Filter{sqltext.Or(filter...)}
}

// picksByColumn is picks for a value that is just a column.
func (t Touched) picksByColumn(d dialect.Expressions, column sqltext.SQL, from, to sqltype.Type) step.Filter {
	if sifter, sifts := d.(dialect.Sifter); sifts && from == sqltype.Text {
		return step.Filter{sifter.IsAmong(column, t.Table)}
	}
	return t.picks(d, column, from, to)
}

// touchedShare is the share of a node's rows, as one in so many, above which reading all is cheaper.
const touchedShare = 3

// splits are the ways in which an auto node can go by key.
type splits struct {
	*auto
	touched  Touched
	all      []Split
	obstacle string
}

func newSplits(a *auto) splits {
	s := splits{auto: a, touched: Touched{a.WorkTable("touched"), a.Flag("touches_null")}}
	if a.Warehouse.Offline() {
		s.obstacle = "only a warehouse can tell whether it splits"
	} else {
		s.all, s.obstacle = a.splitter()(s.touched)
	}
	return s
}

func (u *staging) splitter() Splitter {
	if u.Splitter != nil {
		return u.Splitter
	}
	return u.provenSplits
}

func (s splits) outlook() string {
	if len(s.all) == 0 {
		return s.obstacle
	}
	return "it splits by " + s.all[0].Name
}

func (s splits) chosen() sqltext.Var { return s.Var("split", sqltype.KindText) }

// choose takes the first split that follows every changed input. Failing that the node goes by its cursor, or whole.
func (s splits) choose(byCursor plan.Block) plan.Block {
	otherwise := plan.Block{plan.LetText(s.WayReason, s.obstacle)}
	if len(s.all) > 0 {
		otherwise = nil
		for _, table := range s.news.Tables {
			if obstacle, blocks := s.all[0].Obstacles[table.Name]; blocks {
				otherwise = append(otherwise, plan.When(plan.Is(s.news.Of(table.Name)), plan.LetText(s.WayReason,
					"it splits by "+s.all[0].Name+", but not over "+table.Name+", which changed: "+obstacle)))
			}
		}
	}
	choice := slices.Concat(otherwise, byCursor)
	for _, split := range slices.Backward(s.all) {
		var blocked plan.Any
		for _, table := range s.news.Tables {
			if split.Touches[table.Name] == nil {
				blocked = append(blocked, plan.Is(s.news.Of(table.Name)))
			}
		}
		reason := "it splits by " + split.Name
		choice = plan.Block{plan.If{Condition: blocked, Then: choice, Else: plan.Block{
			plan.If{
				Condition: plan.Any{plan.Is(s.news.Unlogged), plan.Is(s.hasParked)},
				Then: plan.Block{
					plan.LetText(s.WayReason, reason+", but the record of changes does not reach back to its last run"),
					plan.When(plan.Is(s.hasParked), plan.LetText(s.WayReason, reason+", but has parked rows")),
				},
				Else: plan.Block{s.take(plan.WayByKey, reason), plan.LetText(s.chosen(), split.Name)},
			},
		}}}
	}
	return choice
}

func (s splits) read() (block plan.Block) {
	for _, split := range s.all {
		block = append(block, plan.When(plan.Equals{Var: s.chosen(), Text: split.Name}, s.readBy(split)))
	}
	return block
}

func (s splits) findTouched(split Split) plan.Block {
	if len(s.news.Tables) == 1 && !s.hasWaitingRows() {
		name := s.news.Tables[0].Name
		if touches := split.Touches[name]; touches != nil {
			return s.fillTouched(split, "Find the values that the changes of "+name+" touch.", sqltext.Expr(
				"select distinct {1} as value from (\n  {2}\n) as touches (value)",
				dialect.Cast(s.Dialect, sqltext.Const("value"), split.Type), touches(s.news.Unseen(name))))
		}
	}
	add := func(why string, values sqltext.SQL) plan.Statement {
		return plan.Exec{Why: why, SQL: sqltext.Expr("insert into {1}\n{2}", s.past, values)}
	}
	block := plan.Block{s.Fill(s.past, "", s.StandIn(sqltype.Columns{{Name: "value", Type: split.Type}}))}
	for _, table := range s.news.Tables {
		if touches := split.Touches[table.Name]; touches != nil {
			block = append(block, plan.When(plan.Is(s.news.Of(table.Name)),
				add("Find the values that the changes of "+table.Name+" touch.", touches(s.news.Unseen(table.Name)))))
		}
	}
	if s.hasWaitingRows() {
		block = append(block, plan.When(plan.Is(s.hasDue),
			add("Add those of the rows that were waiting.",
				sqltext.Expr("select {1} from (\n{2}\n) as q where {3}", split.Value, s.Query, s.waited(s.ReadTime))),
			plan.LetNull(s.dueAt)))
	}
	return append(block, s.fillTouched(split, "", sqltext.Expr("select distinct value from {1}", s.past)))
}

// outliers counts the values that are added to the touched ones, which quickens their searches and changes no result.
func (s splits) outliers(split Split) int {
	if _, sifts := s.Dialect.(dialect.Sifter); sifts && split.Type == sqltype.Text {
		return 1
	}
	return 0
}

func (s splits) fillTouched(split Split, why string, values sqltext.SQL) plan.Block {
	if s.outliers(split) > 0 {
		values = dialect.WithOutlier(s.Dialect, values, "value")
	}
	return s.Fill(s.touched.Table, why, values)
}

func (s splits) readBy(split Split) plan.Block {
	touchesAny, tooMany := s.Flag("touches_any"), s.Flag("touches_too_many")
	copies := split.Copies
	if !copies.IsZero() && !s.Located.IsZero() {
		copies = sqltext.Expr("select *, {1} as {2} from ({3}) as copies",
			dialect.Cast(s.Dialect, sqltext.Null, sqltype.BigInt), sqltext.Const(plan.RowIDColumn), copies)
	}
	stored := sqltext.Join("\nunion all\n", []sqltext.SQL{split.Old.Select(s.stored), copies})
	read := plan.Block{
		plan.LetBool(s.isRead, true), plan.LetBool(s.mayHideKeys(), !split.IsInKey), split.Prepare,
		s.Fill(s.stage, "Run the query over the rows of those values.", s.readOf(split.Query, s.wanted(split.Filter))),
	}
	if split.Widen != nil {
		read = append(read, split.Widen(s.stage, s.old))
	}
	return plan.Block{
		plan.LetBool(s.Memory.Dirty, true), s.findTouched(split),
		plan.Set{
			Vars: []sqltext.Var{touchesAny, s.touched.hasNull},
			Query: sqltext.Expr("select count(*) > {1}, count(*) > count(value) from {2}",
				sqltext.Int(s.outliers(split)), s.touched.Table),
		},
		plan.When(plan.Is(touchesAny),
			s.Fill(s.old, "Fetch the stored rows of those values.", stored),
			plan.When(plan.Is(s.news.Large), plan.Set{Vars: []sqltext.Var{tooMany}, Query: sqltext.Expr(
				"select count(*) * {1} > {2} from {3}", sqltext.Int(touchedShare), s.Memory.Rows, s.old)}),
			plan.If{Condition: plan.Is(tooMany), Else: read, Then: plan.Block{
				plan.LetBool(s.readsAll, true), plan.LetText(s.Way, plan.WayWhole),
				plan.LetText(s.WayReason, "it splits by "+split.Name+", but the change touches much of it"),
			}}),
	}
}
