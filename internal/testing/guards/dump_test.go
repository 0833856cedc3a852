package guards

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/testing/clitest"
	"github.com/xform/xform/internal/testing/testkit"
)

var dump = flag.Bool("dump", false, "write the scripts of the stored warehouses, which must not exist")

// dumpers print a warehouse as the SQL that makes it again.
var dumpers = map[string]func(*testing.T, *clitest.Project, model.Target) string{
	testkit.DuckDB.Name:   dumpDuckDB,
	testkit.Postgres.Name: dumpPostgres,
}

// writeDump stores a warehouse under a heading that says what it is.
func writeDump(t *testing.T, p *clitest.Project, target model.Target, script, heading string) {
	t.Helper()
	path := filepath.Join(root, script)
	if _, err := os.Stat(path); err == nil {
		t.Fatalf("%s stands for the warehouses that users have, and is never written again", script)
	}
	check(t, os.WriteFile(path, []byte("-- "+heading+" Never edit it.\n"+dumpers[target.Type](t, p, target)), 0o600))
}

// notSQL matches empty lines, comments and psql's own commands.
var notSQL = regexp.MustCompile(`(?m)^(--.*|\\.*)?\n`)

func dumpPostgres(t *testing.T, _ *clitest.Project, target model.Target) string {
	command := exec.Command(testkit.PostgresProgram(t, "pg_dump"), "--inserts", "--no-owner", "--no-privileges",
		target.URL.Reveal())
	script, err := command.Output()
	check(t, err)
	return notSQL.ReplaceAllString(string(script), "")
}

// dumpDuckDB stands in for EXPORT DATABASE, which writes a folder of files.
func dumpDuckDB(_ *testing.T, p *clitest.Project, _ model.Target) string {
	var script strings.Builder
	emit := func(query string) {
		for _, row := range clitest.Query[struct{ SQL string }](p, query) {
			script.WriteString(strings.TrimSpace(row.SQL) + "\n")
		}
	}
	emit(`select distinct 'CREATE SCHEMA ' || schema_name || ';' as sql from duckdb_tables() order by 1`)
	emit(`select sql from duckdb_tables() order by schema_name, table_name`)
	type table struct {
		Name    string
		Columns []string
	}
	tables := clitest.Query[table](p, `
		select schema_name || '.' || table_name as name, list(column_name order by column_index) as columns
		from duckdb_columns() semi join duckdb_tables() using (table_oid)
		group by 1 order by 1`)
	for _, table := range tables {
		literals := make([]string, len(table.Columns))
		for i, column := range table.Columns {
			literals[i] = fmt.Sprintf(`coalesce('''' || replace(cast(%q as text), '''', '''''') || '''', 'NULL')`, column)
		}
		values := strings.Join(literals, ", ")
		emit(fmt.Sprintf(`select 'INSERT INTO %[1]s VALUES (' || concat_ws(', ', %s) || ');' as sql from %[1]s`, table.Name,
			values))
	}
	// The bookkeeping's views come first, since the others may read them.
	emit(`select sql from duckdb_views() where not internal order by schema_name desc, view_name`)
	return script.String()
}
