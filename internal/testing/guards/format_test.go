package guards

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/testing/clitest"
	"github.com/xform/xform/internal/testing/testkit"
)

const (
	format1, format2 = "testdata/format1/", "testdata/format2/"
	// The stored warehouses were built at storedAt, and go on at laterAt.
	storedAt, laterAt = "--now=2024-02-15", "--now=2024-04-01"
)

func formatProject(t *testing.T, engine testkit.Engine) *clitest.Project {
	t.Helper()
	return formatProjectOn(t, engine.NewTarget(t))
}

func formatProjectOn(t *testing.T, target model.Target) *clitest.Project {
	t.Helper()
	p := clitest.New(t, t.TempDir(), target)
	check(t, os.CopyFS(p.Dir, os.DirFS(filepath.Join(root, format1, "project"))))
	return p
}

func version2ProjectOn(t *testing.T, target model.Target) *clitest.Project {
	t.Helper()
	p := formatProjectOn(t, target)
	p.Write("xform.yaml", strings.Replace(clitest.Config(target), "version: 1", "version: 2", 1))
	return p
}

func TestFormat1(t *testing.T) {
	testkit.EachEngine(t, func(t *testing.T, engine testkit.Engine) {
		if dumpers[engine.Name] == nil {
			t.Skip("no warehouse of this engine is stored")
		}
		p := formatProject(t, engine)
		p.Exec(read(t, format1+engine.Name+".sql"))

		// Commands that only read leave the format as it is.
		for _, command := range []string{"status", "plan", "history", "history 1", "verify", "reconcile --dry-run"} {
			p.Run(append(strings.Fields(command), storedAt)...)
		}
		const version, signatures = "select format_version from analytics_xform.meta",
			"select name, node, signature from analytics_xform.relations order by 1, 2"
		expect(t, p, version, "1")
		stored := csvRows(p, signatures)

		if written := carryOn(t, p); written != 0 {
			t.Errorf("a run with nothing new wrote %d rows", written)
		}
		expect(t, p, version, "2")
		expect(t, p, signatures, stored)
		expect(t, p, "select count(*) from hr", "4")
		loads := clitest.Rows[struct{}](p, "loads", "list")
		open := clitest.Rows[struct{}](p, "exceptions", "list")
		if len(loads) != 4 || len(open) != 1 {
			t.Errorf("there are %d loads and %d open exceptions, where 4 and 1 were stored", len(loads), len(open))
		}

		check(t, os.CopyFS(p.Dir, os.DirFS(filepath.Join(root, format1, "later"))))
		carryOn(t, p)
		// A new link reaches a stored row, and a stored alias the new ones.
		expect(t, p,
			"select activity_id, customer, activity_occurrence from activity_stream where activity = 'visited' order by ts",
			"1,ann,1", "2,ann,2", "3,bo,1", "4,bo,2", "5,ann,3", "6,bo,3")
		if closed := clitest.Rows[struct{}](p, "exceptions", "list", "--status", "closed"); len(closed) != 1 {
			t.Error("a good record did not close the stored exception")
		}
		expectFresh(t, p)

		// Only the stored copy of the file has this column now.
		p.Remove("data/hr_2024-01-01.csv")
		const definitions = "transformations/project.yaml"
		p.Write(definitions, strings.Replace(read(t, format1+"project/"+definitions), "dept: text, grade",
			"site: text, dept: text, grade", 1))
		p.Run("run", laterAt, "-s", "hr")
		expect(t, p, "select site from hr where _file = 'data/hr_2024-01-01.csv' order by _row", "Oslo", "Lima")
	})
}

func TestFormat1BecomesVersion2(t *testing.T) {
	testkit.EachEngine(t, func(t *testing.T, engine testkit.Engine) {
		if dumpers[engine.Name] == nil {
			t.Skip("no warehouse of this engine is stored")
		}
		p := version2ProjectOn(t, engine.NewTarget(t))
		p.Exec(read(t, format1+engine.Name+".sql"))
		p.Run("plan", laterAt)
		if written := carryOn(t, p); written != 0 {
			t.Errorf("becoming auto wrote %d rows", written)
		}
		check(t, os.CopyFS(p.Dir, os.DirFS(filepath.Join(root, format1, "later"))))
		carryOn(t, p)
		expect(t, p, "select way from analytics_xform.steps where node = 'first_visits' order by run_id desc limit 1", "by_key")
		expectFresh(t, p)
	})
}

// TestFormat2 opens a warehouse whose record of changes holds rows that two readers have yet to see.
func TestFormat2(t *testing.T) {
	testkit.EachEngine(t, func(t *testing.T, engine testkit.Engine) {
		if dumpers[engine.Name] == nil {
			t.Skip("no warehouse of this engine is stored")
		}
		script, later := format2+engine.Name+".sql", os.DirFS(filepath.Join(root, format1, "later"))
		if *dump {
			target := engine.NewTarget(t)
			built := version2ProjectOn(t, target)
			built.Run("run", storedAt)
			check(t, os.CopyFS(built.Dir, later))
			built.Run("run", laterAt, "--exclude", "first_visits", "--exclude", "people")
			writeDump(t, built, target, script, "The warehouse of ../format1/project under version 2, in format 2.")
		}
		p := version2ProjectOn(t, engine.NewTarget(t))
		check(t, os.CopyFS(p.Dir, later))
		p.Exec(read(t, script))
		carryOn(t, p)
		expect(t, p, "select node, way from analytics_xform.steps where run_id = 3 and added + changed + removed > 0 order by 1",
			"first_visits,by_key", "people,by_key")
		expectFresh(t, p)
	})
}

// carryOn runs the project, requires that nothing is rebuilt, and counts the rows written.
func carryOn(t *testing.T, p *clitest.Project) (written int) {
	t.Helper()
	type outcome struct {
		Node, Action, Message   string
		Added, Changed, Removed int
	}
	for _, o := range clitest.Rows[outcome](p, "run", laterAt) {
		if o.Action == "first_build" || o.Action == "resync" {
			t.Errorf("%s had a %s: %s", o.Node, o.Action, o.Message)
		}
		written += o.Added + o.Changed + o.Removed
	}
	return written
}

func csvRows(p *clitest.Project, query string) string {
	_, rows, _ := strings.Cut(p.Run("query", "--format", "csv", query).Stdout, "\n")
	return strings.TrimSpace(rows)
}

func expect(t *testing.T, p *clitest.Project, query string, rows ...string) {
	t.Helper()
	if got, want := csvRows(p, query), strings.Join(rows, "\n"); got != want {
		t.Errorf("%s gives\n%s\nand not\n%s", query, got, want)
	}
}

func expectFresh(t *testing.T, p *clitest.Project) {
	t.Helper()
	p.Env["SCHEMA"] = "fresh"
	p.Run("run", laterAt)
	delete(p.Env, "SCHEMA")
	for table, columns := range map[string]string{
		"activity_stream": "*", "visited_enriched": "*", "sales": "*", "people": "*", "first_visits": "*",
		"employee": "*", "employee_events": "*", "graded": "ts, dept, grade, _record_id",
	} {
		query := func(schema string) string {
			return "select * from (select " + columns + " from " + schema + "." + table + ") as r order by cast(r as text)"
		}
		expect(t, p, query(testkit.Schema), csvRows(p, query("fresh")))
	}
}
