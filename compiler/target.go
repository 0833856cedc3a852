package compiler

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/decode"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/warehouse/target"
)

type targets = decode.Map[targetKeys]

// targetKeys are texts wherever they may hold a ${NAME}.
type targetKeys struct {
	Type        decode.Value[string] `yaml:"type,required" doc:"The engine: duckdb, postgres or trino."`
	Schema      decode.Value[string] `yaml:"schema" doc:"Where results go. Bookkeeping goes to <schema>_xform. Default: main (DuckDB) or public (PostgreSQL)."`
	Path        decode.Value[string] `yaml:"path" doc:"DuckDB: the database file. Default: warehouse.duckdb."`
	MemoryLimit decode.Value[string] `yaml:"memory_limit" doc:"DuckDB: the memory to use before spilling to disk, such as 4GB."`
	Threads     decode.Value[string] `yaml:"threads" doc:"DuckDB: the number of threads. By default, one for each core."`
	URL         decode.Value[string] `yaml:"url" doc:"PostgreSQL and Trino: the server's address. Write it as ${NAME} to keep a password out of the file."`
	Catalog     decode.Value[string] `yaml:"catalog" doc:"Trino: the Iceberg catalog."`
	Defer       decode.Value[string] `yaml:"defer" doc:"Another target, from which this one reads the nodes that a command does not select."`
	Grants      grantsKeys           `yaml:"grants" doc:"Who may read the results of the nodes that have no grants of their own, sources apart."`
	Jobs        decode.Value[string] `yaml:"jobs" doc:"How many independent nodes run at once on PostgreSQL. Default: 4, or 1 under version 1."`
	Protected   decode.Value[bool]   `yaml:"protected" doc:"Refuse xform destroy, for every target with this schema."`
	Vars        decode.Map[string]   `yaml:"vars" doc:"Vars that override the project's on this target."`
}

// targetKey says which types of target take a key, and which need it.
type targetKey struct {
	name            string
	value           decode.Value[string]
	takenBy, needed []string
}

func (k targetKeys) particular() []targetKey {
	duckdb, servers, trino := []string{"duckdb"}, []string{"postgres", "trino"}, []string{"trino"}
	return []targetKey{
		{"path", k.Path, duckdb, nil},
		{"memory_limit", k.MemoryLimit, duckdb, nil},
		{"threads", k.Threads, duckdb, nil},
		{"url", k.URL, servers, servers},
		{"catalog", k.Catalog, trino, trino},
	}
}

var defaultTarget = decode.Entry[targetKeys]{
	Key:   "dev",
	Value: targetKeys{Type: decode.Value[string]{V: "duckdb", Set: true}},
}

// selectTarget checks every target, and reads the environment for the selected one.
// It returns false if there is no telling which dialect the SQL is in.
func (s *settings) selectTarget(options Options, mistakes *diag.List) bool {
	all := s.keys.Targets.V
	if len(all) == 0 && s.keys.Targets.Given() && !s.keys.Targets.Set {
		return false
	} else if len(all) == 0 {
		all = targets{defaultTarget}
	}
	for _, entry := range all {
		if !environmentPattern().MatchString(entry.Value.Type.V) {
			checkTargetKeys(entry, entry.Value.Type.V, mistakes)
		}
	}
	selected, found := s.chooseTarget(all, options.Target, mistakes)
	if !found {
		return false
	}
	typeName, unset := s.expand(selected.Value.Type.V, selected.Value.Type.At)
	if *mistakes = append(*mistakes, unset...); unset != nil || !checkTargetKeys(selected, typeName, mistakes) {
		return false
	}
	s.project.Target = s.resolveTarget(selected.Value, mistakes)
	s.project.Target.Name, s.project.Target.Type = selected.Key, dialectName(typeName)
	s.schemaAt = selected.Value.Schema.At
	s.resolveSharing(selected, all, mistakes)
	s.setVars(selected.Value.Vars, mistakes)
	return options.Dialect == "" || checkDialect("dialect", options.Dialect, diag.Position{}, mistakes)
}

func (s *settings) chooseTarget(all targets, asked string, mistakes *diag.List) (decode.Entry[targetKeys], bool) {
	names := all.Keys()
	name, at := asked, diag.Position{}
	if asked == "" {
		var unset diag.List
		at = s.keys.DefaultTarget.At
		if name, unset = s.expand(s.keys.DefaultTarget.V, at); unset != nil {
			*mistakes = append(*mistakes, unset...)
			return defaultTarget, false
		}
	}
	switch i := slices.Index(names, name); {
	case i >= 0:
		return all[i], true
	case name == "" && len(all) == 1:
		return all[0], true
	case name == "":
		mistakes.Errorf(s.keys.Targets.KeyAt, "there are several targets, and none is chosen").
			WithHint("add default_target, or pass --target with %s", diag.Join(names, "or"))
	default:
		mistakes.Errorf(at, "no target is named %q%s", name, diag.DidYouMean(name, names)).
			WithHint("the project has %s", diag.Join(names, "and"))
	}
	return defaultTarget, false
}

func checkDialect(what, text string, at diag.Position, mistakes *diag.List) bool {
	_, known := target.Dialect(dialectName(text))
	if !known {
		mistakes.Errorf(at, "unknown %s %q%s", what, text, diag.DidYouMean(text, target.Types())).
			WithHint("it is %s", diag.Join(target.Types(), "or"))
	}
	return known
}

// checkTargetKeys reports keys that do not suit the type, and returns whether the type is known.
func checkTargetKeys(entry decode.Entry[targetKeys], typeName string, mistakes *diag.List) bool {
	if !entry.Value.Type.Set || !checkDialect("target type", typeName, entry.Value.Type.At, mistakes) {
		return false
	}
	typeName = dialectName(typeName)
	for _, key := range entry.Value.particular() {
		if key.value.Set && !slices.Contains(key.takenBy, typeName) {
			mistakes.Errorf(key.value.KeyAt, "a %s target takes no %s", typeName, key.name).
				WithHint("%s is for %s", key.name, diag.Join(key.takenBy, "and"))
		}
		if !key.value.Given() && slices.Contains(key.needed, typeName) {
			mistakes.Errorf(entry.KeyAt, "the %s target %q has no %s", typeName, entry.Key, key.name)
		}
	}
	if d, _ := target.Dialect(typeName); d.DefaultSchema() == "" && !entry.Value.Schema.Given() {
		mistakes.Errorf(entry.KeyAt, "the %s target %q has no schema", typeName, entry.Key)
	}
	return true
}

var memorySize = lazy.Regexp(`(?i)^\d+(\.\d+)? *[KMGT]i?B$`)

// resolveTarget fills in the environment. What it lacks is an error only for commands that connect.
func (s *settings) resolveTarget(k targetKeys, mistakes *diag.List) model.Target {
	var lacking diag.List
	text := func(key string, setting decode.Value[string]) string {
		value, unset := s.expand(setting.V, setting.At)
		if unset == nil && setting.Set && strings.TrimSpace(value) == "" {
			unset.Errorf(setting.At, "the target's %s is empty", key)
		}
		if lacking = append(lacking, unset...); unset != nil {
			return ""
		}
		return strings.TrimSpace(value)
	}
	resolved := model.Target{
		Schema:      strings.ToLower(text("schema", k.Schema)),
		MemoryLimit: text("memory_limit", k.MemoryLimit),
		URL:         model.NewSecret(text("url", k.URL)),
		Catalog:     text("catalog", k.Catalog),
	}
	if path := text("path", k.Path); path == ":memory:" {
		mistakes.Errorf(k.Path.At, "a target needs a file, to keep its results between runs")
	} else if !k.URL.Given() {
		resolved.Path = inRoot(s.project.Root, cmp.Or(path, "warehouse.duckdb"))
	}
	if resolved.MemoryLimit != "" && !memorySize().MatchString(resolved.MemoryLimit) {
		mistakes.Errorf(k.MemoryLimit.At, "memory_limit must be a size such as 512MB or 4GB, not %q", resolved.MemoryLimit)
	}
	if threads := text("threads", k.Threads); threads != "" {
		if resolved.Threads, _ = strconv.Atoi(threads); resolved.Threads < 1 || resolved.Threads > maxThreads {
			mistakes.Errorf(k.Threads.At, "threads must be a whole number from 1 to %d, not %q", maxThreads, threads)
		}
	}
	if lacking != nil {
		resolved.Unusable = lacking
	}
	return resolved
}

const maxThreads = 1024

// newCompilation starts a project for a dialect, by default the target's own.
func (s *settings) newCompilation(name string) (*compilation, diag.List) {
	project := s.project
	if name = dialectName(name); name != "" && name != project.Target.Type {
		project.Target.Unusable = fmt.Errorf("the project was compiled for %s, and the target %q is %s", name,
			project.Target.Name, project.Target.Type)
		project.Target.Type = name
	}
	d, _ := target.Dialect(project.Target.Type)
	project.Target.Schema = cmp.Or(project.Target.Schema, d.DefaultSchema())
	c := &compilation{project: &project, dialect: d, environment: s.environment, vars: s.vars, defaults: s.defaults}
	var mistakes diag.List
	c.checkLength(project.Target.StateSchema(), s.schemaAt, &mistakes)
	return c, mistakes
}
