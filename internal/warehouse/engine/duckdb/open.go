// Package duckdb runs SQL on the embedded DuckDB.
package duckdb

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/engine"
)

// Open opens a target's file, or an empty database in memory if it has no Path.
func Open(ctx context.Context, target model.Target, options engine.Options) (engine.Session, error) {
	s, err := start(ctx, target, options)
	if err != nil {
		return nil, err
	}
	if target.Path != "" {
		if err := s.openFile(ctx, target.Path, options); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, nil
}

// start makes an instance with no file. The file is attached afterwards, which
// takes any path, can be retried while it is locked, and lets xform name it.
func start(ctx context.Context, target model.Target, options engine.Options) (*session, error) {
	started, err := takeInstance(ctx, target.Threads)
	if err != nil {
		return nil, fmt.Errorf("cannot start DuckDB: %w", err)
	}
	s := &session{instance: started, schema: target.Schema, catalog: "memory", reached: map[string]string{}}
	s.Transactions = engine.Transactions{Run: s.control, Access: options.Access}
	if err := s.configure(ctx, target, options); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *session) configure(ctx context.Context, target model.Target, options engine.Options) error {
	// DuckDB makes the folder only when it spills, and removes it on closing.
	spill := filepath.Join(os.TempDir(), "xform-spill-"+rand.Text())
	if target.Path != "" && options.Access >= engine.Write {
		spill = target.Path + ".tmp"
	}
	for _, setting := range [][2]string{
		{"errors_as_json", "true"},
		{"timezone", "UTC"},
		{"calendar", "gregorian"},
		{"temp_directory", spill},
		{"file_search_path", searchable(options.Root)},
		{"memory_limit", target.MemoryLimit},
	} {
		if name, value := setting[0], setting[1]; value != "" {
			if err := s.run(ctx, sqltext.Expr("set {1} = {2}", sqltext.Spelling(name), sqltext.Text(value))); err != nil {
				return fmt.Errorf("cannot set DuckDB's %s to %q: %w", name, value, err)
			}
		}
	}
	return nil
}

// searchable names a folder without a comma, at which DuckDB would split it. The link keeps
// its name from run to run, since a query can select a file's path. Without one, only files are not found.
func searchable(root string) string {
	cache, err := os.UserCacheDir()
	if !strings.Contains(root, ",") || err != nil {
		return root
	}
	link := filepath.Join(cache, "xform", "roots", fmt.Sprintf("%x", sha256.Sum256([]byte(root)))[:16])
	_ = os.MkdirAll(filepath.Dir(link), 0o700)
	_ = os.Symlink(root, link)
	return link
}

func (s *session) openFile(ctx context.Context, path string, options engine.Options) error {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if options.Access < engine.Write {
			return nil
		}
		if err := s.createFile(ctx, path); err != nil {
			return fmt.Errorf("cannot create %s: %w", path, err)
		}
	}
	// Views that other tools made may name the catalog as DuckDB would: by the file's stem.
	s.catalog, _, _ = strings.Cut(strings.TrimLeft(filepath.Base(path), "."), ".")
	if slices.Contains(reservedCatalogs, strings.ToLower(s.catalog)) {
		s.catalog = spareCatalog
	}
	err := engine.AwaitLock(ctx, options, lockInterval, func() error { return s.lock(ctx, path, options) })
	if err != nil {
		return err
	}
	if err := s.run(ctx, sqltext.Expr("use {1}.main; detach memory", sqltext.Ident(s.catalog))); err != nil {
		return err
	}
	return s.resolveNames(ctx)
}

// createFile makes the file under another name first, so that neither a crash
// nor a second process that starts at the same moment finds it half made.
func (s *session) createFile(ctx context.Context, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	s.priming.Wait() // It could keep the draft open after that is detached.
	draft := path + "." + rand.Text()
	defer func() { _ = os.Remove(draft) }()
	if err := s.run(ctx, sqltext.Expr("{1}; detach draft", attach(draft, "draft", engine.Write))); err != nil {
		return err
	}
	// If this fails, another process was first, or there are no links here and attaching will create the file.
	_ = os.Link(draft, path)
	return nil
}

func attach(path, catalog string, access engine.Access) sqltext.SQL {
	mode := sqltext.Const("read_only")
	if access >= engine.Write {
		// Users' DuckDB 1.x clients cannot open a later format.
		mode = sqltext.Const("storage_version 'v1.4.0'")
	}
	return sqltext.Expr("attach {1} as {2} (type duckdb, {3})", sqltext.Text(path), sqltext.Ident(catalog), mode)
}

// spareCatalog names the file where its stem cannot.
const spareCatalog = "_xf_warehouse"

var (
	reservedCatalogs = []string{"", "main", "memory", "system", "temp", "information_schema", "pg_catalog"}
	createsSchema    = lazy.Regexp(
		`(?i)^\s*(?:--.*\n\s*)*create\s+(?:or\s+replace\s+)?schema\s+(?:if\s+not\s+exists\s+)?"?([^"\s;]*)`)
)

// resolveNames renames the catalog if a schema has its name, as DuckDB would
// call raw.orders ambiguous in raw.duckdb. It then puts the target's schema
// first in the search path, which DuckDB allows only once the schema exists.
func (s *session) resolveNames(ctx context.Context) error {
	rows, err := engine.Figures(ctx, s,
		sqltext.Expr("select schema_name from duckdb_schemas() where database_name = {1}", sqltext.Text(s.catalog)))
	if err != nil {
		return err
	}
	exists := func(schema string) bool {
		return slices.ContainsFunc(rows, func(row []sqltype.Value) bool { return strings.EqualFold(row[0].Text, schema) })
	}
	if exists(s.catalog) || strings.EqualFold(s.catalog, s.schema) ||
		strings.EqualFold(s.catalog, model.Target{Schema: s.schema}.StateSchema()) {
		if err := s.renameCatalog(ctx); err != nil {
			return err
		}
	}
	path := sqltext.Table{Schema: s.catalog, Name: "main"}.SQL()
	if exists(s.schema) {
		path = sqltext.Expr("{1},{2}", sqltext.Table{Schema: s.catalog, Name: s.schema}, path)
	}
	for _, other := range s.borrowed {
		if exists(other.Name) && other.Name != "main" {
			path = sqltext.Expr("{1},{2}", path, sqltext.Table{Schema: s.catalog, Name: other.Name})
		}
		path = sqltext.Expr("{1},{2}", path, other)
	}
	return s.run(ctx, sqltext.Expr("set search_path = {1}", sqltext.Text(path.String())))
}

func (s *session) renameCatalog(ctx context.Context) error {
	err := s.run(ctx, sqltext.Expr("alter database {1} set alias to {2}; use {2}.main", sqltext.Ident(s.catalog),
		sqltext.Ident(spareCatalog)))
	if err == nil {
		s.catalog = spareCatalog
	}
	return err
}
