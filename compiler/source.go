package compiler

import "github.com/xform/xform/internal/model"

// sourceDefinition holds the keys of kind source.
type sourceDefinition struct{ queryKeys }

func (d *sourceDefinition) build(b *builder) { b.node.Source = &model.Source{} }

func (d *sourceDefinition) link(*builder) {}
