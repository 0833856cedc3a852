package update

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/xform/xform/internal/planning/step"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/split"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltree"
	"github.com/xform/xform/internal/sql/sqltype"
)

// mostSplits bounds the forms of SQL that one node's plan holds.
const mostSplits = 3

// proof is the columns by which a user's SELECT splits, as far as their types allow.
type proof struct {
	query model.Query
	reads map[string][]string
	// columns are the best first. Obstacle says why, if there is none.
	columns  []splitColumn
	obstacle string
}

type splitColumn struct {
	split.Split
	// given is the query's column, and stored the node's.
	given, stored sqltype.Column
	valueType     sqltype.Type
}

// prove finds the splits of a transformation that reads only own tables. It finds none offline.
func prove(s *step.Step, spec Spec) *proof {
	p := &proof{query: spec.Settings.Query}
	tables := s.Origins(s.Node).Tables
	if s.Warehouse.Offline() || len(tables) == 0 {
		p.obstacle = "it reads no table"
		return p
	}
	tree, err := s.Dialect.ReadTree(p.query.Text)
	if err != nil {
		p.obstacle = "no parser here reads its SQL (" + line(p.query.Start) + ")"
		return p
	}
	catalog := &catalog{Step: s, views: map[string]*sqltree.Query{}}
	proven := split.Prove(tree, catalog.find)
	p.reads = proven.Reads
	for _, table := range tables {
		if obstacle, found := proven.Obstacles[table.Name]; found && p.obstacle == "" {
			p.obstacle = "it does not split: " + p.placed(obstacle)
		}
		if s.Inputs.Renumbers(table.Name) {
			catalog.opaque = table.Name + ", whose occurrences it numbers anew"
		}
	}
	if catalog.opaque != "" {
		p.obstacle = "it does not split: it reads " + catalog.opaque
		return p
	}
	for _, column := range p.candidates(s, spec, proven.Splits) {
		addsNothing := func(better splitColumn) bool { return isSubset(column.Inputs, better.Inputs) }
		if len(p.columns) < mostSplits && !slices.ContainsFunc(p.columns, addsNothing) && p.typesAgree(s, column) {
			p.columns = append(p.columns, column)
		}
	}
	if p.obstacle == "" {
		p.obstacle = "it does not split by a column that it could be refreshed by"
	}
	return p
}

func isSubset(some, all map[string]split.Expression) bool {
	for name := range some {
		if _, found := all[name]; !found {
			return false
		}
	}
	return true
}

func (p *proof) placed(obstacle sqltree.Obstacle) string {
	return obstacle.What + " (" + line(p.query.PositionAt(obstacle.Offset)) + ")"
}

// candidates ranks the splits by the inputs that they follow, and then by how finely they are likely to divide.
func (p *proof) candidates(s *step.Step, spec Spec, splits []split.Split) (columns []splitColumn) {
	stored := columnsOf(spec.Staged)
	if spec.Finished != nil {
		stored = columnsOf(spec.Finished)
	}
	for _, found := range splits {
		if found.Column >= len(spec.Described) {
			continue
		}
		column := splitColumn{Split: found, given: spec.Described[found.Column]}
		column.stored, _ = stored.Find(column.given.Name)
		column.valueType = valueType(column.given.Type)
		switch name := column.stored.Name; {
		case s.Node.Kind == model.KindActivity && name != "activity_id" && spec.Settings.Update == model.Auto:
			p.obstacle = cmp.Or(p.obstacle, "an activity splits only by activity_id, and this one does not")
		case spec.Settings.Cursor != nil && !slices.Contains(spec.Key, name):
		case column.valueType.Kind == sqltype.KindUnknown || !keepsApart(column.given.Type, column.stored.Type):
			p.obstacle = cmp.Or(p.obstacle, fmt.Sprintf("it splits only by %s, of type %s", column.given.Name, column.given.Type))
		default:
			columns = append(columns, column)
		}
	}
	slices.SortStableFunc(columns, func(a, b splitColumn) int {
		return cmp.Or(len(b.Inputs)-len(a.Inputs), b.fineness(spec)-a.fineness(spec))
	})
	return columns
}

// fineness guesses from a column's part, name and type how many values it has.
func (c splitColumn) fineness(spec Spec) (score int) {
	name, t := strings.ToLower(c.stored.Name), c.given.Type
	switch {
	case spec.Settings.Update == model.Incremental && c.stored.Name == spec.Time:
		return math.MaxInt16
	case t.Kind == sqltype.KindBoolean, name == "activity", name == "_transformation":
		return -1
	case name == "id", name == "customer", strings.HasSuffix(name, "_id"), strings.HasSuffix(name, "key"):
		score = 2
	case t.IsTime():
		score = 1
	}
	if slices.Contains(spec.Key, c.stored.Name) {
		score += 3
	}
	return score
}

// valueType is the type in which touched values are kept. It is unknown where = and "in" might disagree with a join.
func valueType(t sqltype.Type) sqltype.Type {
	switch {
	case t.IsInteger():
		return sqltype.BigInt
	case t == sqltype.Text, strings.HasPrefix(t.Native, "varchar"):
		return sqltype.Text
	case t.IsTime(), t.Kind == sqltype.KindDecimal, t.Kind == sqltype.KindBoolean, t.Native == "uuid":
		return t
	}
	return sqltype.Type{}
}

// keepsApart reports whether values that differ in the query still do when they are stored.
func keepsApart(given, stored sqltype.Type) bool {
	return valueType(given) == valueType(stored) || given.IsTime() && given.Native == "" && stored == sqltype.Timestamp ||
		(given.IsInteger() || given.Native == "uuid") && stored == sqltype.Text
}

// typesAgree makes sure that no conversion lies between an input's value and the column.
func (p *proof) typesAgree(s *step.Step, column splitColumn) bool {
	for _, input := range slices.Sorted(maps.Keys(column.Inputs)) {
		columns, _ := s.Catalog.Columns(s.Input(input))
		name, isPlain := column.Inputs[input].Column()
		found, _ := columns.Find(name)
		if !isPlain {
			described, err := s.Warehouse.Describe(sqltext.Expr("select {1} as value from ({2}) as whole",
				column.Inputs[input].SQL(sqltext.Ident), s.StandIn(columns)))
			if err == nil {
				found = described[0]
			}
		}
		if valueType(found.Type) != column.valueType {
			p.obstacle = cmp.Or(p.obstacle,
				fmt.Sprintf("it does not split: %s is of type %s, and in %s of type %s", column.given.Name, column.given.Type,
					input, found.Type))
			return false
		}
	}
	return true
}

// lookup is the column by which stored rows are most often found, or "".
func (p *proof) lookup() string {
	if len(p.columns) == 0 {
		return ""
	}
	return p.columns[0].stored.Name
}

// touches selects the values of an input's expression in those rows of its log that differ in what the query reads.
func (p *proof) touches(s *step.Step, column splitColumn, input string, log sqltext.SQL) sqltext.SQL {
	columns, _ := s.Catalog.Columns(s.Input(input))
	return sqltext.New(`
		select {value} as value
		from ({log}) as whole
		group by {groups}
		having sum(_xf_sign) <> 0`, sqltext.Holes{
		"value": dialect.Cast(s.Dialect, column.Inputs[input].SQL(sqltext.Ident), column.valueType), "log": log,
		"groups": sqltext.Join(", ", []sqltext.SQL{sqltext.Int(1), dialect.Exactly(s.Dialect, columns.Pick(p.reads[input]))}),
	})
}

// provenSplits is the Splitter of a user's SELECT.
func (u *staging) provenSplits(touched Touched) (splits []Split, obstacle string) {
	p := u.proof
	if p == nil {
		p = prove(u.Step, u.Spec)
	}
	for _, column := range p.columns {
		value := sqltext.Column("q", column.given.Name)
		found := Split{
			Name: column.given.Name, Type: column.valueType, Value: value, Filter: touched.Has(value),
			Touches: map[string]func(sqltext.SQL) sqltext.SQL{}, Obstacles: map[string]string{},
			Old:     touched.picksByColumn(u.Dialect, old(column.stored.Name), column.valueType, column.stored.Type),
			IsInKey: u.key.Has(column.stored.Name),
		}
		filters := map[string]step.Filter{}
		for input, expression := range column.Inputs {
			picks := touched.picks
			if _, isPlain := expression.Column(); isPlain {
				picks = touched.picksByColumn
			}
			filters[input] = picks(u.Dialect, sqltext.Expr("({1})", expression.SQL(sqltext.Ident)), column.valueType, column.valueType)
			found.Touches[input] = func(log sqltext.SQL) sqltext.SQL { return p.touches(u.Step, column, input, log) }
		}
		for input, obstacle := range column.Obstacles {
			found.Obstacles[input] = p.placed(obstacle)
		}
		found.Query = u.Inputs.Narrowed(filters).Query(p.query)
		splits = append(splits, found)
	}
	return splits, p.obstacle
}

// catalog shows a proof the project's tables, and the trees of its views.
type catalog struct {
	*step.Step
	views map[string]*sqltree.Query
	// opaque is a relation whose changes the proof cannot follow, or "".
	opaque string
}

func (c *catalog) find(qualifier, name string) (split.Input, bool) {
	name = strings.ToLower(name)
	columns, known := c.Catalog.Columns(c.Input(name))
	if !known || qualifier != "" && !strings.EqualFold(qualifier, c.Project.Target.Schema) {
		c.opaque = name
		return split.Input{}, false
	}
	input := split.Input{Name: name, Columns: columns.Names()}
	for _, column := range columns {
		input.Types = append(input.Types, column.Type)
	}
	if slices.ContainsFunc(c.Origins(c.Node).Tables, func(table step.OwnTable) bool { return table.Name == name }) {
		return input, true
	}
	if _, seen := c.views[name]; !seen {
		if text, isView := c.ViewText(name); isView {
			c.views[name], _ = c.Dialect.ReadTree(text)
		}
	}
	if input.View = c.views[name]; input.View == nil {
		c.opaque = "the view " + name + ", which it cannot see through"
	}
	return input, true
}
