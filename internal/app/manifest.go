package app

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/xform/xform/internal/planning/compiled"
	"github.com/xform/xform/internal/project/columngraph"
	"github.com/xform/xform/internal/project/model"
)

const compiledDir = "compiled"

type manifest struct {
	Version int                  `json:"version"`
	Project string               `json:"project"`
	Target  string               `json:"target"`
	Dialect string               `json:"dialect"`
	Schema  string               `json:"schema"`
	Nodes   []manifestNode       `json:"nodes"`
	Lineage []columngraph.Column `json:"lineage"`
}

type manifestNode struct {
	Name          string       `json:"name"`
	Kind          model.Kind   `json:"kind"`
	Update        model.Update `json:"update,omitempty"`
	Description   string       `json:"description,omitempty"`
	Tags          []string     `json:"tags"`
	Schedule      string       `json:"schedule,omitempty"`
	Path          string       `json:"path"`
	Parents       []string     `json:"parents"`
	DependsOn     []string     `json:"depends_on"`
	Reads         []string     `json:"reads"`
	ExternalReads []string     `json:"external_reads"`
	Fingerprint   string       `json:"fingerprint"`
	Compiled      string       `json:"compiled,omitempty"`
}

// WriteCompiled replaces target/compiled with the SQL of some nodes, writes the
// whole project's manifest.json, and counts the SQL files.
func (p *Project) WriteCompiled(ctx context.Context, nodes []*model.Node, full bool) (int, error) {
	var described errgroup.Group
	var text []byte
	described.Go(func() (err error) {
		text, err = artifactJSON(p.manifest(nodes))
		return err
	})
	count, err := p.replaceCompiled(ctx, nodes, full)
	if err := cmp.Or(err, described.Wait()); err != nil {
		return 0, err
	}
	return count, writeFile(p.artifact("manifest.json"), text)
}

// manifest describes the project once some of its nodes are compiled.
func (p *Project) manifest(selected []*model.Node) manifest {
	hasFile := map[*model.Node]bool{}
	for _, node := range selected {
		hasFile[node] = node.Kind != model.KindTest
	}
	m := manifest{Version: artifactVersion, Project: p.Name, Target: p.Target.Name, Dialect: p.Dialect.Name(),
		Schema: p.Target.Schema, Nodes: []manifestNode{}, Lineage: columngraph.New(p.Project, p.Dialect).Columns()}
	for _, node := range p.Nodes {
		entry := describeNode(node)
		if hasFile[node] {
			entry.Compiled = path.Join(ArtifactDir, compiledDir, node.Name+".sql")
		}
		m.Nodes = append(m.Nodes, entry)
	}
	return m
}

// replaceCompiled writes to a draft of the folder, so that a failure leaves the former files.
func (p *Project) replaceCompiled(ctx context.Context, nodes []*model.Node, full bool) (int, error) {
	folder, draft := p.artifact(compiledDir), p.artifact(compiledDir+".draft")
	if err := os.RemoveAll(draft); err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(draft) }()
	written := map[string]bool{}
	err := compiled.Each(ctx, p.compileRequest(nodes, full), func(name, text string) error {
		written[name] = true
		return writeFile(filepath.Join(draft, name+".sql"), []byte(text))
	})
	if err == nil {
		err = os.RemoveAll(folder)
	}
	if err == nil && len(written) > 0 {
		err = os.Rename(draft, folder)
	}
	return len(written), err
}

func describeNode(node *model.Node) manifestNode {
	entry := manifestNode{
		Name: node.Name, Kind: node.Kind, Description: node.Description, Schedule: node.Schedule, Path: node.Position.File,
		Tags: append([]string{}, node.Tags...), Parents: Names(node.Parents), DependsOn: Names(node.DependsOn),
		Reads: append([]string{}, node.Reads...), ExternalReads: append([]string{}, node.ExternalReads...),
		Fingerprint: node.Fingerprint.SQL + "-" + node.Fingerprint.Settings,
	}
	entry.Update = node.Update()
	return entry
}
