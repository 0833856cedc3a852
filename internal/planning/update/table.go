package update

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xform/xform/internal/planning/step"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/sql/dialect"
	"github.com/xform/xform/internal/sql/plan"
	"github.com/xform/xform/internal/sql/sqltext"
	"github.com/xform/xform/internal/sql/sqltype"
)

// PlanTable plans an enrichment, a customer table or a table.
func PlanTable(s *step.Step) error {
	settings := s.Node.Transformation
	if Rests(s, s.Result(s.Node.Name)) {
		return nil
	}
	required := slices.Clone(settings.Key)
	if settings.Time != "" {
		required = append(required, settings.Time)
	}
	described, err := Describe(s, required...)
	if err != nil {
		return err
	}
	spec, err := tableSpec(s, settings, described)
	if err != nil {
		return err
	}
	spec.Query = s.Inputs.Query(settings.Query)
	var hints Hints
	if len(settings.Key) == 1 {
		hints.Identifier = settings.Key[0]
	}
	_, err = keepTable(s, spec, hints, step.AddOrRefuse)
	return err
}

// Hints name columns of a node's table by their use. Each may be "".
type Hints struct {
	// Lookup is the one by which a Splitter finds stored rows.
	Lookup string
	// Identifier is expected to differ from row to row.
	Identifier string
}

// TextIdentifier is the Identifier as some columns spell it, or "" unless it is a text among them.
func (h Hints) TextIdentifier(columns sqltype.Columns) string {
	if column, found := columns.Find(h.Identifier); found && column.Type == sqltype.Text {
		return column.Name
	}
	return ""
}

// Generated is a query that xform wrote, and what it takes to refresh it by key.
type Generated struct {
	Query   sqltext.SQL
	Columns sqltype.Columns
	// Hidden are further columns of the query, which are staged and not stored.
	Hidden   sqltype.Columns
	Splitter Splitter
	Hints
}

// Mirror makes the node's table hold the rows of a generated query, writing only those that differ.
func Mirror(s *step.Step, generated Generated) (Changes, error) {
	settings := &model.Transformation{Update: cmp.Or(s.Node.Update(), model.FullResync)}
	spec, err := tableSpec(s, settings, generated.Columns)
	if err != nil {
		return Changes{}, err
	}
	spec.Query, spec.Splitter = generated.Query, generated.Splitter
	if len(generated.Hidden) > 0 {
		for _, item := range spec.Staged {
			spec.Finished = append(spec.Finished, Item{item.Column, sqltext.Ident(item.Name)})
		}
		for _, column := range generated.Hidden {
			spec.Staged = append(spec.Staged, Converted(s, column, column.Name, column.Type))
		}
	}
	return keepTable(s, spec, generated.Hints, step.ResyncOnChange)
}

func keepTable(s *step.Step, spec Spec, hints Hints, policy step.ColumnPolicy) (changes Changes, err error) {
	table, columns := s.Result(s.Node.Name), columnsOf(spec.Staged)
	if spec.Finished != nil {
		columns = columnsOf(spec.Finished)
	}
	s.Outputs.Yields(columns, policy)
	definition := dialect.TableDefinition{Table: table, Columns: columns, Time: spec.Time, Identifier: hints.TextIdentifier(columns)}
	if len(spec.Key) > 0 {
		definition.Lookups = [][]string{spec.Key}
	}
	lookup := hints.Lookup
	if spec.Splitter == nil && spec.Settings.Update == model.Auto {
		spec.proof = prove(s, spec)
		lookup = spec.proof.lookup()
	}
	if lookup != "" && (len(spec.Key) == 0 || spec.Key[0] != lookup) {
		definition.Lookups = append(definition.Lookups, []string{lookup})
	}
	if spec.Empty, err = s.Outputs.Table(definition); err != nil {
		return Changes{}, err
	}
	spec.Stored, spec.StoredKeys = sqltext.Expr("select {1} from {2}", sqltext.Idents(columns.Names()), table),
		storedKeys(s, table, columns.Pick(spec.Key))
	if len(spec.Key) == 0 && spec.Settings.Update == model.Auto {
		spec.Located = located(s, table, columns)
	}
	if changes, err = Stage(s, spec); err != nil {
		return Changes{}, err
	}
	write := plan.Apply{Table: table, Columns: columns, Key: columns.Pick(spec.Key), NullableKey: spec.NullableKey}
	if len(spec.Key) == 0 {
		write.Key, write.Keyless = columns, true
	}
	write.Lookups = definition.Lookups
	load, change := write, write
	load.Why, load.Effect, load.Rows = "Store the rows.", plan.Insert, changes.Loaded
	change.Why, change.Effect, change.Rows = "Store the changes.", plan.Changes, changes.Delta
	add := change
	change.Among = changes.Among
	add.Why, add.Effect = "Store the new rows.", plan.Insert
	s.Write(plan.When(spec.Empty, load), plan.When(changes.HasDelta,
		plan.If{Condition: plan.Any{plan.Is(s.Changed), plan.Is(s.Removed)}, Then: plan.Block{change}, Else: plan.Block{add}}))
	return changes, nil
}

// located selects a table's rows with their ids. It is empty if the engine cannot tell those.
func located(s *step.Step, table sqltext.Table, columns sqltype.Columns) sqltext.SQL {
	locator, locates := s.Dialect.(dialect.Locator)
	if !locates || locator.HidesRowID(slices.Concat(columns, s.Warehouse.Relations[table].Columns)) {
		return sqltext.SQL{}
	}
	return sqltext.Expr("select {1}, {2} as {3} from {4} as stored", sqltext.Idents(columns.Names()),
		locator.RowID(sqltext.Const("stored")), sqltext.Const(plan.RowIDColumn), table)
}

// storedKeys selects a key from a table whose columns may be about to change. It is empty if the table lacks it.
func storedKeys(s *step.Step, table sqltext.Table, key sqltype.Columns) sqltext.SQL {
	var items []Item
	for _, column := range key {
		stored, found := s.Warehouse.Relations[table].Columns.Find(column.Name)
		if !found || !column.Type.Holds(stored.Type) {
			return sqltext.SQL{}
		}
		items = append(items, Item{column, s.Dialect.Convert(sqltext.Ident(stored.Name), stored.Type, column.Type)})
	}
	return sqltext.When(len(items) > 0, sqltext.Expr("select {1} from {2}", selectList(items), table))
}

func tableSpec(s *step.Step, settings *model.Transformation, described sqltype.Columns) (Spec, error) {
	// Only a table's key is its user's own. The others join to a stream's texts.
	textKey := s.Node.Kind == model.KindEnrichment || s.Node.Kind == model.KindCustomer
	spec := Spec{Settings: settings, Described: described, NullableKey: !textKey}
	for _, column := range described {
		name, t := column.Name, column.Type
		isKey := slices.ContainsFunc(settings.Key, func(key string) bool { return strings.EqualFold(key, name) })
		isTime := settings.Time != "" && strings.EqualFold(settings.Time, name)
		switch {
		case isKey && textKey:
			name, t = strings.ToLower(name), sqltype.Text
		case t.Kind == sqltype.KindZoned && s.Node.Kind == model.KindTable && s.Project.Version >= model.Version2:
			t = sqltype.Type{Kind: sqltype.KindZoned}
		case t.Kind == sqltype.KindZoned, isTime && (textKey || t.Kind != sqltype.KindDate):
			t = sqltype.Timestamp
		}
		spec.Staged = append(spec.Staged, Converted(s, column, name, t))
		if isKey {
			spec.Key = append(spec.Key, name)
		}
		if isTime {
			var err error
			if spec.ReadTime, err = ReadTime(s, column); err != nil {
				return Spec{}, err
			}
			spec.Time = name
		}
	}
	return spec, nil
}
