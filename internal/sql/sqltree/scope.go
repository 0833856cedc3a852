package sqltree

import (
	"slices"
	"strings"

	"github.com/xform/xform/internal/lazy"
)

// scope is the names of one SELECT or join, inside those of others.
type scope struct {
	space *space
	outer *scope
	// isSibling marks the earlier parts of a FROM clause, which only a lateral part sees.
	isSibling bool

	outputs     *Relation
	aliases     []*Column
	seesAliases bool
	// aliasesCompete is true in the clauses where an alias may win over a column that is not among groups.
	aliasesCompete bool
	groups         []*Expr
}

// space is what a FROM clause brings into sight: all its columns as one table, and each table by its alias.
type space struct {
	table
	tables []*table
}

type table struct {
	alias  string
	fields []field
	// placed counts the first fields, whose places are certain.
	placed int
	open   []*openSource
	// stored are the catalog's tables behind it.
	stored []string
}

// field is a column in sight. One that USING merged has no table.
type field struct {
	table, name string
	value       *Expr
}

// openSource is a source that may have more columns, with those that the query has shown it to have.
type openSource struct {
	*Source
	alias string
	found []field
}

// at reads the field at an offset of the SQL.
func (f field) at(offset int) *Expr {
	if f.value.Kind != Reference {
		return f.value
	}
	if column := f.value.Column; column.Source != nil && column.Value.Kind == Reference {
		column.Value.Column.IsRead = true
	}
	return refer(f.value.Column, offset)
}

func (b *binder) spaceOf(columns []*Column) *space {
	all := &space{}
	for _, column := range columns {
		all.fields = append(all.fields, field{name: column.Name, value: refer(column, 0)})
	}
	return all
}

func (b *binder) fieldsNamed(t *table, name string) []field {
	var found []field
	for _, f := range t.fields {
		if b.same(f.name, name) {
			found = append(found, f)
		}
	}
	return found
}

func (b *binder) onlyTable(s *space, alias string) *table {
	var only *table
	for _, t := range s.tables {
		if b.same(t.alias, alias) {
			if only != nil {
				return nil
			}
			only = t
		}
	}
	return only
}

var plainWord = lazy.Regexp(`^[\pL_][\pL\pN_]*$`)

// certain is the column that a table is known to have, or nil.
func (b *binder) certain(t *table, name string, offset int) *Expr {
	found := b.fieldsNamed(t, name)
	if len(found) == 0 {
		for _, source := range t.open {
			found = append(found, b.fieldsNamed(&table{fields: source.found}, name)...)
		}
	}
	switch {
	case len(found) == 1:
		return found[0].at(offset)
	case len(found) > 1,
		slices.ContainsFunc(t.fields, func(f field) bool { return f.name == "" }) && !plainWord().MatchString(name):
		return b.unknown("the name "+name, offset)
	}
	return nil
}

// required is a column that a table must have, if the SQL is valid.
func (b *binder) required(t *table, name string, offset int) *Expr {
	if value := b.certain(t, name, offset); value != nil {
		return value
	}
	if len(t.open) == 0 {
		b.mistake(name, offset, []*table{t}, nil)
	}
	if len(t.open) != 1 {
		return b.unknown("the name "+name, offset)
	}
	source := t.open[0]
	column := source.Relation.Column(name)
	if column == nil {
		return b.unknown("the name "+name, offset)
	}
	found := b.fieldOf(source.Source, source.alias, name, refer(column, offset))
	source.found = append(source.found, found)
	return found.at(offset)
}

// search is what a name may mean, gathered from the innermost scope outwards.
type search struct {
	name *Expr
	// meanings are what it surely means if nothing else does, and open the tables that may have it.
	meanings []*Expr
	open     []*table
	// missed are the tables that lack it, and lacking is the part of the path that they lack.
	missed  []*table
	lacking string
	aliases []*Column
}

func (b *binder) resolve(name *Expr, innermost *scope) *Expr {
	found := &search{name: name}
	for s := innermost; s != nil; s = s.outer {
		if b.qualified(found, s) || b.bare(found, s) {
			break
		}
	}
	switch {
	case len(found.meanings) == 1 && len(found.open) == 0:
		return found.meanings[0]
	case len(found.meanings) == 0 && len(found.open) == 1 && len(name.Path) == 1:
		return b.required(found.open[0], name.Path[0], name.Offset)
	case len(found.meanings) == 0 && len(found.open) == 0 && found.lacking != "":
		if len(name.Path) == 1 || b.Functions[found.lacking] == Unlisted {
			b.mistake(found.lacking, name.Offset, found.missed, found.aliases)
		}
	}
	return b.unknown("the name "+strings.Join(name.Path, "."), name.Offset, found.meanings...)
}

// qualified looks for table.column, after any catalog and schema. It reports whether the search is over.
func (b *binder) qualified(found *search, s *scope) bool {
	path, offset := found.name.Path, found.name.Offset
	for at := min(len(path)-2, 2); at >= 0; at-- {
		if !slices.ContainsFunc(s.space.tables, func(t *table) bool { return b.same(t.alias, path[at]) }) {
			continue
		}
		t := b.onlyTable(s.space, path[at])
		switch {
		case t == nil, at > 0 && b.startsPath(path[0], s):
			found.meanings = append(found.meanings, b.unknown("the name "+path[at], offset))
			return true
		case len(t.open) > 0 || b.certain(t, path[at+1], offset) != nil:
			found.meanings = append(found.meanings, partOf(b.required(t, path[at+1], offset), path[at+2:]))
			return true
		}
		found.missed, found.lacking = append(found.missed, t), path[at+1]
	}
	return false
}

// startsPath reports whether a name is that of a table or a column in sight, and so need not be a schema's.
func (b *binder) startsPath(name string, s *scope) bool {
	return s != nil &&
		(b.onlyTable(s.space, name) != nil || len(b.fieldsNamed(&s.space.table, name)) > 0 || b.startsPath(name, s.outer))
}

// bare takes the path's first part as a column, an alias or a whole row. It reports whether the search is over.
func (b *binder) bare(found *search, s *scope) bool {
	name, fields, offset := found.name.Path[0], found.name.Path[1:], found.name.Offset
	var alias *Expr
	if s.seesAliases {
		alias, found.aliases = b.anyOf(s.aliases, name, offset), append(found.aliases, s.aliases...)
	}
	if value := b.certain(&s.space.table, name, offset); value != nil {
		isGroup := func(key *Expr) bool { return key.Column != nil && key.Column == value.Column }
		if alias != nil && s.aliasesCompete && !slices.ContainsFunc(s.groups, isGroup) {
			value = &Expr{What: "the repeated name " + name, Offset: offset, Args: []*Expr{value, alias}}
		}
		found.meanings = append(found.meanings, partOf(value, fields))
		return true
	}
	if alias != nil {
		found.meanings = append(found.meanings, partOf(alias, fields))
	}
	if len(fields) > 0 {
		// A table of that name further out is far likelier than a nested column of an unknown table.
		return false
	}
	if t := b.onlyTable(s.space, name); t != nil {
		found.meanings = append(found.meanings, b.row(t, offset))
	}
	if len(s.space.open) > 0 {
		found.open = append(found.open, &s.space.table)
	}
	found.missed, found.lacking = append(found.missed, &s.space.table), name
	return false
}

// partOf reads a field of a nested value.
func partOf(value *Expr, fields []string) *Expr {
	if len(fields) == 0 {
		return value
	}
	return &Expr{What: "a field of a nested value", Offset: value.Offset, Args: []*Expr{value}}
}

func (b *binder) row(t *table, offset int) *Expr {
	row := &Expr{What: "a whole row", Offset: offset}
	for _, f := range t.fields {
		row.Args = append(row.Args, f.at(offset))
	}
	if len(t.open) > 0 {
		row.Args = append(row.Args, b.unknown(row.What, offset))
	}
	return row
}

func (b *binder) mistake(name string, offset int, searched []*table, aliases []*Column) {
	if b.quiet > 0 || slices.ContainsFunc(b.Hidden, func(hidden string) bool { return b.same(hidden, name) }) {
		return
	}
	mistake := Mistake{Name: name, Offset: offset}
	for _, t := range searched {
		mistake.Tables = append(mistake.Tables, t.stored...)
		for _, f := range t.fields {
			if f.name == "" {
				return
			}
			mistake.Known = append(mistake.Known, f.name)
		}
	}
	for _, alias := range aliases {
		mistake.Known = append(mistake.Known, alias.Name)
	}
	b.result.Mistakes = append(b.result.Mistakes, mistake)
}
