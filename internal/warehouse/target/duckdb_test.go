package target_test

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/engine"
	"github.com/xform/xform/internal/warehouse/target"
	"github.com/xform/xform/internal/warehouse/vector"
)

func TestDuckDBFileMayHaveAnyName(t *testing.T) {
	for _, name := range []string{"analytics.duckdb", "analytics_xform.db", "raw.duckdb", "main.db", "new/it's 100%?#.db"} {
		t.Run(name, func(t *testing.T) {
			to := model.Target{Type: "duckdb", Schema: "analytics", Path: filepath.Join(t.TempDir(), name)}
			w := open(t, to, target.Options{Access: target.Write})
			err := w.Write(t.Context(), []string{
				"create schema raw", "create schema analytics", "create schema analytics_xform",
				"create table raw.orders as select 1 as a", "create table analytics_xform.runs (a integer)",
				"create view analytics.v as select * from raw.orders", "select * from v",
			})
			if err != nil {
				t.Fatal(err)
			}
			w.reopen(target.ReadOnly).expect("select * from v, raw.orders, analytics.v as again", "1|1|1")
		})
	}
}

func TestDuckDBSettings(t *testing.T) {
	root := t.TempDir()
	to := model.Target{Type: "duckdb", Path: filepath.Join(root, "out", "w.duckdb"), MemoryLimit: "128MiB", Threads: 3}
	if _, err := open(t, to, target.Options{}).Relations(t.Context(), "main"); err != nil {
		t.Error(err)
	}
	if entries, _ := os.ReadDir(root); len(entries) > 0 {
		t.Errorf("reading a missing warehouse created %v", entries)
	}
	if err := os.WriteFile(filepath.Join(root, "a.csv"), []byte("a\n7\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	w := open(t, to, target.Options{Access: target.Write, Root: root})
	w.expect(
		`select a, current_setting('threads'), current_setting('memory_limit'), current_setting('autoload_known_extensions'),
		(select tags['storage_version'] from duckdb_databases() where database_name = 'w') from 'a.csv'`, "7|3|128.0 MiB|false|v1.4.0+")
	w.expect("select {'a': [1.5], 'b': interval 1 day} as s;", `{"a":[1.5],"b":"1 day"}`)
}

func TestDuckDBHasItsThreadsBackAfterALongLoad(t *testing.T) {
	to := model.Target{Type: "duckdb", Path: filepath.Join(t.TempDir(), "w.duckdb"), Threads: 3}
	w := open(t, to, target.Options{Access: target.Write})
	if err := w.Exec(t.Context(), "create table numbers (n bigint not null)"); err != nil {
		t.Fatal(err)
	}
	for _, ending := range []struct {
		name    string
		isValid bool
		err     error
	}{{"whole", true, io.EOF}, {"an unreadable file", true, io.ErrUnexpectedEOF}, {"a refused row", false, io.EOF}} {
		const count = 100
		batches := 0
		err := w.Transaction(t.Context(), func() error {
			return w.Session.(engine.Loader).Load(t.Context(), sqltext.Table{Schema: "main", Name: "numbers"},
				sqltype.Columns{{Name: "n", Type: sqltype.BigInt}}, func() ([]vector.Vector, error) {
					if batches++; batches > count {
						return nil, ending.err
					}
					return []vector.Vector{{Type: sqltype.BigInt, Valid: []bool{ending.isValid}, Ints: []int64{1}}}, nil
				})
		})
		if (err == nil) != (ending.name == "whole") {
			t.Errorf("%s: the load ended with %v", ending.name, err)
		}
		w.expect("select count(*), current_setting('threads') from numbers", "100|3")
	}
}

func TestDuckDBWritesALargeLoadOnce(t *testing.T) {
	to := model.Target{Type: "duckdb", Path: filepath.Join(t.TempDir(), "w.duckdb")}
	w := open(t, to, target.Options{Access: target.Write})
	if err := w.Exec(t.Context(), "create table texts (t text)"); err != nil {
		t.Fatal(err)
	}
	const count, length = 10_000, 2000
	text := vector.Texts{Data: bytes.Repeat([]byte("x"), length), Ends: []int{length}}
	for _, afterwards := range []error{io.ErrClosedPipe, nil} {
		batches := 0
		err := w.Transaction(t.Context(), func() error {
			return cmp.Or(w.Session.(engine.Loader).Load(t.Context(), sqltext.Table{Schema: "main", Name: "texts"},
				sqltype.Columns{{Name: "t", Type: sqltype.Text}}, func() ([]vector.Vector, error) {
					if batches++; batches > count {
						return nil, io.EOF
					}
					return []vector.Vector{{Type: sqltype.Text, Valid: []bool{true}, Texts: text}}, nil
				}), afterwards)
		})
		if !errors.Is(err, afterwards) {
			t.Fatalf("the transaction ended with %v, want %v", err, afterwards)
		}
		w.expect("select current_setting('checkpoint_threshold')", "16.0 MiB")
	}
	if log, err := os.Stat(to.Path + ".wal"); err == nil && log.Size() > length {
		t.Errorf("DuckDB's log holds %d bytes", log.Size())
	}
	w.reopen(target.ReadOnly).expect("select count(*), min(length(t)) from texts", "10000|2000")
}
