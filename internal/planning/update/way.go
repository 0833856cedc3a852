package update

import (
	"fmt"
	"strings"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/planning/step"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// Hindrance says why a node's rows can change while xform's own tables do not. It is "" if they cannot.
func Hindrance(s *step.Step) string {
	origins := s.Origins(s.Node)
	switch {
	case origins.Outside != "":
		return "it reads " + origins.Outside + lineOf(s.Node, origins.Outside) + ", which is not one of xform's own tables"
	case origins.Clocked != "":
		return "it reads " + origins.Clocked + lineOf(s.Node, origins.Clocked) + ", which follows the clock"
	}
	return Unsteadiness(s.Env, s.Node)
}

// Unsteadiness says what in a node's SQL, or in that of the views which it reads, is not steady. It is "" if nothing is.
func Unsteadiness(env *step.Env, reader *model.Node) string {
	for _, node := range append([]*model.Node{reader}, env.Origins(reader).Views...) {
		if what, at, found := unsteady(env.Dialect, node); found {
			return fmt.Sprintf("%s is not steady (%s)", what, line(at))
		}
	}
	return ""
}

func unsteady(d dialect.Reader, node *model.Node) (what string, at diag.Position, found bool) {
	var snippets []diag.Snippet
	if node.Dataset != nil {
		for _, expression := range node.Dataset.Expressions() {
			snippets = append(snippets, expression.Snippet)
		}
	} else if node.Subject != nil {
		for _, mapping := range node.Subject.Mappings {
			for _, expression := range mapping.Expressions() {
				if !expression.IsColumn && expression.Text != "" {
					snippets = append(snippets, expression.Snippet)
				}
			}
		}
	} else if query := node.Transformation.Query; query.UsesClock {
		return "{{ now }}", query.Start, true
	} else {
		snippets = append(snippets, query.Snippet)
	}
	for _, snippet := range snippets {
		if obstacle := d.Unsteady(snippet.Text); obstacle != nil {
			return obstacle.What, snippet.PositionAt(obstacle.Offset), true
		}
	}
	return "", diag.Position{}, false
}

func line(at diag.Position) string { return fmt.Sprintf("%s:%d", at.File, at.Line) }

// lineOf places a table's name in a node's query, if it stands there.
func lineOf(node *model.Node, table string) string {
	if node.Transformation == nil {
		return ""
	}
	query := node.Transformation.Query
	if offset := strings.Index(query.Text, table); offset >= 0 {
		return " (" + line(query.PositionAt(offset)) + ")"
	}
	return ""
}

// chooseWay sets the way and its reason, and readsAll unless what the node stored at its last run can be relied on.
func (a *auto) chooseWay() plan.Block {
	isTrusted, clockIsEarlier := a.Flag("is_trusted"), a.Flag("clock_is_earlier")
	distrust := func(when plan.Condition, reason string) plan.Statement {
		return plan.When(when, plan.LetBool(isTrusted, false), plan.LetText(a.WayReason, reason))
	}
	block := plan.Block{
		plan.LetText(a.Way, plan.WayWhole), plan.LetBool(isTrusted, true),
		distrust(plan.Not{Condition: a.news.IsKnown}, "it has no figures from an earlier run as auto on the same inputs"),
		distrust(plan.Any{a.Decision.ColumnsChanged(), a.Empty}, "its columns changed"),
		distrust(plan.Is(a.shortcut.Failed), errPartial.Message),
	}
	if a.Mode.Reconciles() {
		block = append(block, distrust(plan.All{}, "a reconciliation compares all rows"))
	}
	if a.buckets == nil {
		block = append(block, plan.When(plan.Is(isTrusted),
			a.news.Read(), a.askIfClockIsEarlier(clockIsEarlier),
			plan.When(plan.Is(a.dueAt), plan.Compute(a.hasDue, sqltext.Expr("{1} <= {2}", a.dueAt, plan.Now))),
			distrust(plan.Is(a.news.Rebuilt), "an input was rebuilt, resynced or pruned"),
			distrust(plan.Is(clockIsEarlier), "the clock is earlier than at its last run")))
	}
	return plan.Block{
		plan.LetBool(a.isRead, false), plan.LetBool(a.readsAll, true),
		plan.Unless(a.Decision.Rebuilds(), block, plan.When(plan.Is(isTrusted), a.chooseCheapest())),
	}
}

func (a *auto) take(way plan.Way, reason string) plan.Block {
	return plan.Block{plan.LetText(a.Way, way), plan.LetText(a.WayReason, reason), plan.LetBool(a.readsAll, false)}
}

func (a *auto) chooseCheapest() plan.Statement {
	if a.buckets != nil {
		return a.take(plan.WayWhole, a.hindrance)
	}
	var byCursor plan.Block
	if a.cursor != nil {
		byCursor = plan.Block{plan.If{
			Condition: plan.Is(a.Decision.Repair),
			Then:      plan.Block{plan.LetText(a.WayReason, "loads upstream were changed")},
			Else:      a.take(plan.WayCursor, "it reads the rows whose "+a.Settings.Cursor.Column+" has moved"),
		}}
	}
	if a.hindrance != "" {
		return byCursor
	}
	return plan.If{
		Condition: plan.Any{a.news.Any(), plan.Is(a.hasDue)},
		Then:      a.splits.choose(byCursor),
		Else:      a.take(plan.WayUnchanged, "nothing that it reads has changed; "+a.splits.outlook()),
	}
}

// The first is true once a run has looked, and the second if an earlier run had a later clock.
var (
	clocksCompared = sqltext.Var{Name: "clocks_compared", Kind: sqltype.KindBoolean}
	clockWentBack  = sqltext.Var{Name: "clock_went_back", Kind: sqltype.KindBoolean}
)

func (a *auto) askIfClockIsEarlier(answer sqltext.Var) plan.Block {
	return plan.Block{
		plan.Unless(plan.Is(clocksCompared), plan.Set{
			Vars:  []sqltext.Var{clockWentBack, clocksCompared},
			Query: sqltext.Expr("select max(clock) > {1}, true from {2}", plan.Now, a.State.Runs()),
		}),
		plan.When(plan.Is(clockWentBack), plan.Set{Vars: []sqltext.Var{answer}, Query: sqltext.Expr(
			"select clock > {1} from {2} where node = {3} and status = {4} order by run_id desc limit 1",
			plan.Now, a.State.Steps(), sqltext.Text(a.Node.Name), sqltext.Text(string(plan.StatusOK)))}),
	}
}
