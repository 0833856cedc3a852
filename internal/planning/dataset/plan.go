// Package dataset plans the step of a dataset.
package dataset

import (
	"errors"
	"fmt"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/planning/dataset/question"
	"github.com/xform/xform/internal/planning/step"
	"github.com/xform/xform/internal/planning/update"
	"github.com/xform/xform/internal/project/datasetnames"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// Plan makes a dataset's table or view follow the answer to its question.
func Plan(s *step.Step) error {
	dataset := s.Node.Dataset
	resolved := datasetnames.Resolve(dataset, func(node *model.Node) datasetnames.Shape { return shapeOf(s, node) })
	if len(resolved.Mistakes) > 0 {
		return resolved.Mistakes.Sorted()[0]
	}
	// Unqualified, the names can be given stand-ins.
	asked := question.Question{
		Dataset: dataset, Dialect: s.Dialect, Namespaces: resolved.Namespaces, Relation: sqltext.Ident,
	}
	columns, err := describe(s, &asked)
	if errors.Is(err, step.ErrOffline) {
		columns = undescribed(dataset)
	} else if err != nil {
		return err
	}
	for i, rows := range dataset.Parts() {
		s.Stage(checkActivity(s, rows, resolved.Namespaces[i], resolved.Activities))
	}
	asked.Relation = s.Inputs.Stream
	s.Answer = asked.Select()
	s.Outputs.Yields(columns, step.ResyncOnChange)
	if dataset.IsView {
		return s.Outputs.View(step.View{Table: s.Result(s.Node.Name), Query: asked.Select(), Columns: columns})
	}
	if dataset.Update == model.Auto && !s.Warehouse.Offline() && update.Hindrance(s) == "" {
		return mirrorByPerson(s, asked, columns)
	}
	_, err = update.Mirror(s, update.Generated{Query: s.Inputs.AtClock(asked.Select()), Columns: columns, Hints: hintsOf(dataset)})
	return err
}

// hintsOf names the column that shows the primary row's id.
func hintsOf(dataset *model.Dataset) (hints update.Hints) {
	for _, column := range dataset.Primary.Columns {
		if column.Value.IsNamed("activity_id") {
			hints.Identifier = column.Name
		}
	}
	return hints
}

// shapeOf prefers what the warehouse has described to what the text tells.
func shapeOf(s *step.Step, node *model.Node) datasetnames.Shape {
	columns, known := s.Catalog.Columns(s.Input(node.Name))
	if node.Kind == model.KindActivity {
		columns, known = s.QueryColumns(node)
	}
	if !known || s.Warehouse.Offline() {
		return datasetnames.AsWritten(node)
	}
	return datasetnames.Shape{Columns: columns}
}

func undescribed(dataset *model.Dataset) (columns sqltype.Columns) {
	for _, column := range dataset.Columns() {
		columns = append(columns, sqltype.Column{Name: column.Name})
	}
	return columns
}

// checkActivity asks the stream what the definitions leave open, when some node takes its activities from its data.
func checkActivity(s *step.Step, rows model.ActivityRows, found model.Namespace, known []string) plan.Block {
	if rows.Table != "" {
		return nil
	}
	holes := sqltext.Holes{"stream": s.Inputs.Stream(s.Node.Dataset.Stream), "activities": sqltext.Texts(rows.Activities)}
	var checks plan.Block
	for _, name := range found.Uncertain {
		holes["activity"] = sqltext.Text(name)
		checks = append(checks, plan.Check{
			Position: rows.Position, Warn: true, Node: s.Node.Name,
			Message: fmt.Sprintf("%s has no row of the activity %q%s", s.Node.Dataset.Stream, name,
				diag.DidYouMean(name, known)),
			Query: sqltext.New(`
				select distinct 'it has ' || activity as line
				from {stream} as s
				where not exists (select 1 from {stream} as wanted where activity = {activity})
				order by line
				limit 10`, holes),
		})
	}
	for _, rival := range found.Rivals {
		holes["node"], holes["hint"] = sqltext.Text(rival.Node), sqltext.Text(rival.Mistake.Hint)
		checks = append(checks, plan.Check{
			Position: rival.Mistake.Position, Message: rival.Mistake.Message,
			Query: sqltext.New(
				`select {hint} from {stream} as s where activity in ({activities}) and _transformation = {node} limit 1`, holes),
		})
	}
	return checks
}
