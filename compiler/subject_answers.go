package compiler

import (
	"slices"
	"strings"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/sqltype"
)

func (d *subjectDefinition) buildPeriods(b *builder) {
	if !d.Periods.Set {
		return
	}
	subject := b.node.Subject
	subject.Periods = d.Periods.V
	b.yields(model.Periods)
	b.fingerprintSetting("periods", string(subject.Periods))
	refuseClash(b, d.Periods.At, model.Periods, slices.Concat(subject.MemberColumns(), subject.Columns), model.PeriodColumns)
}

func (d *subjectDefinition) buildHierarchy(b *builder) {
	if !d.Hierarchy.Set {
		return
	}
	subject := b.node.Subject
	subject.Hierarchy = strings.ToLower(d.Hierarchy.V)
	b.yields(model.Hierarchy)
	b.fingerprintSetting("hierarchy", subject.Hierarchy)
	refuseClash(b, d.Hierarchy.At, model.Hierarchy, subject.MemberColumns(), model.AncestorColumns)
	const hint = "name the column that holds the key of a member's parent, such as manager_id"
	switch column, found := subject.Columns.Find(subject.Hierarchy); {
	case subject.MemberColumns().Has(subject.Hierarchy):
		b.errorf(d.Hierarchy.At, "%q identifies the member, and so cannot name its parent", d.Hierarchy.V).WithHint(hint)
	case !found:
		b.errorf(d.Hierarchy.At, "subject %q has no column %q%s", b.node.Name, d.Hierarchy.V,
			diag.DidYouMean(subject.Hierarchy, subject.Columns.Names())).WithHint(hint)
	case column.Type != sqltype.Text && !column.Type.IsInteger():
		b.errorf(d.Hierarchy.At, "column %q is of type %s, and cannot hold a key", column.Name, column.Type).
			WithHint("declare it as text")
	}
}

// refuseClash reports the columns of a node that have the names of those which a derived table adds to them.
func refuseClash(b *builder, at diag.Position, derived model.Derived, own, added sqltype.Columns) {
	for _, column := range own.Pick(added.Names()) {
		b.errorf(at, "%s would have two columns named %q", derived.Of(b.node.Name), column.Name).
			WithHint("it adds %s: give your column another name", strings.Join(added.Names(), ", "))
	}
}
