package compiler

import "github.com/xform/xform/internal/model"

// datasetDefinition holds the keys of kind dataset.
type datasetDefinition struct{}

func (d *datasetDefinition) build(b *builder) { b.node.Dataset = &model.Dataset{} }

func (d *datasetDefinition) link(*builder) {}
