package duckdb

import (
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/sqlscan"
	"github.com/xform/xform/internal/sql/sqltree"
)

// reading is all that is asked of one SELECT. It is shared, and so never changed.
type reading struct {
	query dialect.Query
	// refusal is why its tables cannot be named.
	refusal  error
	tree     *sqltree.Query
	unsteady *sqltree.Obstacle
	// expression is the one that the SELECT encloses, if any, without its tables.
	expression dialect.Expression
}

// recentReadings spare the parser, since a query is read for its tables, its steadiness, its lineage and its splits.
var recentReadings, _ = lru.New[string, *reading](50_000)

func read(sql string) (*reading, error) {
	if known, isKnown := recentReadings.Get(sql); isKnown {
		return known, nil
	}
	root, end, err := parseSelect(sql)
	if err != nil {
		return nil, err
	}
	r := &reading{query: dialect.Query{End: end}, tree: queryOf(root), unsteady: sqlscan.FirstUnsteady(root, judgeSteadiness)}
	r.tree.Rules = rules
	r.query.Columns, r.query.MoreColumns = resultColumns(root)
	r.query.Tables, r.refusal = tablesRead(root)
	if sqlscan.MayEnclose(sql) {
		for _, item := range root.Nodes("select_list") {
			r.expression.Columns = sqlscan.InOrder(columnsNamed(item, nil))
			r.expression.IsColumn = item.Text("class") == "COLUMN_REF" && len(r.expression.Columns) == 1
		}
	}
	recentReadings.Add(sql[:end], r)
	return r, nil
}
