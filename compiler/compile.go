// Package compiler turns a folder of YAML and SQL into a checked project, or
// into a list of every mistake in it. It needs no warehouse.
package compiler

import (
	"cmp"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/project/opaque"
	"github.com/xform/xform/internal/warehouse/target"
)

// Project is a project that has been checked for one target and dialect.
// Its methods are Name, Target, Dialect and Nodes.
type Project = opaque.Project

// Options say what to compile a project for. The zero value gives its defaults.
type Options struct {
	// Target names one of the targets in xform.yaml.
	Target string
	// Vars override the project's vars and the target's.
	Vars map[string]string
	// Dialect reads the SQL in another dialect than the target's own. The
	// result can then be planned, but not run.
	Dialect string
	// Getenv gives the value of each ${NAME}. The default is os.Getenv.
	Getenv func(name string) string
	// SettingsOnly reads xform.yaml and no definition, for a project with no nodes.
	SettingsOnly bool
}

// Compile reads and checks the project whose xform.yaml is in dir. Its error
// lists every mistake, each with its file, line and column.
func Compile(dir string, options Options) (*Project, error) {
	root, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	settings, mistakes := readSettings(root, options)
	if settings == nil {
		return nil, abridged(mistakes)
	}
	var sources sources
	var unreadable diag.List
	if !options.SettingsOnly {
		go startParser(cmp.Or(dialectName(options.Dialect), settings.project.Target.Type))
		sources, unreadable = readDefinitions(root, settings.keys.Paths, settings.project.Version)
	}
	project, findings := settings.compile(sources, options.Dialect, nil)
	if !findings.HasErrors() && !sources.incomplete {
		findings = append(findings, misspeltColumns(project)...)
	}
	if all := slices.Concat(mistakes, unreadable, findings); all.HasErrors() {
		return nil, abridged(all)
	}
	project.Warnings = abridged(findings)
	project.Recompile = func(dialect string, moved map[string]string) *model.Project {
		other, _ := settings.compile(sources, dialect, moved)
		return other
	}
	return opaque.NewProject(project), nil
}

// startParser gets a parser going while the files are read: DuckDB's has an engine to start.
func startParser(dialectName string) {
	if d, isKnown := target.Dialect(dialectName); isKnown {
		_, _ = d.ReadQuery("select 1")
	}
}

// maxDiagnostics is more than anyone reads, and keeps a file that is no definition at all from flooding the terminal.
const maxDiagnostics = 500

func abridged(all diag.List) diag.List {
	if all = all.Sorted(); len(all) <= maxDiagnostics {
		return all
	}
	rest := &diag.Diagnostic{Severity: diag.Warning, Message: fmt.Sprintf("%d more are not shown", len(all)-maxDiagnostics)}
	if all[maxDiagnostics:].HasErrors() {
		rest.Severity = diag.Error
	}
	return append(all[:maxDiagnostics], rest)
}

// compile builds, links and orders the nodes for a dialect, by default the target's own.
func (s *settings) compile(sources sources, dialectName string, moved map[string]string) (*model.Project, diag.List) {
	c, findings := s.newCompilation(dialectName)
	c.incomplete, c.moved = sources.incomplete, moved
	findings = append(findings, c.readMacros(s.keys.Macros)...)
	builders := make([]*builder, len(sources.documents))
	inParallel(len(builders), func(i int) { builders[i] = c.build(sources.documents[i]) })
	nodes := c.register(builders)
	c.link(nodes)
	c.project.Nodes = c.order(nodes)
	c.project.Files = append([]string{projectFile}, sources.files...)
	inParallel(len(builders), func(i int) {
		b := builders[i]
		b.node.Fingerprint = model.Fingerprint{SQL: b.sqlDigest.sum(), Settings: b.settings.sum()}
		b.node.UpdatesBeforeAuto = b.settings.updatesBeforeAuto
	})
	for _, b := range builders {
		findings = append(findings, b.diagnostics...)
		c.project.Files = append(c.project.Files, b.files...)
		if b.diagnostics.HasErrors() {
			b.node.Mistakes = b.diagnostics.Sorted()
		}
	}
	findings = append(findings, c.checkUnusedMacros(builders)...)
	if !sources.incomplete && !findings.HasErrors() {
		findings = slices.Concat(findings, s.strayVars(builders), c.idleDefaults(builders))
	}
	slices.Sort(c.project.Files)
	c.project.Files = slices.Compact(c.project.Files)
	return c.project, findings
}

// build turns one document into a node, without looking at any other.
func (c *compilation) build(document written) *builder {
	b := c.newBuilder(document.position())
	b.decode(document)
	b.node.Description = b.common.Description
	b.node.Schedule = cronExpression(b.common.Schedule, c.defaults.schedule, &b.diagnostics)
	if b.definition != nil {
		b.fingerprintSetting("kind", string(b.node.Kind))
		b.definition.build(b)
		b.buildResult()
		b.buildAccess()
	}
	if source := b.node.Source; source != nil {
		source.Reading.MaxFileSize = cmp.Or(source.Reading.MaxFileSize, c.defaults.maxFileSize)
	}
	b.broken = b.diagnostics.HasErrors()
	return b
}

// decode reads the keys that every node has, since they say which others it takes and which defaults it gets.
func (b *builder) decode(document written) {
	implied := document.impliedKeys()
	mistakes := document.Over(implied...).Peek(&b.common)
	b.node.Kind, b.node.Tags, b.ownKeys = b.common.Kind.V, b.common.Tags, document.Keys()
	rank := kindRank(b.node.Kind)
	if rank >= 0 {
		b.definition = kinds[rank].newDefinition()
	}
	b.node.Name = b.nodeName()
	if rank >= 0 {
		mistakes = b.withDefaults(document.Document, implied...).Decode(b.keys()...)
		b.giveSQL(document.sql)
	}
	b.diagnostics = append(b.diagnostics, mistakes...)
}

// link lets each definition find the nodes that it names.
func (c *compilation) link(builders []*builder) {
	byKind := slices.SortedStableFunc(slices.Values(builders), func(a, b *builder) int {
		return cmp.Compare(kindRank(a.node.Kind), kindRank(b.node.Kind))
	})
	for _, b := range byKind {
		if b.definition != nil {
			b.definition.link(b)
		}
	}
	c.linkRenames(builders)
	for _, b := range builders {
		c.registerEnrichedView(b)
		if keys, hasThem := b.definition.(interface{ linkPersonal(*builder) }); hasThem {
			keys.linkPersonal(b)
		}
	}
	for _, b := range builders {
		b.resolveReferences()
		b.resolveOrder()
	}
	for _, b := range builders {
		b.linkResult()
		if t := b.node.Transformation; t != nil {
			b.warnOfLostZone(t.Query)
		}
	}
}

// workersPerProcessor is high because a parser may take the queries of several waiting workers together.
const workersPerProcessor = 16

func inParallel(count int, work func(i int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(count, workersPerProcessor*runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(count); i = next.Add(1) - 1 {
				work(int(i))
			}
		})
	}
	workers.Wait()
}
