package compiler

import "github.com/xform/xform/internal/model"

// subjectDefinition holds the keys of kind subject.
type subjectDefinition struct{}

func (d *subjectDefinition) build(b *builder) { b.node.Subject = &model.Subject{} }

func (d *subjectDefinition) link(*builder) {}

// eventDefinition holds the keys of kind event.
type eventDefinition struct{}

func (d *eventDefinition) build(b *builder) { b.node.Subject = &model.Subject{} }

func (d *eventDefinition) link(*builder) {}
