// Package pgtree turns the tree of PostgreSQL's parser into the tree that all
// dialects share, for every engine whose SQL that parser can read.
package pgtree

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/xform/xform/internal/sql/sqlscan"
	"github.com/xform/xform/internal/sql/sqltree"
)

// Reader holds what an engine makes of the parser's tree.
type Reader struct {
	Rules     sqltree.Rules
	Functions sqltree.Functions
	// NamesExpressions is true if a column with no alias is named after its function or type.
	NamesExpressions bool
	// TryCasts are the offsets of the casts that were written as try_cast.
	TryCasts []int

	// windows are those that the current SELECT names.
	windows []sqlscan.Tree
}

// Read converts a SelectStmt.
func (r Reader) Read(statement sqlscan.Tree) *sqltree.Query {
	query := r.query(statement)
	query.Rules = r.Rules
	return query
}

// Names returns the parts of a dotted name or of a list of names, with "" for a star.
func Names(node sqlscan.Tree, field string) []string {
	var names []string
	for _, part := range node.Nodes(field) {
		names = append(names, part.Node("String").Text("sval"))
	}
	return names
}

// unwrap returns the type of a node and its fields.
func unwrap(node sqlscan.Tree) (string, sqlscan.Tree) {
	for kind, fields := range node.Fields {
		if len(node) == 1 && kind[0] >= 'A' && kind[0] <= 'Z' {
			return kind, fields
		}
	}
	return "", node
}

// offsetOf is a node's own place, or else the first that the parser kept below it.
func offsetOf(node sqlscan.Tree) int {
	first := node.Offset("location")
	if first > 0 {
		return first
	}
	for _, child := range node.Children("") {
		if offset := offsetOf(child); offset > 0 && (first == 0 || offset < first) {
			first = offset
		}
	}
	return first
}

func (r Reader) query(node sqlscan.Tree) *sqltree.Query {
	r.windows = node.Nodes("windowClause")
	query := &sqltree.Query{OrderBy: r.each(node.Nodes("sortClause"))}
	with := node.Node("withClause")
	for _, cte := range with.Nodes("ctes") {
		cte = cte.Node("CommonTableExpr")
		body := r.query(cte.Node("ctequery", "SelectStmt"))
		if cte.Node("search_clause") != nil || cte.Node("cycle_clause") != nil {
			body = &sqltree.Query{Select: &sqltree.Select{Items: []sqltree.Item{{Star: &sqltree.Star{}}}, From: &sqltree.Unread{
				Label: sqltree.Label{Offset: offsetOf(cte)}, What: "a recursive CTE", From: &sqltree.Derived{Query: body},
			}}}
		}
		query.With = append(query.With, sqltree.CTE{
			Name: cte.Text("ctename"), Columns: Names(cte, "aliascolnames"), Query: body,
			SeesItself: with.Flag("recursive"), SeesLater: with.Flag("recursive"),
		})
	}
	switch operation := node.Text("op"); {
	case node.Node("larg") != nil:
		query.Set = &sqltree.SetOperation{
			Branches:     []*sqltree.Query{r.query(node.Node("larg")), r.query(node.Node("rarg"))},
			ComparesRows: operation != "SETOP_UNION" || !node.Flag("all"), Subtracts: operation == "SETOP_EXCEPT",
		}
	case len(node.Nodes("valuesLists")) > 0:
		query.Values = r.values(node.Nodes("valuesLists"))
	default:
		query.Select = r.selectOf(node)
	}
	for _, bound := range []struct{ field, what string }{{"limitOffset", "offset"}, {"limitCount", "limit"}} {
		if value := node.Node(bound.field); value != nil && !value.Node("A_Const").Flag("isnull") {
			query.Limit = &sqltree.Obstacle{What: bound.what, Offset: offsetOf(value)}
			query.Bounds = append(query.Bounds, r.expr(value))
		}
	}
	return query
}

func (r Reader) values(rows []sqlscan.Tree) *sqltree.Values {
	values := &sqltree.Values{}
	for _, row := range rows {
		values.Rows = append(values.Rows, r.each(row.Node("List").Nodes("items")))
	}
	for i := range values.Rows[0] {
		values.Names = append(values.Names, "column"+strconv.Itoa(i+1))
	}
	return values
}

func (r Reader) selectOf(node sqlscan.Tree) *sqltree.Select {
	written := &sqltree.Select{Where: r.expr(node.Node("whereClause")), Having: r.expr(node.Node("havingClause"))}
	for _, part := range node.Nodes("fromClause") {
		written.From = sqltree.Comma(written.From, r.from(part))
	}
	for _, item := range node.Nodes("targetList") {
		written.Items = append(written.Items, r.item(item.Node("ResTarget")))
	}
	for _, key := range node.Nodes("distinctClause") {
		if written.IsDistinct = len(key) == 0; !written.IsDistinct {
			written.DistinctOn = append(written.DistinctOn, r.expr(key))
		}
	}
	r.group(written, node.Nodes("groupClause"))
	return written
}

func (r Reader) group(written *sqltree.Select, keys []sqlscan.Tree) {
	for _, key := range keys {
		switch kind, node := unwrap(key); {
		case kind == "GroupingSet":
			written.GroupingSets = &sqltree.Obstacle{What: "rollup, cube or grouping sets", Offset: offsetOf(node)}
			r.group(written, node.Nodes("content"))
		case kind == "RowExpr" && node.Text("row_format") == "COERCE_IMPLICIT_CAST":
			r.group(written, node.Nodes("args"))
		default:
			written.GroupBy = append(written.GroupBy, r.expr(key))
		}
	}
}

func (r Reader) item(target sqlscan.Tree) sqltree.Item {
	value := target.Node("val")
	if path := Names(value.Node("ColumnRef"), "fields"); len(path) > 0 && path[len(path)-1] == "" {
		star := &sqltree.Star{Offset: offsetOf(value)}
		if len(path) > 1 {
			star.Table = path[len(path)-2]
		}
		return sqltree.Item{Star: star}
	}
	item := sqltree.Item{Value: r.expr(value), Name: target.Text("name"), IsAlias: target.Text("name") != ""}
	item.MayExpand = slices.ContainsFunc(value.Node("A_Indirection").Nodes("indirection"),
		func(step sqlscan.Tree) bool { return step.Node("A_Star") != nil })
	if !item.IsAlias && (r.NamesExpressions || value.Node("ColumnRef") != nil) {
		item.Name, _ = impliedName(value)
	}
	return item
}

var constructNames = map[string]string{
	"CoalesceExpr": "coalesce", "A_ArrayExpr": "array", "RowExpr": "row", "GroupingFunc": "grouping",
	"IS_GREATEST": "greatest", "IS_LEAST": "least", "EXISTS_SUBLINK": "exists", "ARRAY_SUBLINK": "array",
	"AEXPR_NULLIF": "nullif",
}

// impliedName is what PostgreSQL calls a column with no alias, or "" if that is not known here.
// A cast or a CASE keeps a firm name from inside it, and replaces any other.
func impliedName(value sqlscan.Tree) (name string, isFirm bool) {
	kind, node := unwrap(value)
	last := func(node sqlscan.Tree, field string) string {
		names := slices.DeleteFunc(Names(node, field), func(name string) bool { return name == "" })
		return sqlscan.Named(names, 0).Name
	}
	switch kind {
	case "ColumnRef":
		return last(node, "fields"), true
	case "FuncCall":
		return last(node, "funcname"), true
	case "A_Indirection", "CollateClause":
		if field := last(node, "indirection"); field != "" {
			return field, true
		}
		return impliedName(node.Node("arg"))
	case "TypeCast", "CaseExpr":
		if name, isFirm := impliedName(node.Node("arg")); isFirm && kind == "TypeCast" {
			return name, true
		}
		if name, isFirm := impliedName(node.Node("defresult")); isFirm {
			return name, true
		}
		return cmp.Or(last(node.Node("typeName"), "names"), "case"), false
	case "SubLink":
		if node.Text("subLinkType") == "EXPR_SUBLINK" {
			return firstName(node.Node("subselect", "SelectStmt")), true
		}
	}
	name = cmp.Or(constructNames[kind], constructNames[cmp.Or(node.Text("op"), node.Text("subLinkType"), node.Text("kind"))])
	if name == "" && slices.Contains([]string{"A_Const", "A_Expr", "BoolExpr", "NullTest", "BooleanTest", "SubLink"}, kind) {
		return "?column?", false
	}
	return name, name != ""
}

func firstName(statement sqlscan.Tree) string {
	for statement.Node("larg") != nil {
		statement = statement.Node("larg")
	}
	targets := statement.Nodes("targetList")
	if len(targets) == 0 {
		return ""
	}
	name, _ := impliedName(targets[0].Node("ResTarget", "val"))
	return cmp.Or(targets[0].Node("ResTarget").Text("name"), name)
}

var joinKinds = map[string]sqltree.JoinKind{
	"JOIN_LEFT": sqltree.LeftJoin, "JOIN_RIGHT": sqltree.RightJoin, "JOIN_FULL": sqltree.FullJoin,
}

func (r Reader) from(part sqlscan.Tree) sqltree.From {
	kind, node := unwrap(part)
	label := sqltree.Label{Alias: node.Node("alias").Text("aliasname"), Columns: Names(node.Node("alias"), "colnames")}
	if kind == "JoinExpr" {
		label.Offset = offsetOf(node.Node("rarg"))
	} else {
		label.Offset = offsetOf(node)
	}
	switch kind {
	case "RangeVar":
		path := []string{node.Text("catalogname"), node.Text("schemaname"), node.Text("relname")}
		return &sqltree.Named{Label: label, Path: slices.DeleteFunc(path, func(name string) bool { return name == "" })}
	case "RangeSubselect":
		return &sqltree.Derived{
			Label: label, Query: r.query(node.Node("subquery", "SelectStmt")), IsLateral: node.Flag("lateral"),
		}
	case "JoinExpr":
		return &sqltree.Joined{
			Label: label, Kind: joinKinds[node.Text("jointype")], Left: r.from(node.Node("larg")),
			Right: r.from(node.Node("rarg")),
			On:    r.expr(node.Node("quals")), Using: Names(node, "usingClause"), IsNatural: node.Flag("isNatural"),
		}
	case "RangeFunction":
		return r.tableFunction(node, label)
	case "RangeTableSample":
		table := node.Node("relation", "RangeVar")
		label.Alias = cmp.Or(table.Node("alias").Text("aliasname"), table.Text("relname"))
		return &sqltree.Unread{
			Label: label, What: "a sample", From: r.from(node.Node("relation")), Parts: r.each(node.Nodes("args")),
		}
	}
	return &sqltree.Unread{Label: label, What: "this kind of table", Parts: r.below(node)}
}

func (r Reader) tableFunction(node sqlscan.Tree, label sqltree.Label) sqltree.From {
	calls := node.Nodes("functions")
	call := calls[0].Node("List").Nodes("items")[0].Node("FuncCall")
	name := FunctionName(call)
	label.Alias = cmp.Or(label.Alias, name)
	if len(calls) > 1 || r.Functions[name] == sqltree.Unlisted {
		return &sqltree.Unread{Label: label, What: name + "()", Parts: r.below(node)}
	}
	generated := &sqltree.Generated{Label: label, Arguments: r.each(call.Nodes("args"))}
	switch {
	case name == "generate_series":
		generated.Names = []string{label.Alias}
	case name == "unnest" && !r.NamesExpressions:
		generated.Names = label.Columns
		return generated
	case name == "unnest" && len(label.Columns) >= len(generated.Arguments):
		generated.Names = slices.Clone(label.Columns[:len(generated.Arguments)])
	default:
		return generated
	}
	if node.Flag("ordinality") {
		generated.Names = append(generated.Names, "ordinality")
	}
	return generated
}
