package projecttest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/xform/xform/internal/app"
	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/dialect"
	"github.com/xform/xform/internal/landing"
	"github.com/xform/xform/internal/model"
	"github.com/xform/xform/internal/sqltext"
	"github.com/xform/xform/internal/sqltype"
)

// supply puts one given table into the scratch warehouse.
func (c *cut) supply(ctx context.Context, w *app.Warehouse, given model.Given, now time.Time) error {
	node, activities := c.Node(nameOf(given)), c.streams[nameOf(given)]
	columns, err := columnsOf(given, node)
	if err != nil {
		return err
	}
	table := sqltext.Table{Schema: cmp.Or(given.Schema, w.Target.Schema), Name: given.Table}
	switch {
	case node != nil && node.Source != nil:
		return land(ctx, w, node, given, columns, now)
	case activities != nil:
		table.Schema = "_given"
		c.readFrom(c.addActivity(given, activities), table, columns, given.Position)
	case node != nil && c.isReplaced(node):
		table.Schema = "_given"
		c.readFrom(node, table, columns, given.Position)
	}
	return create(ctx, w, table, given, columns)
}

func land(ctx context.Context, w *app.Warehouse, source *model.Node, given model.Given, columns sqltype.Columns, now time.Time) error {
	loads := make([]landing.Given, max(1, len(given.Loads)))
	loads[0].SnapshotTime = now
	for i, load := range given.Loads {
		loads[i] = landing.Given{SnapshotTime: cmp.Or(load.SnapshotTime, now), Rows: valuesOf(load.TestRows, columns)}
	}
	source.Reads, source.ExternalReads = nil, nil
	if err := landing.Give(ctx, landing.Options{Warehouse: w.Loads(), Getenv: w.Getenv, Now: now}, source, columns, loads); err != nil {
		cause := *asDiagnostic(err)
		cause.Message, cause.Position = strings.TrimPrefix(cause.Position.String()+": ", ": ")+cause.Message, given.Position
		return &cause
	}
	return nil
}

func create(ctx context.Context, w *app.Warehouse, table sqltext.Table, given model.Given, columns sqltype.Columns) error {
	statements := []sqltext.SQL{
		sqltext.Expr("create schema if not exists {1}", sqltext.Ident(table.Schema)),
		sqltext.Expr("create table {1} ({2})", table, sqltext.Each(", ", columns, func(column sqltype.Column) sqltext.SQL {
			return sqltext.Expr("{1} {2}", sqltext.Ident(column.Name), w.Dialect.Type(column.Type))
		})),
	}
	if rows := valuesOf(given.Loads[0].TestRows, columns); len(rows) > 0 {
		statements = append(statements, sqltext.Expr("insert into {1} values {2}", table, sqltext.Each(", ", rows, func(row []sqltype.Value) sqltext.SQL {
			cells := make([]sqltext.SQL, len(row))
			for i, value := range row {
				cells[i] = w.Dialect.Convert(dialect.Literal(w.Dialect, value, sqltype.Text), sqltype.Text, columns[i].Type)
			}
			return sqltext.Expr("({1})", sqltext.Join(", ", cells))
		})))
	}
	for _, statement := range statements {
		if err := w.Session.Exec(ctx, statement.String()); err != nil {
			return &diag.Diagnostic{Position: given.Position, Message: fmt.Sprintf("the rows of %s do not fit its columns: %v", nameOf(given), err)}
		}
	}
	return nil
}

// addActivity makes a node through which rows that are given for a whole stream enter it.
func (c *cut) addActivity(given model.Given, activities []*model.Node) *model.Node {
	activity := &model.Activity{Stream: given.Table}
	for _, other := range activities {
		activity.EnrichedBy = append(activity.EnrichedBy, other.Transformation.Activity.EnrichedBy...)
	}
	node := &model.Node{Name: "given_" + given.Table, Kind: model.KindActivity, Position: given.Position,
		Transformation: &model.Transformation{Activity: activity}}
	for _, reader := range c.Nodes {
		if _, feedsIt := reader.VisibleActivities[given.Table]; feedsIt {
			reader.VisibleActivities[given.Table] = []*model.Node{node}
		}
		if reader.Dataset != nil && reader.Dataset.Stream == given.Table {
			reader.Dataset.Activities = append(reader.Dataset.Activities, node)
		}
	}
	c.Nodes = slices.Insert(c.Nodes, 0, node)
	return node
}

// readFrom makes an activity load all of a table, in place of its own SQL.
func (c *cut) readFrom(activity *model.Node, table sqltext.Table, columns sqltype.Columns, at diag.Position) {
	sql := sqltext.Expr("select * from {1}", table).String()
	activity.Reads, activity.ExternalReads, activity.VisibleActivities = nil, nil, nil
	activity.Transformation = &model.Transformation{
		Query:  model.Query{Snippet: diag.Snippet{Text: sql, Start: at}, Columns: columns.Names(), MoreColumns: true},
		Update: model.FullResync, AllowFutureData: true, OnInvalid: model.Fail, Activity: activity.Transformation.Activity,
	}
}

// valuesOf lays out rows by a table's columns.
func valuesOf(rows model.TestRows, columns sqltype.Columns) [][]sqltype.Value {
	values := make([][]sqltype.Value, len(rows.Rows))
	for r := range values {
		values[r] = make([]sqltype.Value, len(columns))
	}
	for from, column := range rows.Columns {
		to := slices.IndexFunc(columns, func(c sqltype.Column) bool { return strings.EqualFold(c.Name, column.Name) })
		for r, row := range rows.Rows {
			values[r][to] = row[from].Value
		}
	}
	return values
}
