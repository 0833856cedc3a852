package compiler

import "github.com/xform/xform/internal/model"

// testDefinition holds the keys of kind test.
type testDefinition struct{ queryKeys }

func (d *testDefinition) build(b *builder) { b.node.Test = &model.Test{} }

func (d *testDefinition) link(*builder) {}
