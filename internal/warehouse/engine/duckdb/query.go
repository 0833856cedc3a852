package duckdb

import (
	"context"
	sqldriver "database/sql/driver"
	"errors"
	"io"
	"slices"
	"strings"

	driver "github.com/duckdb/duckdb-go/v2"

	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/engine"
)

func (s *session) Query(ctx context.Context, sql string, sink engine.Sink) error {
	prepared, err := s.conn.PrepareContext(ctx, sql)
	if err != nil {
		return s.refusal(ctx, err, 0)
	}
	statement := prepared.(*driver.Stmt)
	defer func() { _ = statement.Close() }()
	kind, _ := statement.StatementType()
	if kind == driver.STATEMENT_TYPE_SELECT && !hasPlainColumns(statement) {
		return s.queryAsText(ctx, sql, sink)
	}
	if kind != driver.STATEMENT_TYPE_SELECT {
		if err := s.Begin(ctx); err != nil {
			return err
		}
	}
	rows, err := statement.QueryContext(ctx, nil)
	if err != nil {
		return s.refusal(ctx, err, 0)
	}
	columns := columnsOf(rows)
	if kind != driver.STATEMENT_TYPE_SELECT && len(columns) == 1 &&
		(columns[0].Name == "Count" || columns[0].Name == "Success") {
		// Other engines give no result for a statement that only writes.
		return errors.Join(rows.Close(), sink.Columns(nil), s.noticeSchema(ctx, sql))
	}
	return s.stream(ctx, rows, columns, sink)
}

// plainTypes are those that the driver reads exactly. It rounds the numbers in JSON, for one.
var plainTypes = []driver.Type{
	driver.TYPE_BOOLEAN, driver.TYPE_VARCHAR, driver.TYPE_DECIMAL, driver.TYPE_FLOAT, driver.TYPE_DOUBLE,
	driver.TYPE_TINYINT, driver.TYPE_SMALLINT, driver.TYPE_INTEGER, driver.TYPE_BIGINT, driver.TYPE_HUGEINT,
	driver.TYPE_DATE, driver.TYPE_TIMESTAMP, driver.TYPE_TIMESTAMP_TZ,
}

func hasPlainColumns(statement *driver.Stmt) bool {
	count, _ := statement.ColumnCount()
	for i := range count {
		info, err := statement.ColumnTypeInfo(i)
		if err != nil || info.Alias() != "" || !slices.Contains(plainTypes, info.InternalType()) {
			return false
		}
	}
	return true
}

// queryAsText has DuckDB itself spell the values that are not plain, and nested ones as JSON.
func (s *session) queryAsText(ctx context.Context, sql string, sink engine.Sink) error {
	columns, err := s.Describe(ctx, sql)
	if err != nil {
		return err
	}
	values := make([]sqltext.SQL, len(columns))
	for i, column := range columns {
		values[i] = sqltext.Expr("#{1}", sqltext.Int(i+1))
		switch {
		case isNested(column.Type):
			columns[i].Type = sqltype.JSON
			values[i] = sqltext.Expr("cast(to_json({1}) as text)", values[i])
		case slices.Contains([]sqltype.Kind{sqltype.KindJSON, sqltype.KindOther, sqltype.KindText}, column.Type.Kind):
			values[i] = sqltext.Expr("cast({1} as text)", values[i])
		}
	}
	prefix := "select " + sqltext.Join(", ", values).String() + " from ("
	rows, err := s.conn.QueryContext(ctx, prefix+strings.TrimRight(sql, "; \t\r\n")+"\n)", nil)
	if err != nil {
		return s.refusal(ctx, err, len(prefix))
	}
	return s.stream(ctx, rows, columns, sink)
}

func columnsOf(rows sqldriver.Rows) sqltype.Columns {
	typed := rows.(sqldriver.RowsColumnTypeDatabaseTypeName)
	var columns sqltype.Columns
	for i, name := range rows.Columns() {
		columns = append(columns, sqltype.Column{Name: name, Type: typeOf(typed.ColumnTypeDatabaseTypeName(i))})
	}
	return columns
}

func (s *session) stream(ctx context.Context, rows sqldriver.Rows, columns sqltype.Columns, sink engine.Sink) error {
	defer func() { _ = rows.Close() }()
	if err := sink.Columns(columns); err != nil {
		return err
	}
	cells := make([]sqldriver.Value, len(columns))
	for {
		err := rows.Next(cells)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil || ctx.Err() != nil {
			return s.refusal(ctx, err, 0)
		}
		values := make([]sqltype.Value, len(cells))
		for i, cell := range cells {
			values[i] = valueOf(cell, columns[i].Type)
		}
		if err := sink.Row(values); err != nil {
			return err
		}
	}
}
