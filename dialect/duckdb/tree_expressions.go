package duckdb

import (
	"slices"
	"strconv"
	"strings"

	"github.com/xform/xform/internal/sql/sqlscan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltree"
)

// expressions turns the parser's expressions into the shared tree's, within the parameters of some lambdas.
type expressions struct{ parameters *sqlscan.Scope }

func (x expressions) each(nodes []sqlscan.Tree) []*sqltree.Expr {
	all := make([]*sqltree.Expr, len(nodes))
	for i, node := range nodes {
		all[i] = x.of(node)
	}
	return all
}

// below finds the outermost expressions inside a node, whatever fields hold them.
func (x expressions) below(node sqlscan.Tree) []*sqltree.Expr {
	var all []*sqltree.Expr
	for _, child := range node.Children("type_expr") {
		if child.Text("class") != "" {
			all = append(all, x.of(child))
		} else {
			all = append(all, x.below(child)...)
		}
	}
	return all
}

func (x expressions) of(node sqlscan.Tree) *sqltree.Expr {
	if node == nil {
		return nil
	}
	e := &sqltree.Expr{Offset: offsetOf(node)}
	switch node.Text("class") {
	case "COLUMN_REF":
		x.name(e, node.Texts("column_names"))
	case "CONSTANT":
		constant(e, node.Node("literal"))
	case "FUNCTION":
		x.call(e, node)
	case "WINDOW":
		e.Kind, e.What, e.Args = sqltree.Window, "a window function", x.each(node.Nodes("partitions"))
		e.Partitions = len(e.Args)
		e.Args = append(e.Args, x.below(node.Without("partitions"))...)
	case "SUBQUERY":
		x.subquery(e, node)
	case "CAST":
		e.Args = x.each(node.Nodes("child"))
		if name := typeName(node.Node("type_expr")); name != "" {
			e.Spell, e.IsTypeBlind = sqltree.Cast(node.Flag("try_cast"), name), name == "date"
		}
	case "CASE":
		for _, check := range node.Nodes("case_checks") {
			e.Args = append(e.Args, x.of(check.Node("when_expr")), x.of(check.Node("then_expr")))
		}
		e.Args, e.Spell = append(e.Args, x.of(node.Node("else_expr"))), sqltree.Case
	case "BETWEEN":
		e.Args = x.each([]sqlscan.Tree{node.Node("input"), node.Node("lower"), node.Node("upper")})
		e.Spell = sqltree.Between("between")
	case "COMPARISON", "CONJUNCTION", "OPERATOR":
		e.Args = x.each(slices.Concat(node.Nodes("left"), node.Nodes("right"), node.Nodes("children")))
		e.Kind, e.Spell = operators[node.Text("type")].kind, operators[node.Text("type")].spell
	case "COLLATE":
		e.Kind, e.Args = sqltree.Collate, x.below(node)
	case "LAMBDA":
		// Outside a function that takes a lambda, an arrow reads JSON.
		e.Args, e.Spell = x.each([]sqlscan.Tree{node.Node("lhs"), node.Node("expr")}), sqltree.Operator("->")
	case "STAR":
		e.Kind, e.What, e.Args = sqltree.Unknown, "columns() or * in an expression", x.below(node)
	default:
		e.Kind, e.Args = sqltree.Unknown, x.below(node)
	}
	return e
}

var operators = map[string]struct {
	kind  sqltree.Kind
	spell sqltree.Speller
}{
	"COMPARE_EQUAL":                {sqltree.Equal, sqltree.Operator("=")},
	"COMPARE_NOT_DISTINCT_FROM":    {sqltree.Equal, sqltree.Operator("is not distinct from")},
	"CONJUNCTION_AND":              {sqltree.And, sqltree.Operator("and")},
	"OPERATOR_NOT":                 {sqltree.Not, sqltree.Operator("not")},
	"CONJUNCTION_OR":               {spell: sqltree.Operator("or")},
	"COMPARE_DISTINCT_FROM":        {spell: sqltree.Operator("is distinct from")},
	"COMPARE_NOTEQUAL":             {spell: sqltree.Operator("<>")},
	"COMPARE_LESSTHAN":             {spell: sqltree.Operator("<")},
	"COMPARE_LESSTHANOREQUALTO":    {spell: sqltree.Operator("<=")},
	"COMPARE_GREATERTHAN":          {spell: sqltree.Operator(">")},
	"COMPARE_GREATERTHANOREQUALTO": {spell: sqltree.Operator(">=")},
	"COMPARE_IN":                   {spell: sqltree.InList("in")},
	"COMPARE_NOT_IN":               {spell: sqltree.InList("not in")},
	"OPERATOR_IS_NULL":             {spell: sqltree.Suffix("is null")},
	"OPERATOR_IS_NOT_NULL":         {spell: sqltree.Suffix("is not null")},
	"OPERATOR_COALESCE":            {spell: sqltree.Call(sqltext.Const("coalesce"))},
	"GROUPING_FUNCTION":            {kind: sqltree.Aggregate},
}

func (x expressions) name(e *sqltree.Expr, path []string) {
	first := strings.ToLower(path[0])
	if x.parameters.Binds(first) || len(path) == 1 && slices.Contains(bareFunctions, first) {
		e.What = first
		return
	}
	e.Kind, e.Path = sqltree.Name, path
}

func constant(e *sqltree.Expr, literal sqlscan.Tree) {
	switch text := literal.Text("text"); literal.Text("kind") {
	case "INTEGER":
		e.Spell = sqltree.Number(text)
		e.Ordinal, _ = strconv.Atoi(text)
	case "NUMERIC":
		e.Spell = sqltree.Number(text)
	case "STRING":
		e.Spell = sqltree.Constant(sqltext.Text(text))
	case "BOOLEAN":
		e.Spell = sqltree.Constant(sqltext.Bool(strings.EqualFold(text, "true")))
	case "NULL_LITERAL":
		e.Spell = sqltree.Constant(sqltext.Null)
	}
}

// functionName is in lower case, with its qualifier unless that is where the built-ins are.
func functionName(call sqlscan.Tree) string {
	name, schema := strings.ToLower(call.Text("function_name")), strings.ToLower(call.Text("schema"))
	if schema == "" || schema == "main" {
		return name
	}
	return schema + "." + name
}

func arguments(call sqlscan.Tree) []sqlscan.Tree { return sortKeys(call, "arguments") }

func (x expressions) call(e *sqltree.Expr, node sqlscan.Tree) {
	name := functionName(node)
	e.What, e.MakesRows = name+"()", steady[name] == sqltree.ManyRows
	for _, argument := range arguments(node) {
		e.Args = append(e.Args, x.argument(name, argument))
	}
	order := sortKeys(node.Node("order_bys"), "orders")
	e.Args = append(e.Args, x.each(append(order, node.Nodes("filter")...))...)
	isNamed := slices.ContainsFunc(node.Nodes("arguments"), func(a sqlscan.Tree) bool { return a.Text("name") != "" })
	switch class := steady[name]; {
	case strings.Contains(name, "."):
		// In a.lower(), a may be a column or a schema.
		e.Kind = sqltree.Unknown
	case class == sqltree.OfGroup, class == sqltree.OfSequence:
		e.Kind = sqltree.Aggregate
	case class != sqltree.OfRow, isNamed, steady.Unsteady(name, len(e.Args), false) != "":
	case node.Flag("is_operator") && (sqlscan.Token{Text: name}).IsOperator():
		e.Spell = sqltree.Operator(name)
	default:
		e.Spell, e.IsTypeBlind = sqltree.Call(sqltext.Ident(name)), sqltree.IsTypeBlind(name)
	}
}

func (x expressions) argument(function string, node sqlscan.Tree) *sqltree.Expr {
	takesLambda := slices.ContainsFunc([]string{"transform", "filter", "reduce", "apply", "invoke"},
		func(ending string) bool {
			return strings.HasSuffix(function, ending) && !strings.HasPrefix(function, "json")
		})
	isArrow := node.Text("syntax_type") == "SINGLE_ARROW"
	switch {
	case isArrow && steady[function] == sqltree.Unlisted:
		return &sqltree.Expr{Kind: sqltree.Unknown, What: "a lambda", Offset: offsetOf(node), Args: x.below(node)}
	case node.Text("class") != "LAMBDA", isArrow && !takesLambda:
		return x.of(node)
	}
	e := &sqltree.Expr{What: "a lambda", Offset: offsetOf(node)}
	if len(columnsNamed(node.Node("expr"), nil)) == 0 && node.Node("expr", "literal").Text("kind") == "STRING" {
		// As in filter(j -> 'items', …), this may still be a column's JSON.
		e.Kind, e.Args = sqltree.Unknown, x.each(node.Nodes("lhs"))
		return e
	}
	for _, parameter := range columnsNamed(node.Node("lhs"), nil) {
		x.parameters = x.parameters.With(strings.ToLower(parameter.Name))
	}
	e.Args = x.each(node.Nodes("expr"))
	return e
}

func (x expressions) subquery(e *sqltree.Expr, node sqlscan.Tree) {
	e.Kind, e.What, e.Query = sqltree.Subquery, "a subquery", queryOf(node.Node("subquery", "node"))
	sought := node.Nodes("child")
	switch {
	case node.Text("subquery_type") == "EXISTS":
		e.Kind = sqltree.Exists
	case node.Text("subquery_type") == "ANY" && node.Text("comparison_type") == "COMPARE_EQUAL":
		e.Kind = sqltree.In
		if functionName(node.Node("child")) == "row" {
			sought = arguments(node.Node("child"))
		}
	}
	e.Args = x.each(sought)
}

// typeName spells a type that has at most numbers as parameters, or is "".
func typeName(node sqlscan.Tree) string {
	name := strings.ToLower(node.Text("type_name"))
	if len(node.Node("qualified_name").Texts("path")) != 1 ||
		strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_ ") != "" {
		return ""
	}
	var parameters []string
	for _, child := range node.Nodes("children") {
		if child.Node("literal").Text("kind") != "INTEGER" {
			return ""
		}
		parameters = append(parameters, child.Node("literal").Text("text"))
	}
	if len(parameters) > 0 {
		name += "(" + strings.Join(parameters, ", ") + ")"
	}
	return name
}
