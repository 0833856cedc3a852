package refreshtest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/xform/xform/internal/testing/clitest"
	"github.com/xform/xform/internal/testing/testkit"
)

var inputs = []string{"t1", "t2", "t3"}

type node struct {
	relation
	name string
	// changed holds the tables that have changed since it last ran.
	changed map[string]bool
	// unfollowed holds those of its inputs that nobody has followed at some time since then.
	unfollowed []string
}

// history is a project of generated tables over three tables of its own.
type history struct {
	*testing.T
	*rand.Rand
	project    *clitest.Project
	nodes      []*node
	isPoisoned bool
	// broken is the node whose SQL is wrong for now, or nil.
	broken *node
}

func eachHistory(t *testing.T, nodes int, test func(h *history)) {
	t.Helper()
	testkit.EachEngine(t, func(t *testing.T, engine testkit.Engine) {
		testkit.EachSeed(t, 1, func(t *testing.T, seed uint64) {
			h := &history{T: t, Rand: rand.New(rand.NewPCG(seed, 0)), project: clitest.New(t, t.TempDir(), engine.NewTarget(t))}
			h.define(&grammar{Rand: h.Rand, isDuckDB: engine.Name == testkit.DuckDB.Name, tables: slices.Clone(inputs)}, nodes)
			h.project.Run("run")
			test(h)
		})
	})
}

func (h *history) define(g *grammar, nodes int) {
	script := "create schema raw;"
	for _, input := range inputs {
		h.write(input, "select k, a, b from raw."+input)
		script += fmt.Sprintf("create table raw.%s (k bigint, a bigint, b bigint);", input) + h.insert(input, 7)
	}
	for i := range nodes {
		n := &node{relation: g.query(i % 3), name: fmt.Sprint("n", i), changed: map[string]bool{}}
		h.nodes = append(h.nodes, n)
		h.write(n.name, n.sql)
		if n.isSmall && !n.isFragile && i < nodes-2 {
			g.tables = append(g.tables, n.name)
		}
	}
	for i, view := range g.views {
		h.project.Write(fmt.Sprintf("transformations/view_%d.yaml", i), view)
	}
	h.project.Exec(script)
	h.Cleanup(func() {
		if h.Failed() {
			h.Log("the views:\n" + strings.Join(g.views, ""))
		}
	})
}

func (h *history) write(name, sql string) {
	h.project.Write("transformations/"+name+".yaml", "kind: table\nupdate: auto\nsql: |\n  "+sql+"\n")
}

func (h *history) value() string { return pick(h.Rand, "0", "1", "2", "3", "null") }

func (h *history) insert(table string, rows int) string {
	values := make([]string, rows)
	for i := range values {
		values[i] = fmt.Sprintf("(%s, %s, %s)", h.value(), h.value(), h.value())
	}
	return fmt.Sprintf("insert into raw.%s values %s, %s;", table, strings.Join(values, ", "), values[0])
}

// change alters one or two inputs, and takes out any poison or, now and then, puts some in.
func (h *history) change() {
	var script string
	for range 1 + h.IntN(2) {
		table, where := pick(h.Rand, inputs...), pick(h.Rand, "k", "a", "b")+" is not distinct from "+h.value()
		script += pick(h.Rand, h.insert(table, 1),
			fmt.Sprintf("delete from raw.%s where %s;", table, where)+h.insert(table, 1),
			fmt.Sprintf("delete from raw.%s where %s;", table, where),
			fmt.Sprintf("update raw.%s set %s = %s where %s;", table, pick(h.Rand, "k", "a", "b"), h.value(), where))
	}
	for _, table := range inputs {
		script += fmt.Sprintf("delete from raw.%s where b = %d;", table, poison)
	}
	if h.isPoisoned = !h.isPoisoned && h.IntN(3) == 0; h.isPoisoned {
		script += fmt.Sprintf("insert into raw.%s values (%s, 1, %d);", pick(h.Rand, inputs...), h.value(), poison)
	}
	h.project.Exec(script)
}

func TestGeneratedSelectsFollowTheirInputs(t *testing.T) {
	eachHistory(t, 14, func(h *history) {
		for range 5 {
			h.change()
			// Nothing reads the last two, so breaking one skips no other.
			h.broken = pick(h.Rand, h.nodes[len(h.nodes)-2:]...)
			h.breakNode(h.broken)
			current := h.run("--exclude", pick(h.Rand, h.nodes...).name)
			h.write(h.broken.name, h.broken.sql)
			h.requireEqual(current)
		}
		if h.broken = nil; h.isPoisoned {
			h.change()
		}
		h.requireEqual(h.run())
	})
}

// breakNode leaves a node reading only t1, and so ends the logs that were kept for it alone.
func (h *history) breakNode(n *node) {
	h.write(n.name, "select no_such_function(k) as k from t1")
	for input := range n.inputs {
		follows := func(other *node) bool { return other != n && other.inputs[input] != "" }
		if input != "t1" && !slices.ContainsFunc(h.nodes, follows) {
			n.unfollowed = append(n.unfollowed, input)
		}
	}
}

// allowedWays are those that a node's next run may take.
func (n *node) allowedWays() []string {
	if slices.ContainsFunc(n.unfollowed, func(input string) bool { return n.changed[input] }) {
		return append(n.ways(n.changed), "whole")
	}
	return n.ways(n.changed)
}

type outcome struct {
	Node, Status, Way       string
	Added, Changed, Removed int
}

// run checks the way that each node took, and returns those that should now equal their queries.
func (h *history) run(args ...string) (current []*node) {
	result := h.project.Try(h.Context(), append([]string{"run", "--format", "json"}, args...)...)
	var outcomes []outcome
	if err := json.Unmarshal([]byte(result.Stdout), &outcomes); err != nil {
		h.Fatalf("%v\n%s", err, result.Stderr)
	}
	for _, o := range outcomes {
		for _, n := range h.nodes {
			n.changed[o.Node] = n.changed[o.Node] || o.Added+o.Changed+o.Removed > 0
		}
	}
	for _, n := range h.nodes {
		i := slices.IndexFunc(outcomes, func(o outcome) bool { return o.Node == n.name })
		mayFail := n.isFragile && h.isPoisoned || n == h.broken
		switch {
		case i < 0, outcomes[i].Status != "ok" && mayFail:
			continue
		case outcomes[i].Status != "ok":
			h.Fatalf("%s is %s: %s\n%s", n.name, outcomes[i].Status, n.sql, result.Stderr)
		case !slices.Contains(n.allowedWays(), outcomes[i].Way):
			h.Errorf("%s went %s and not %v, with inputs %v of which %v changed:\n%s",
				n.name, outcomes[i].Way, n.allowedWays(), n.inputs, n.changed, n.sql)
		}
		clear(n.changed)
		n.unfollowed = nil
		if !mayFail {
			current = append(current, n)
		}
	}
	return current
}

func (h *history) requireEqual(nodes []*node) {
	type difference struct{ Node, Side, K, A, B any }
	var parts []string
	for _, n := range nodes {
		parts = append(parts, fmt.Sprintf(`select '%s' as node, sum(side) as side, k, a, b
			from (select 1 as side, k, a, b from %[1]s union all select -1, k, a, b from (%s) q) sides
			group by k, a, b having sum(side) <> 0`, n.name, n.sql))
	}
	if differences := clitest.Query[difference](h.project, strings.Join(parts, " union all ")); len(differences) > 0 {
		i := slices.IndexFunc(nodes, func(n *node) bool { return n.name == differences[0].Node })
		h.Fatalf("stored rows differ from the query's: %+v\n%s", differences, nodes[i].sql)
	}
}
