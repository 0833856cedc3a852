package duckdb

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/xform/xform/internal/sql/sqlscan"
	"github.com/xform/xform/internal/sql/sqltree"
)

var rules = sqltree.Rules{
	IgnoresCase: true, SeesAliases: true, AlwaysLateral: true, NumbersDuplicates: true,
	Hidden: append([]string{"rowid", "user"}, bareFunctions...),
}

// ReadTree implements dialect.Reader.
func (spelling) ReadTree(sql string) (*sqltree.Query, error) {
	r, err := read(sql)
	if err != nil {
		return nil, err
	}
	return r.tree, nil
}

func offsetOf(node sqlscan.Tree) int {
	if offset := node.Offset("query_location"); offset > 0 {
		return offset
	}
	return firstOffset(node)
}

func queryOf(node sqlscan.Tree) *sqltree.Query {
	query := &sqltree.Query{}
	for _, cte := range node.Node("cte_map").Nodes("map") {
		body := cte.Node("value", "query_node")
		query.With = append(query.With, sqltree.CTE{
			Name: cte.Text("key"), Columns: cte.Node("value").Texts("aliases"), Query: queryOf(body),
			SeesItself: body.Text("type") == "RECURSIVE_CTE_NODE",
		})
	}
	switch kind := node.Text("type"); {
	case kind == "SELECT_NODE":
		query.Select = selectOf(node)
	case kind == "SET_OPERATION_NODE":
		query.Set = setOf(node, node.Nodes("children"))
	case kind == "RECURSIVE_CTE_NODE" && len(node.Nodes("key_targets")) == 0:
		query.Set = setOf(node, []sqlscan.Tree{node.Node("left"), node.Node("right")})
	default:
		query.Select = &sqltree.Select{Items: []sqltree.Item{{Star: &sqltree.Star{}}}, From: unread("this kind of query", node)}
	}
	for _, modifier := range node.Nodes("modifiers") {
		modify(query, modifier)
	}
	if node.Node("sample") != nil {
		query.Limit = &sqltree.Obstacle{What: "a sample", Offset: offsetOf(node.Node("from_table"))}
	}
	return query
}

func setOf(node sqlscan.Tree, branches []sqlscan.Tree) *sqltree.SetOperation {
	kind := cmp.Or(node.Text("setop_type"), "UNION")
	set := &sqltree.SetOperation{
		ByName: kind == "UNION_BY_NAME", Subtracts: kind == "EXCEPT",
		ComparesRows: !strings.HasPrefix(kind, "UNION") || !node.Flag("setop_all") && !node.Flag("union_all"),
	}
	for _, branch := range branches {
		set.Branches = append(set.Branches, queryOf(branch))
	}
	return set
}

func modify(query *sqltree.Query, modifier sqlscan.Tree) {
	switch kind := modifier.Text("type"); {
	case kind == "ORDER_MODIFIER":
		for _, key := range sortKeys(modifier, "orders") {
			if key.Text("class") == "STAR" && key.Node("expr") == nil {
				query.OrdersByAll = true
			} else {
				query.OrderBy = append(query.OrderBy, expressions{}.of(key))
			}
		}
	case kind == "DISTINCT_MODIFIER" && query.Select != nil:
		query.Select.DistinctOn = expressions{}.each(modifier.Nodes("distinct_on_targets"))
		query.Select.IsDistinct = len(query.Select.DistinctOn) == 0
	default:
		query.Limit = &sqltree.Obstacle{What: "limit", Offset: firstOffset(modifier)}
		if modifier.Node("limit") == nil {
			query.Limit.What = "offset"
		}
		query.Bounds = append(query.Bounds, expressions{}.below(modifier)...)
	}
}

func sortKeys(node sqlscan.Tree, field string) []sqlscan.Tree {
	var keys []sqlscan.Tree
	for _, key := range node.Nodes(field) {
		keys = append(keys, key.Node("expression"))
	}
	return keys
}

func selectOf(node sqlscan.Tree) *sqltree.Select {
	var x expressions
	written := &sqltree.Select{
		From:  fromOf(node.Node("from_table")),
		Where: x.of(node.Node("where_clause")), Having: x.of(node.Node("having")), Qualify: x.of(node.Node("qualify")),
		GroupBy:     x.each(node.Nodes("group_expressions")),
		GroupsByAll: node.Text("aggregate_handling") == "FORCE_AGGREGATES",
	}
	if len(node.Lists("group_sets")) > 1 {
		written.GroupingSets = &sqltree.Obstacle{What: "rollup, cube or grouping sets"}
		if len(written.GroupBy) > 0 {
			written.GroupingSets.Offset = written.GroupBy[0].Offset
		}
	}
	for _, item := range node.Nodes("select_list") {
		written.Items = append(written.Items, itemOf(item))
	}
	return written
}

func itemOf(node sqlscan.Tree) sqltree.Item {
	if node.Text("class") == "STAR" && node.Node("expr") == nil && node.Text("alias") == "" {
		return sqltree.Item{Star: starOf(node)}
	}
	item := sqltree.Item{Value: expressions{}.of(node), Name: node.Text("alias"), MayExpand: expands(node)}
	item.IsAlias = item.Name != ""
	if path := node.Texts("column_names"); !item.IsAlias && len(path) > 0 {
		item.Name = path[len(path)-1]
	}
	return item
}

func starOf(node sqlscan.Tree) *sqltree.Star {
	star := &sqltree.Star{Table: node.Text("relation_name"), Offset: offsetOf(node)}
	qualified := func(name sqlscan.Tree) sqltree.QualifiedName {
		return sqltree.QualifiedName{Table: name.Text("table"), Name: name.Text("column")}
	}
	for _, name := range node.Texts("exclude_list") {
		star.Exclude = append(star.Exclude, sqltree.QualifiedName{Name: name})
	}
	for _, name := range node.Nodes("qualified_exclude_list") {
		star.Exclude = append(star.Exclude, qualified(name))
	}
	for _, entry := range node.Nodes("replace_list") {
		star.Replace = append(star.Replace, sqltree.Item{Name: entry.Text("key"), Value: expressions{}.of(entry.Node("value"))})
	}
	for _, entry := range node.Nodes("rename_list") {
		star.Rename = append(star.Rename, sqltree.Renaming{From: qualified(entry.Node("key")), To: entry.Text("value")})
	}
	return star
}

func labelOf(node sqlscan.Tree) sqltree.Label {
	return sqltree.Label{Offset: offsetOf(node), Alias: node.Text("alias"), Columns: node.Texts("column_name_alias")}
}

func fromOf(node sqlscan.Tree) sqltree.From {
	label := labelOf(node)
	if node.Node("sample") != nil {
		return &sqltree.Unread{Label: label, What: "a sample", From: fromOf(node.Without("sample"))}
	}
	switch node.Text("type") {
	case "EMPTY":
		return nil
	case "BASE_TABLE":
		return &sqltree.Named{Label: label, Path: node.Node("qualified_name").Texts("path")}
	case "SUBQUERY":
		label.Alias = cmp.Or(label.Alias, "unnamed_subquery")
		return &sqltree.Derived{Label: label, Query: queryOf(node.Node("subquery", "node")), IsLateral: true}
	case "EXPRESSION_LIST":
		return &sqltree.Derived{Label: label, Query: &sqltree.Query{Values: valuesOf(node)}}
	case "JOIN":
		return joinOf(node, label)
	case "TABLE_FUNCTION":
		return tableFunctionOf(node, label)
	case "PIVOT":
		return &sqltree.Unread{
			Label: label, What: "pivot or unpivot", From: fromOf(node.Node("source")),
			Parts: expressions{}.below(node.Only("aggregates", "pivots")),
		}
	}
	return unread("this kind of table", node)
}

// unread keeps, of a construct that is not modelled, only the tables that it reads.
func unread(what string, node sqlscan.Tree) *sqltree.Unread {
	construct := &sqltree.Unread{Label: labelOf(node), What: what}
	tables, _ := tablesRead(node)
	for _, table := range tables {
		path := slices.DeleteFunc([]string{table.Qualifier}, func(part string) bool { return part == "" })
		construct.From = sqltree.Comma(construct.From,
			&sqltree.Named{Label: sqltree.Label{Offset: table.Offset}, Path: append(path, table.Name)})
	}
	return construct
}

func valuesOf(node sqlscan.Tree) *sqltree.Values {
	values := &sqltree.Values{}
	for _, row := range node.Lists("values") {
		values.Rows = append(values.Rows, expressions{}.each(row))
		for len(values.Names) < len(row) {
			values.Names = append(values.Names, "col"+strconv.Itoa(len(values.Names)))
		}
	}
	return values
}

var joinKinds = map[string]sqltree.JoinKind{
	"INNER": sqltree.InnerJoin, "LEFT": sqltree.LeftJoin, "RIGHT": sqltree.RightJoin,
	"FULL": sqltree.FullJoin, "OUTER": sqltree.FullJoin, "SEMI": sqltree.FilterJoin, "ANTI": sqltree.FilterJoin,
}

func joinOf(node sqlscan.Tree, label sqltree.Label) sqltree.From {
	kind, isKnown := joinKinds[node.Text("join_type")]
	join := &sqltree.Joined{
		Label: label, Kind: kind, Left: fromOf(node.Node("left")), Right: fromOf(node.Node("right")),
		On: expressions{}.of(node.Node("condition")), Using: node.Texts("using_columns"),
	}
	switch node.Text("ref_type") {
	case "REGULAR", "CROSS":
	case "NATURAL":
		join.IsNatural = true
	case "ASOF":
		// The last column of USING is no equality here.
		isKnown = len(join.Using) == 0 && (kind == sqltree.InnerJoin || kind == sqltree.LeftJoin)
		join.Kind = sqltree.LeftJoin
	default:
		isKnown = false
	}
	if !isKnown {
		join.On = &sqltree.Expr{
			Kind: sqltree.Unknown, What: "this kind of join", Offset: label.Offset,
			Args: expressions{}.each(node.Nodes("condition")),
		}
		join.Using, join.IsNatural = nil, false
		return &sqltree.Unread{Label: label, What: "this kind of join", From: join}
	}
	return join
}

func tableFunctionOf(node sqlscan.Tree, label sqltree.Label) sqltree.From {
	call := node.Node("function")
	name := functionName(call)
	if steady[name] != sqltree.ManyRows && name != "range" && name != "generate_series" {
		construct := unread(name+"()", node)
		construct.Parts = expressions{}.each(arguments(call))
		return construct
	}
	generated := &sqltree.Generated{Label: label, Arguments: expressions{}.each(arguments(call))}
	hasOneColumn := name == "range" || name == "generate_series" || name == "unnest" && len(generated.Arguments) == 1
	if hasOneColumn && (len(label.Columns) > 0 || label.Alias == "" && name != "unnest") {
		generated.Names = []string{name}
		if node.Text("with_ordinality") == "WITH_ORDINALITY" {
			generated.Names = append(generated.Names, "ordinality")
		}
	}
	generated.Alias = cmp.Or(label.Alias, name)
	return generated
}
