package records

import (
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/filespec"
)

// folderValues are the columns that a file's path gives, as region=eu/ does, with a cell for each.
type folderValues struct {
	names []string
	cells []cell
}

var valueFolder = lazy.Regexp(`^(\pL[\pL\pN_ -]*)=(.*)$`)

// nullFolder is the value that Hive, Spark and DuckDB write for NULL.
const nullFolder = "__HIVE_DEFAULT_PARTITION__"

func folderValuesOf(file string) (values folderValues) {
	if strings.HasPrefix(file, "http://") || strings.HasPrefix(file, "https://") {
		file, _, _ = strings.Cut(file, "?")
	}
	for folder := range strings.SplitSeq(path.Dir(file), "/") {
		match := valueFolder().FindStringSubmatch(folder)
		if match == nil || !utf8.ValidString(folder) {
			continue
		}
		name, value := filespec.Normalize(match[1]), cell{textCell, []byte(match[2])}
		if text, err := url.PathUnescape(match[2]); text == nullFolder {
			value = cell{}
		} else if err == nil && utf8.ValidString(text) {
			value.text = []byte(text)
		}
		if i := slices.Index(values.names, name); i >= 0 {
			values.cells[i] = value
		} else {
			values.names, values.cells = append(values.names, name), append(values.cells, value)
		}
	}
	return values
}

// excuse returns options under which the file itself need not hold the columns that its folders give.
func (v folderValues) excuse(options filespec.Options) filespec.Options {
	if len(v.names) == 0 {
		return options
	}
	options.Columns, options.Rows.Fields = slices.Clone(options.Columns), slices.Clone(options.Rows.Fields)
	// A stored load's fields may name a column that is no longer declared.
	options.Rows.Fields = slices.DeleteFunc(options.Rows.Fields, func(name string) bool {
		return slices.Contains(v.names, name)
	})
	for i, match := range matchColumns(options.Columns, v.names) {
		if column := &options.Columns[i]; len(match) > 0 {
			column.Optional = true
			options.Rows.Fields = slices.DeleteFunc(options.Rows.Fields, func(name string) bool { return name == column.Name })
		}
	}
	return options
}

// beside returns the values for which a file has no column of its own.
func (v folderValues) beside(header Header) (rest folderValues) {
	for i, name := range v.names {
		if !slices.ContainsFunc(header.Names, func(own string) bool { return looseKey(own) == looseKey(name) }) {
			rest.names, rest.cells = append(rest.names, name), append(rest.cells, v.cells[i])
		}
	}
	return rest
}
