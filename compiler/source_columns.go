package compiler

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/decode"
	"github.com/xform/xform/internal/project/filespec"
	"github.com/xform/xform/internal/sql/sqltype"
	"github.com/xform/xform/internal/warehouse/ledger"
)

// sourceColumnKeys declare one column. The short form is its type.
type sourceColumnKeys struct {
	Type     decode.Value[sqltype.Type] `yaml:"type,short" doc:"text (default), integer, bigint, double, decimal(p,s), boolean, date, timestamp or json."`
	Format   decode.Value[string]       `yaml:"format" doc:"How a date or timestamp is written: a strftime format such as %m/%d/%Y, or serial for a spreadsheet's count of days."`
	Header   []string                   `yaml:"header" doc:"The names that files give the column."`
	Optional bool                       `yaml:"optional" doc:"Whether a file may lack the column."`

	NullValues decode.Value[[]string] `yaml:"null_values,literal" doc:"Texts that mean NULL in this column, in place of the source's."`
	Decimal    decode.Value[string]   `yaml:"decimal" doc:"The decimal mark of this column, in place of the source's."`
	Strip      []decode.Value[string] `yaml:"strip" doc:"Signs to remove from around a number, such as $ or %."`
	Accounting decode.Value[bool]     `yaml:"accounting" doc:"Whether (5) and 5- are negative numbers."`
	Century    decode.Value[int]      `yaml:"century" min:"1000" max:"9900" doc:"The first of the hundred years in which a two-digit year falls, such as 1930. Default 1969."`
	noteKeys
}

// declares is false for an entry that only describes or checks a column.
func (k sourceColumnKeys) declares() bool {
	return !k.given() || k.Type.Given() || k.Optional || k.readsFiles()
}

func (k sourceColumnKeys) column(name string) filespec.Column {
	column := filespec.Column{
		Name: name, Type: k.Type.Or(sqltype.Text), Format: k.Format.V, Headers: k.Header, Optional: k.Optional,
		Decimal: k.Decimal.V, Strip: decode.Values(k.Strip), Accounting: k.Accounting.V, Century: k.Century.V,
	}
	if k.NullValues.Set {
		column.NullValues = append([]string{}, k.NullValues.V...)
	}
	return column
}

// checkValueKeys reports the settings that do not suit a column's type.
func (k sourceColumnKeys) checkValueKeys(b *builder, column filespec.Column) {
	if k.Type.Set != k.Type.Given() {
		return
	}
	switch {
	case k.Format.Set && !column.Type.IsTime():
		b.errorf(k.Format.At, "format applies to a date or a timestamp, and %s is %s", column.Name, column.Type).
			WithHint("for numbers, set decimal, strip or accounting")
	case column.Format != filespec.Serial:
		b.checkSetting(k.Format, filespec.CheckTimeFormat)
	}
	if k.Century.Set && !filespec.NewTimeFormat(column.Format).Has("y") {
		b.errorf(k.Century.KeyAt, "century applies to a two-digit year, and the format of %s has none", column.Name).
			WithHint(`give it a format with %%y, such as "%%m/%%d/%%y"`)
	}
	b.checkDecimalMark(k.Decimal)
	forNumbers := []givenKey{{"decimal", k.Decimal.KeyAt}, {"accounting", k.Accounting.KeyAt}}
	for i, sign := range k.Strip {
		b.checkSetting(sign, filespec.CheckStrip)
		if i == 0 {
			forNumbers = append(forNumbers, givenKey{"strip", sign.At})
		}
	}
	for _, given := range forNumbers {
		if given.at.Line > 0 && !column.Type.IsNumber() {
			b.errorf(given.at, "%s applies to a number, and %s is %s", given.key, column.Name, column.Type).
				WithHint("give the column a type such as decimal(18,2)")
		}
	}
}

// readsFiles reports a column with a setting that only a file's values can have.
func (k sourceColumnKeys) readsFiles() bool {
	return k.Format.Given() || len(k.Header) > 0 || len(k.column("").Settings()) > 0
}

func (k readingKeys) sourceColumns(b *builder) []filespec.Column {
	limits := b.dialect.Limits()
	most, whose := filespec.MaxColumns, "xform"
	if limits.Columns > 0 && limits.Columns-ledger.AddedColumns < most {
		most, whose = limits.Columns-ledger.AddedColumns, b.dialect.Name()
	}
	if len(k.Columns) > most {
		b.errorf(k.Columns[most].KeyAt, "the source has more than %d columns, which is the limit of %s", most, whose)
		return nil
	}
	var columns []filespec.Column
	for _, entry := range k.Columns {
		column := entry.Value.column(sourceColumnName(entry.Key))
		switch {
		case column.Name == "":
			b.errorf(entry.KeyAt, "a column's name needs a letter or a digit").
				WithHint("give it another, with header: %q", entry.Key)
		case ledger.IsReserved(column.Name):
			b.errorf(entry.KeyAt, "%s is the name of a column that xform adds", column.Name).
				WithHint("give it another, with header: %s", column.Name)
		case limits.IdentifierBytes > 0 && len(column.Name) > limits.IdentifierBytes:
			b.errorf(entry.KeyAt, "the name is longer than %d bytes, which is the limit of %s", limits.IdentifierBytes,
				b.dialect.Name())
		case slices.ContainsFunc(columns, func(other filespec.Column) bool { return other.Name == column.Name }):
			b.errorf(entry.KeyAt, "column %s is declared twice", column.Name)
		default:
			entry.Value.checkValueKeys(b, column)
		}
		b.fingerprintSetting(fmt.Sprint("column ", len(columns)),
			append([]string{column.Name, column.Type.String(), column.Format, strconv.FormatBool(column.Optional)},
				column.Headers...)...)
		b.fingerprintSetting(fmt.Sprint("values ", len(columns)), column.Settings()...)
		columns = append(columns, column)
	}
	return columns
}

var plainColumnName = lazy.Regexp(`^\w+$`)

// sourceColumnName lets a column be written as its header is: `Employee ID` is employee_id.
func sourceColumnName(written string) string {
	if plainColumnName().MatchString(written) {
		return strings.ToLower(written)
	}
	return filespec.Normalize(written)
}
