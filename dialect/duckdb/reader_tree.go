package duckdb

import (
	"slices"
	"strings"

	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/sqlscan"
)

var (
	// readOnlyNodes are the allowed kinds of query node. DuckDB also serializes
	// WITH d AS (DELETE …) SELECT …, which deletes.
	readOnlyNodes = []string{"SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE"}
	// refusedFunctions write, or run SQL that is out of the reader's sight.
	refusedFunctions = []string{"nextval", "setval", "checkpoint", "force_checkpoint", "query", "json_execute_serialized_sql"}
	// bareFunctions are called without parentheses, and parsed as columns.
	bareFunctions = []string{
		"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp",
		"current_user", "current_role", "current_schema", "current_catalog", "session_user",
	}
)

// tableFinder walks a query, and stops at the first part that is not read-only.
type tableFinder struct{ tables []dialect.Reference }

func tablesRead(root sqlscan.Tree) ([]dialect.Reference, error) {
	var finder tableFinder
	err := finder.visit(root, nil)
	return sqlscan.InOrder(finder.tables), err
}

func (f *tableFinder) visit(node sqlscan.Tree, ctes *sqlscan.Scope) error {
	if err := checkReadOnly(node); err != nil {
		return err
	}
	for _, cte := range node.Node("cte_map").Nodes("map") {
		if err := f.visit(cte.Node("value"), ctes); err != nil {
			return err
		}
		ctes = ctes.With(strings.ToLower(cte.Text("key")))
	}
	switch node.Text("type") {
	case "BASE_TABLE":
		f.add([]string{node.Text("schema_name"), node.Text("table_name")}, node, ctes)
	case "TABLE_FUNCTION":
		f.addNamedInText(node.Node("function"), ctes)
	case "RECURSIVE_CTE_NODE":
		// Only the recursive half sees the CTE's own name.
		if err := f.visit(node.Node("left"), ctes); err != nil {
			return err
		}
		node = node.Without("left")
		ctes = ctes.With(strings.ToLower(node.Text("cte_name")))
	}
	for _, child := range node.Children("cte_map") {
		if err := f.visit(child, ctes); err != nil {
			return err
		}
	}
	return nil
}

func (f *tableFinder) add(path []string, at sqlscan.Tree, ctes *sqlscan.Scope) {
	table := sqlscan.Named(path, at.Offset("query_location"))
	mayBeCTE := table.Qualifier == "" || strings.EqualFold(table.Qualifier, "recurring")
	if !mayBeCTE || !ctes.Binds(strings.ToLower(table.Name)) {
		f.tables = append(f.tables, table)
	}
}

// addNamedInText finds the tables of query_table('a'), query_table(a) and query_table(['a', 'b']).
func (f *tableFinder) addNamedInText(call sqlscan.Tree, ctes *sqlscan.Scope) {
	arguments := call.Nodes("arguments")
	if !strings.EqualFold(call.Text("function_name"), "query_table") || len(arguments) == 0 {
		return
	}
	var add func(sqlscan.Tree)
	add = func(node sqlscan.Tree) {
		switch node.Text("class") {
		case "CONSTANT":
			f.add(strings.Split(strings.ReplaceAll(node.Node("literal").Text("text"), `"`, ""), "."), node, ctes)
		case "COLUMN_REF":
			f.add(node.Texts("column_names"), node, ctes)
		default:
			for _, child := range node.Children("") {
				add(child)
			}
		}
	}
	add(arguments[0])
}

func checkReadOnly(node sqlscan.Tree) error {
	kind, function := node.Text("type"), strings.ToLower(node.Text("function_name"))
	switch {
	case strings.HasSuffix(kind, "_NODE") && !slices.Contains(readOnlyNodes, kind):
		keyword, _, _ := strings.Cut(kind, "_")
		return sqlscan.NotSelect(firstOffset(node), keyword)
	case node.Text("class") == "PARAMETER":
		return sqlscan.Parameter(firstOffset(node))
	case slices.Contains(refusedFunctions, function):
		return sqlscan.NotSelect(firstOffset(node), function+"()")
	}
	return nil
}

// firstOffset is the earliest place that the parser kept in a part of the tree, or 0.
func firstOffset(node sqlscan.Tree) int {
	first := node.Offset("query_location")
	for _, child := range node.Children("") {
		if offset := firstOffset(child); offset > 0 && (first == 0 || offset < first) {
			first = offset
		}
	}
	return first
}

// resultColumns names a query's columns, and says whether it has others.
func resultColumns(query sqlscan.Tree) (names []string, more bool) {
	for _, branch := range query.Nodes("children") {
		branchNames, branchMore := resultColumns(branch)
		if query.Text("setop_type") != "UNION_BY_NAME" {
			return branchNames, branchMore
		}
		more = more || branchMore
		for _, name := range branchNames {
			if !slices.ContainsFunc(names, func(seen string) bool { return strings.EqualFold(seen, name) }) {
				names = append(names, name)
			}
		}
	}
	for _, item := range query.Nodes("select_list") {
		switch {
		case expands(item):
			more = true
		case item.Text("alias") != "":
			names = append(names, item.Text("alias"))
		case item.Text("class") == "COLUMN_REF":
			names = append(names, sqlscan.Named(item.Texts("column_names"), 0).Name)
		default:
			more = true
		}
	}
	return names, more || len(names) == 0
}

// expands reports whether an item of a select list may stand for several
// columns, as COLUMNS(…) and the unnest of a struct do whatever their alias.
func expands(node sqlscan.Tree) bool {
	return node.Text("class") == "STAR" || strings.EqualFold(node.Text("function_name"), "unnest") ||
		slices.ContainsFunc(node.Children("subquery"), expands)
}

// columnsNamed lists the columns of an expression outside its subqueries.
func columnsNamed(node sqlscan.Tree, parameters *sqlscan.Scope) []dialect.Reference {
	if path := node.Texts("column_names"); node.Text("class") == "COLUMN_REF" && len(path) > 0 {
		if first := strings.ToLower(path[0]); parameters.Binds(first) || slices.Contains(bareFunctions, first) {
			return nil
		}
		return []dialect.Reference{sqlscan.Named(path, node.Offset("query_location"))}
	}
	// The JSON operator in feature_json -> 'a' is parsed as a lambda too.
	isArrow := node.Text("syntax_type") == "SINGLE_ARROW" && len(columnsNamed(node.Node("expr"), nil)) == 0
	if node.Text("class") == "LAMBDA" && !isArrow {
		for _, parameter := range columnsNamed(node.Node("lhs"), nil) {
			parameters = parameters.With(strings.ToLower(parameter.Name))
		}
	}
	var columns []dialect.Reference
	for _, child := range node.Children("subquery") {
		columns = append(columns, columnsNamed(child, parameters)...)
	}
	return columns
}
