package postgres

import (
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	pgquery "github.com/pganalyze/pg_query_go/v6"

	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/pgtree"
	"github.com/xform/xform/internal/sql/sqlscan"
)

// ReadQuery implements dialect.Reader.
func (spelling) ReadQuery(sql string) (dialect.Query, error) {
	parsed, err := parseSelect(sql)
	if err != nil {
		return dialect.Query{}, err
	}
	query := dialect.Query{End: parsed.end, Tables: sqlscan.InOrder(parsed.tables)}
	query.Columns, query.MoreColumns = resultColumns(parsed.root)
	return query, nil
}

// ReadExpression implements dialect.Reader.
func (spelling) ReadExpression(sql string) (dialect.Expression, error) {
	return sqlscan.Expression(sql, func(query string) (dialect.Expression, error) {
		parsed, err := parseSelect(query)
		if err != nil {
			return dialect.Expression{}, err
		}
		expression := dialect.Expression{Tables: sqlscan.InOrder(parsed.tables)}
		for _, item := range parsed.root.Nodes("targetList") {
			value := item.Node("ResTarget", "val")
			expression.Columns = sqlscan.InOrder(columnsNamed(value))
			expression.IsColumn = value.Node("ColumnRef") != nil && len(expression.Columns) == 1
		}
		return expression, nil
	})
}

// SplitStatements implements dialect.Reader. It refuses a COPY whose rows would pass through the client.
func (spelling) SplitStatements(script string) ([]string, error) {
	tokens, _ := sqlscan.Tokens(script)
	copies := false
	for i, token := range tokens {
		switch {
		case i == 0 || tokens[i-1].Is(";"):
			copies = token.Is("copy")
		case copies && token.Is("stdin", "stdout") && tokens[i-1].Is("from", "to"):
			return nil,
				&dialect.SyntaxError{
					Offset: token.Offset, Message: "COPY cannot use " + token.Text +
						" here: load a file as a source, or print a SELECT with --format csv",
				}
		}
	}
	return sqlscan.Split(script)
}

// parsedSelect is one read-only SELECT.
type parsedSelect struct {
	tokens []sqlscan.Token
	end    int
	root   sqlscan.Tree
	tables []dialect.Reference
}

func parseSelect(sql string) (*parsedSelect, error) {
	tokens, end, err := sqlscan.OneStatement(sql)
	if err != nil {
		return nil, err
	}
	tree, err := treeOf(sql, end, tokens)
	if err != nil {
		return nil, err
	}
	statements := tree.Nodes("stmts")
	if len(statements) != 1 || statements[0].Node("stmt", "SelectStmt") == nil {
		verb := sqlscan.Verb(tokens)
		return nil, sqlscan.NotSelect(verb.Offset, verb.Text)
	}
	parsed := &parsedSelect{tokens: tokens, end: end, root: statements[0].Node("stmt", "SelectStmt")}
	return parsed, parsed.visit(parsed.root, nil)
}

// recentTrees are shared, and so never changed. A query is read for its tables, its columns, its steadiness and its splits.
var recentTrees, _ = lru.New[string, sqlscan.Tree](256)

func treeOf(sql string, end int, tokens []sqlscan.Token) (sqlscan.Tree, error) {
	if tree, isKnown := recentTrees.Get(sql); isKnown {
		return tree, nil
	}
	text, err := pgquery.ParseToJSON(sql[:end])
	if err != nil {
		if at, found := questionMark(tokens); found {
			return nil, sqlscan.Parameter(at)
		}
		return nil, sqlscan.ParserError(sql, err)
	}
	tree, err := sqlscan.ParseTree(text)
	if err == nil {
		recentTrees.Add(sql, tree)
	}
	return tree, err
}

// questionMark finds a ? that stands where a value would. After a value it is JSON's operator.
func questionMark(tokens []sqlscan.Token) (offset int, found bool) {
	for i, token := range tokens[1:] {
		followsOperator := tokens[i].IsOperator() ||
			tokens[i].Is("(", ",", "select", "where", "and", "or", "like", "between", "limit", "offset", "when", "then", "else")
		if token.Is("?") && followsOperator || token.Is("=?", "<?", ">?", "<=?", ">=?", "<>?", "!=?") {
			return token.End() - 1, true
		}
	}
	return 0, false
}

// writingFunctions are the built-in functions by which a SELECT changes the database or its session.
var writingFunctions = []string{"nextval", "setval", "set_config", "lo_import", "lo_export", "lo_create", "lo_unlink"}

// visit collects the tables below a node, and stops at the first part that is not read-only.
func (p *parsedSelect) visit(node sqlscan.Tree, ctes *sqlscan.Scope) error {
	if err := p.checkReadOnly(node); err != nil {
		return err
	}
	if table := node.Node("RangeVar"); table != nil &&
		(table.Text("schemaname") != "" || !ctes.Binds(table.Text("relname"))) {
		p.tables = append(p.tables,
			sqlscan.Named([]string{table.Text("schemaname"), table.Text("relname")}, table.Offset("location")))
	}
	with := node.Node("withClause")
	if with.Flag("recursive") {
		for _, cte := range with.Nodes("ctes") {
			ctes = ctes.With(cte.Node("CommonTableExpr").Text("ctename"))
		}
	}
	for _, cte := range with.Nodes("ctes") {
		if err := p.visit(cte, ctes); err != nil {
			return err
		}
		ctes = ctes.With(cte.Node("CommonTableExpr").Text("ctename"))
	}
	for _, child := range node.Children("withClause") {
		if err := p.visit(child, ctes); err != nil {
			return err
		}
	}
	return nil
}

func (p *parsedSelect) checkReadOnly(node sqlscan.Tree) error {
	cte := node.Node("CommonTableExpr")
	for kind := range cte.Node("ctequery").Fields {
		if kind != "SelectStmt" {
			return sqlscan.NotSelect(cte.Offset("location"), strings.TrimSuffix(kind, "Stmt"))
		}
	}
	call := node.Node("FuncCall")
	switch function := sqlscan.Named(pgtree.Names(call, "funcname"), 0).Name; {
	case node.Node("intoClause") != nil:
		return sqlscan.NotSelect(node.Node("intoClause", "rel").Offset("location"), "select into")
	case node.Node("LockingClause") != nil:
		return sqlscan.NotSelect(p.lockingOffset(), "for update or for share")
	case node.Node("ParamRef") != nil:
		return sqlscan.Parameter(node.Node("ParamRef").Offset("location"))
	case slices.Contains(writingFunctions, function):
		return sqlscan.NotSelect(call.Offset("location"), function+"()")
	}
	return nil
}

// lockingOffset finds a locking clause, whose place the tree does not keep.
func (p *parsedSelect) lockingOffset() int {
	for i, token := range p.tokens[1:] {
		if p.tokens[i].Is("for") && token.Is("update", "share", "no", "key") {
			return p.tokens[i].Offset
		}
	}
	return 0
}

// resultColumns names a query's columns, and says whether it has others.
func resultColumns(query sqlscan.Tree) (names []string, more bool) {
	for query.Node("larg") != nil {
		query = query.Node("larg")
	}
	for _, item := range query.Nodes("targetList") {
		name := item.Node("ResTarget").Text("name")
		if name == "" {
			name = sqlscan.Named(pgtree.Names(item.Node("ResTarget", "val", "ColumnRef"), "fields"), 0).Name
		}
		if name == "" {
			more = true
			continue
		}
		names = append(names, name)
	}
	return names, more || len(names) == 0
}

// columnsNamed lists the columns of an expression outside its subqueries.
func columnsNamed(node sqlscan.Tree) []dialect.Reference {
	var columns []dialect.Reference
	reference := node.Node("ColumnRef")
	if column := sqlscan.Named(pgtree.Names(reference, "fields"), reference.Offset("location")); column.Name != "" {
		columns = append(columns, column)
	}
	for _, child := range node.Children("subselect") {
		columns = append(columns, columnsNamed(child)...)
	}
	return columns
}
