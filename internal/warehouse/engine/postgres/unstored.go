package postgres

import (
	"slices"

	"github.com/xform/xform/internal/lazy"
)

// unstoredTables stands in for the work tables of a dry run where the session may create none, as on a
// standby. It keeps their queries, and puts them before each statement that reads them, which computes them again.
type unstoredTables struct{ versions []unstoredTable }

// unstoredTable is a work table from one statement on. Its query may read any earlier one.
type unstoredTable struct{ name, query string }

const workName = `("_xf_(?:[^"]|"")*")`

var (
	fillsWorkTable   = lazy.Regexp(`(?s)^create temp table ` + workName + ` as\n(.*)$`)
	extendsWorkTable = lazy.Regexp(`(?s)^insert into ` + workName + `\s+((?:select|with)\b.*)$`)
	tendsWorkTable   = lazy.Regexp(`^(?:set local [^;]*; analyze |drop table if exists pg_temp\.)` + workName)
)

// take reports whether a statement is about a work table, and so has been dealt with.
func (u *unstoredTables) take(sql string) bool {
	if u == nil {
		return false
	}
	if match := fillsWorkTable().FindStringSubmatch(sql); match != nil {
		u.versions = append(u.versions, unstoredTable{match[1], match[2]})
		return true
	}
	if match := extendsWorkTable().FindStringSubmatch(sql); match != nil {
		query := "select * from " + match[1] + " union all (\n" + match[2] + "\n)"
		u.versions = append(u.versions, unstoredTable{match[1], query})
		return true
	}
	return tendsWorkTable().MatchString(sql)
}

// around returns a query with the work tables that it reads. Each has a level
// of its own, since a later version may have an earlier one's name.
func (u *unstoredTables) around(sql string) string {
	if u == nil {
		return sql
	}
	needed := map[string]bool{}
	need := func(query string) {
		for _, name := range namesWorkTable().FindAllString(query, -1) {
			needed[name] = true
		}
	}
	need(sql)
	for _, table := range slices.Backward(u.versions) {
		if needed[table.name] {
			delete(needed, table.name)
			need(table.query)
			sql = "with " + table.name + " as materialized (\n" + table.query + "\n)\nselect * from (\n" + sql + "\n) as unstored"
		}
	}
	return sql
}

var namesWorkTable = lazy.Regexp(workName)
