package dataset

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/planning/dataset/question"
	"github.com/xform/xform/internal/planning/step"
	"github.com/xform/xform/internal/planning/update"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/state"
)

// personColumn holds the person of a row that does not show it, and is NULL in one that does.
const personColumn = "_xf_person"

// byPerson refreshes a dataset for the people whose rows have changed. A person here is a customer or else an
// anonymous id, unmarked: taking two of one spelling together only means that both are worked out again.
type byPerson struct {
	*step.Step
	asked   question.Question
	columns sqltype.Columns
	// shown is the dataset's column that is the primary row's customer, or "".
	shown string
	// hidden is a copy of the rows that do not show their person, each with it.
	hidden  dialect.TableDefinition
	touched update.Touched
}

func mirrorByPerson(s *step.Step, asked question.Question, columns sqltype.Columns) error {
	p := &byPerson{Step: s, asked: asked, columns: columns}
	dataset, person := asked.Dataset, "coalesce(customer, anonymous_customer_id)"
	for _, column := range dataset.Primary.Columns {
		if column.Value.IsNamed(dataset.Primary.PersonColumn()) && p.shown == "" {
			found, _ := columns.Find(column.Name)
			p.shown, person = found.Name, "case when customer is null then anonymous_customer_id end"
		}
	}
	if owner := dataset.Primary.Owner; owner != nil {
		if person = sqltext.Ident(owner.Subject.Key).String(); p.shown != "" {
			person = dialect.Cast(s.Dialect, sqltext.Null, sqltype.Text).String()
		}
	}
	p.asked.Dataset = withPerson(dataset, person)

	hidden := sqltype.Columns{{Name: personColumn, Type: sqltype.Text}}
	hints := hintsOf(dataset)
	hints.Lookup = p.shown
	changes, err := update.Mirror(s, update.Generated{
		Query: p.asked.Select(), Columns: columns, Hidden: hidden, Splitter: p.splits, Hints: hints,
	})
	if err == nil {
		p.keepHidden(changes)
	}
	return err
}

// withPerson returns a dataset that also shows some SQL, as personColumn.
func withPerson(dataset *model.Dataset, person string) *model.Dataset {
	shown := *dataset
	shown.Primary.Columns = append(slices.Clip(shown.Primary.Columns),
		model.DatasetColumn{Name: personColumn, Value: model.DatasetExpression{Snippet: diag.Snippet{Text: person}}})
	return &shown
}

func (p *byPerson) splits(touched update.Touched) ([]update.Split, string) {
	stream := p.asked.Stream
	p.touched = touched
	p.columns, _ = p.Catalog.Columns(p.Result(p.Node.Name))
	p.hidden = dialect.TableDefinition{
		Table:   p.State.Copy(state.PersonsPrefix, p.Node.Name, p.columns),
		Columns: append(sqltype.Columns{{Name: personColumn, Type: sqltype.Text}}, p.columns...),
		Lookups: [][]string{{personColumn}}, Identifier: hintsOf(p.Node.Dataset).TextIdentifier(p.columns),
	}
	expressions := p.Node.Dataset.Expressions()
	isWindowed := func(e model.DatasetExpression) bool { return hasWindow(p.Dialect, e) }
	if i := slices.IndexFunc(expressions, isWindowed); i >= 0 {
		at := expressions[i].Start
		return nil, fmt.Sprintf("a window function may read other people's rows (%s:%d)", at.File, at.Line)
	}
	people := p.WorkTable("people")
	narrowed := p.asked
	narrowed.Relation = func(name string) sqltext.SQL {
		if name == stream {
			return p.Inputs.StreamIn(name, people)
		}
		return p.narrowedTable(name)
	}
	split := update.Split{
		Name: "person", Type: sqltype.Text, Touches: p.touches(), Obstacles: map[string]string{},
		Query: narrowed.Select(), Widen: p.addTwins, IsCopied: sqltext.Bool(true),
		Copies: sqltext.New("select {columns} from {hidden} where _xf_person in (select value from {touched})", p.holes()),
	}
	if p.shown != "" {
		split.Old = step.Filter{sqltext.New("{shown} in (select value from {touched})", p.holes())}
		split.IsCopied = sqltext.New("{shown} is null", p.holes())
	}
	if stream != "" {
		split.Prepare = p.fetchPeople(people)
	}
	for _, expression := range expressions {
		read, _ := p.Dialect.ReadExpression(expression.Text)
		for _, table := range read.Tables {
			at := expression.PositionAt(table.Offset)
			for _, origin := range p.OriginsOf(strings.ToLower(table.Name), p.Node).Tables {
				delete(split.Touches, origin.Name)
				split.Obstacles[origin.Name] = fmt.Sprintf("a subquery reads it (%s:%d)", at.File, at.Line)
			}
		}
	}
	return []update.Split{split}, ""
}

func (p *byPerson) activities() sqltext.SQL { return sqltext.Texts(p.asked.ActivityNames()) }

func (p *byPerson) touches() map[string]func(sqltext.SQL) sqltext.SQL {
	const person = "select coalesce(customer, anonymous_customer_id) from "
	touches := map[string]func(sqltext.SQL) sqltext.SQL{p.asked.Stream: func(log sqltext.SQL) sqltext.SQL {
		return sqltext.Expr(person+"({1}) as changed where activity in ({2})", log, p.activities())
	}}
	for _, namespace := range p.asked.Namespaces {
		for _, enrichment := range namespace.Enrichments {
			touches[enrichment.Table] = func(log sqltext.SQL) sqltext.SQL {
				return sqltext.Expr(
					person+"{1}\nwhere activity in ({2}) and activity_id in (select enriched_activity_id from ({3}) as changed)",
					p.Input(p.asked.Stream), p.activities(), log)
			}
		}
	}
	if customers := p.asked.Customer; customers != nil {
		touches[customers.Name] = func(log sqltext.SQL) sqltext.SQL {
			return sqltext.Expr("select customer from ({1}) as changed", log)
		}
	}
	p.touchMembers(touches)
	return touches
}

func (p *byPerson) holes() sqltext.Holes {
	return sqltext.Holes{
		"columns": sqltext.Idents(p.columns.Names()), "hidden": p.hidden.Table, "touched": p.touched.Table,
		"shown": sqltext.Ident(p.shown),
	}
}

// addTwins puts on both sides the rows of other people that equal an old one, as removing a row removes all its copies.
func (p *byPerson) addTwins(staged, old sqltext.Table) plan.Block {
	twins, holes, mayHave := p.WorkTable("twins"), p.holes(), p.Flag("has_hidden_rows")
	fields := make([]dialect.Field, len(p.columns))
	for i, column := range p.columns {
		fields[i] = dialect.Field{Name: column.Name, Value: sqltext.Ident(column.Name), Type: column.Type}
	}
	holes["hash"], holes["twins"], holes["staged"], holes["old"] = p.Dialect.Hash(fields), twins, staged, old
	return plan.Block{
		plan.Set{Vars: []sqltext.Var{mayHave}, Query: sqltext.New(
			"select true from {hidden} where _xf_person in (select value from {touched}) limit 1", holes)},
		plan.When(plan.Is(mayHave),
			p.Fill(twins, "Find other people's rows that equal an old one.", sqltext.New(`
				select {columns} from {hidden} as others
				where {hash} in (select {hash} from {old})
					and not exists (select 1 from {touched} as touched where touched.value = others._xf_person)`, holes)),
			plan.Exec{SQL: sqltext.New("insert into {staged} ({columns}) select {columns} from {twins}", holes)},
			plan.Exec{SQL: sqltext.New("insert into {old} ({columns}) select {columns} from {twins}", holes)}),
	}
}

// keepHidden has the commit bring the copy up to date, also where a row has only changed its person.
func (p *byPerson) keepHidden(changes update.Changes) {
	exists, holes := p.Flag("has_persons"), p.holes()
	p.Stage(plan.When(changes.IsRead, p.AskIfExists(exists, p.hidden.Table)))
	p.Write(plan.When(changes.IsRead,
		plan.If{Condition: plan.Is(exists), Else: p.CreateCopy(p.hidden), Then: plan.Block{plan.If{
			Condition: changes.IsPartial,
			Then: plan.Block{plan.Exec{
				SQL: sqltext.New("delete from {hidden} where _xf_person in (select value from {touched})", holes),
			}},
			Else: plan.Block{plan.Exec{SQL: sqltext.New("delete from {hidden}", holes)}},
		}}},
		plan.Apply{
			Why: "Keep the person of the rows that do not show it.", Table: p.hidden.Table, Effect: plan.Insert,
			Columns: p.hidden.Columns, Lookups: p.hidden.Lookups,
			Rows: sqltext.Expr("select * from {1} where _xf_person is not null", changes.Staged),
		}))
}
