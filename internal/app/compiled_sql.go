package app

import (
	"context"
	"strings"
)

// CompiledSQL returns, by node, the text that WriteCompiled writes.
func (p *Project) CompiledSQL(ctx context.Context) (map[string]string, error) {
	files, err := p.compiledFiles(ctx, p.Nodes)
	texts := make(map[string]string, len(files))
	for name, sections := range files {
		texts[name] = strings.Join(sections, "\n")
	}
	return texts, err
}
