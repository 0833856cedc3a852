package step

import (
	"slices"
	"strings"

	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/state"
)

// verdict is a row of the table verdicts, as variables.
type verdict struct {
	work       *Work
	node, name string
	kind       state.VerdictKind
	// stored is what the row held, and found what it is to hold. With no status found, the row stays.
	stored, found verdictValues
	differs       sqltext.Var
	// prefix starts the names of its variables.
	prefix string
}

// A message holds none of the rows themselves, since it outlives them.
type verdictValues struct{ status, message, signature sqltext.Var }

func (v verdictValues) all() []sqltext.Var { return []sqltext.Var{v.status, v.message, v.signature} }

// A check's variables have this much of its name.
const readableName = 24

var notInName = lazy.Regexp(`\W+`)

func newVerdict(w *Work, node string, kind state.VerdictKind, name string) verdict {
	prefix := string(kind)
	if kind == state.OfCheck {
		words := strings.Trim(notInName().ReplaceAllString(strings.ToLower(name), "_"), "_")
		prefix = "check_" + words[:min(len(words), readableName)] + "_" + Signature(name)[:6]
	}
	values := func(word string) verdictValues {
		text := func(name string) sqltext.Var { return w.Var(prefix+"_"+word+name, sqltype.KindText) }
		return verdictValues{text("status"), text("message"), text("signature")}
	}
	return verdict{
		work: w, node: node, kind: kind, name: name, prefix: prefix,
		stored: values("last_"), found: values(""), differs: w.Flag(prefix + "_is_new"),
	}
}

// HasNewChecks reports whether a node has a check that a target has yet to hold its rows to.
func HasNewChecks(node *model.Node, snapshot state.Snapshot) bool {
	return slices.ContainsFunc(node.Checks, func(rule *model.Check) bool {
		return !slices.ContainsFunc(snapshot.Verdicts[snapshot.NameOf(node)], func(v state.Verdict) bool {
			return v.Kind == state.OfCheck && v.Signature == signatureOf(rule)
		})
	})
}

// readVerdicts reads the rows of some verdicts on one node.
func readVerdicts(w *Work, verdicts ...verdict) plan.Statement {
	var read plan.Set
	var values []sqltext.SQL
	for _, v := range verdicts {
		read.Vars = append(read.Vars, v.stored.all()...)
		values = append(values, sqltext.Each(", ", []string{"status", "message", "signature"}, func(column string) sqltext.SQL {
			return sqltext.Expr("max(case when name = {1} then {2} end)", sqltext.Text(v.name), sqltext.Ident(column))
		}))
	}
	read.Query = sqltext.Expr("select {1}\nfrom {2} where node = {3} and kind = {4}", sqltext.Join(",\n  ", values),
		w.State.Verdicts(), sqltext.Text(verdicts[0].node), sqltext.Text(string(verdicts[0].kind)))
	return plan.Quiet(read)
}

func (v verdict) was(status state.VerdictStatus) plan.Condition {
	return plan.Equals{Var: v.stored.status, Text: string(status)}
}

func (v verdict) is(status state.VerdictStatus) plan.Condition {
	return plan.Equals{Var: v.found.status, Text: string(status)}
}

func (v verdict) set(status state.VerdictStatus, message plan.Operand) plan.Statement {
	return plan.Quiet(plan.LetText(v.found.status, status), plan.Let{Var: v.found.message, Value: message})
}

// compare must precede write. A verdict that passes as before, with the same signature, needs none.
func (v verdict) compare(alsoWhen ...plan.Condition) plan.Statement {
	asBefore := plan.All{v.is(state.Passed), v.was(state.Passed)}
	return plan.Quiet(plan.Let{Var: v.differs, Value: plan.All{
		plan.Is(v.found.status), append(plan.Any{plan.Not{Condition: asBefore}}, alsoWhen...),
	}})
}

func (v verdict) write() plan.Statement {
	return plan.Quiet(plan.When(plan.Is(v.differs), v.work.State.Put(v.work.State.Verdicts(), state.Row{
		"node": sqltext.Text(v.node), "kind": sqltext.Text(string(v.kind)), "name": sqltext.Text(v.name),
		"status": v.found.status, "message": v.found.message, "signature": v.found.signature,
		"run_id": plan.RunID, "clock": plan.Now,
	})))
}
