package compiler

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/decode"
	"github.com/xform/xform/internal/project/filespec"
	"github.com/xform/xform/internal/project/model"
)

// readingKeys say how a source's files are read.
type readingKeys struct {
	Columns     decode.Map[sourceColumnKeys]  `yaml:"columns" doc:"The table's columns and their types. Without it, every column of a text file is text."`
	Format      decode.Value[filespec.Format] `yaml:"format" enum:"csv,tsv,xlsx,json,jsonl,parquet" doc:"The files' format. By default, their extension says."`
	Sheet       decode.Value[string]          `yaml:"sheet" doc:"The name of the workbook's sheet to read."`
	Delimiter   decode.Value[string]          `yaml:"delimiter" doc:"The character between fields. By default the header shows which of , ; tab and | it is."`
	Encoding    decode.Value[string]          `yaml:"encoding" doc:"The files' text encoding, such as windows-1252. Default UTF-8."`
	Decimal     decode.Value[string]          `yaml:"decimal" doc:"The decimal mark, . or , and the other then groups thousands."`
	Timezone    decode.Value[string]          `yaml:"timezone" doc:"The zone of times written without one, such as Europe/Paris. Default UTC."`
	NullValues  decode.Value[[]string]        `yaml:"null_values,literal" doc:"Texts that mean NULL, as an empty cell does."`
	Trim        decode.Value[bool]            `yaml:"trim" doc:"Whether to remove the spaces around values. Default true."`
	MaxFileSize decode.Value[string]          `yaml:"max_file_size" doc:"The largest file to accept, uncompressed, such as 50GB. Default 20GB."`

	Header     decode.Value[bool]            `yaml:"header" doc:"Whether the files have a header. With false, columns lists their fields in order."`
	SkipRows   decode.Value[int]             `yaml:"skip_rows" min:"0" max:"1000000" doc:"How many lines to skip at the start, empty ones included."`
	SkipFooter decode.Value[int]             `yaml:"skip_footer" min:"0" max:"1000" doc:"How many rows to skip at the end, not counting empty ones."`
	ShortRows  decode.Value[string]          `yaml:"short_rows" enum:"fail,pad" doc:"fail (default) takes a row with too few fields for a bad record; pad reads the rest as NULL."`
	Escape     decode.Value[string]          `yaml:"escape" doc:"The character, such as a backslash, that makes a quote, a delimiter or a line end part of a value."`
	Quotes     decode.Value[filespec.Quotes] `yaml:"quotes" enum:"enclose,literal" doc:"Whether a quote at the start of a field encloses its value, or is part of it."`
}

func (k readingKeys) readingOptions(b *builder) filespec.Options {
	options := filespec.Options{
		Format: k.Format.V, Sheet: k.Sheet.V, Delimiter: k.Delimiter.V, Encoding: k.Encoding.V, Decimal: k.Decimal.V,
		NullValues: k.NullValues.V, KeepSpaces: !k.Trim.Or(true), Columns: k.sourceColumns(b),
	}
	b.checkSetting(k.Delimiter, filespec.CheckDelimiter)
	b.checkSetting(k.Encoding, filespec.CheckEncoding)
	options.Rows = k.rows(b, options)
	b.checkDecimalMark(k.Decimal)
	if k.Timezone.Set {
		var err error
		if options.Zone, err = time.LoadLocation(k.Timezone.V); err != nil || options.Zone == time.Local {
			b.errorf(k.Timezone.At, "unknown time zone %q", k.Timezone.V).
				WithHint("name it as in Europe/Paris or America/New_York")
		}
	}
	if k.MaxFileSize.Set {
		if options.MaxFileSize = byteSize(k.MaxFileSize.V); options.MaxFileSize <= 0 {
			b.errorf(k.MaxFileSize.At, "max_file_size is %q", k.MaxFileSize.V).WithHint("write it as in 500MB or 50GB")
		}
	}
	for label, value := range map[string]string{
		"format": string(options.Format), "sheet": options.Sheet, "delimiter": options.Delimiter,
		"encoding": options.Encoding, "decimal": options.Decimal, "timezone": k.Timezone.V,
		"rows": options.Rows.Setting(),
	} {
		b.fingerprintSetting(label, value)
	}
	b.fingerprintSetting("null_values", options.NullValues...)
	b.fingerprintFlag("keep_spaces", options.KeepSpaces)
	return options
}

func (k readingKeys) rows(b *builder, options filespec.Options) filespec.Rows {
	rows := filespec.Rows{
		NoHeader: !k.Header.Or(true), Skip: k.SkipRows.V, SkipFooter: k.SkipFooter.V, PadShort: k.ShortRows.V == "pad",
		Escape: k.Escape.V, Quotes: k.Quotes.V,
	}
	if rows.NoHeader {
		for _, column := range options.Columns {
			rows.Fields = append(rows.Fields, column.Name)
		}
	}
	b.checkSetting(k.Escape, filespec.CheckEscape)
	if k.Escape.Set && strings.Contains(options.Delimiter, rows.Escape) && options.Delimiter != `\t` {
		b.errorf(k.Escape.At, "the escape is also the delimiter")
	}
	return rows
}

// givenKey is a key, and where it stands if it was given.
type givenKey struct {
	key string
	at  diag.Position
}

func (k readingKeys) rowKeys() []givenKey {
	return slices.DeleteFunc([]givenKey{
		{"header", k.Header.KeyAt}, {"skip_rows", k.SkipRows.KeyAt}, {"skip_footer", k.SkipFooter.KeyAt},
		{"short_rows", k.ShortRows.KeyAt}, {"escape", k.Escape.KeyAt}, {"quotes", k.Quotes.KeyAt},
	}, func(key givenKey) bool { return key.at.Line == 0 })
}

// checkRowKeys refuses the settings for rows of text in a source that has none.
func (k readingKeys) checkRowKeys(b *builder, source *model.Source) {
	mayHaveRows := source.Query == nil && len(source.Files) == 0
	for _, pattern := range source.Files {
		format, _ := filespec.FormatOf(pattern.Glob)
		format = cmp.Or(k.Format.V, format, filespec.CSV)
		mayHaveRows = mayHaveRows || format.HasRows()
	}
	for _, given := range k.rowKeys() {
		if !mayHaveRows {
			b.errorf(given.at, "%s applies only to csv, tsv and xlsx files", given.key).WithHint("remove it")
		}
	}
}

func (b *builder) checkDecimalMark(mark decode.Value[string]) {
	if mark.Set && mark.V != "." && mark.V != "," {
		b.errorf(mark.At, "decimal is %q", mark.V).WithHint(`it is the decimal mark: "." or ","`)
	}
}

// checkSetting reports what a check has against a setting, if that is set.
func (b *builder) checkSetting(setting decode.Value[string], check func(string) error) {
	if !setting.Set {
		return
	}
	if err := check(setting.V); err != nil {
		b.errorf(setting.At, "%v", err)
	}
}

var sizePattern = lazy.Regexp(`^(\d+(?:\.\d+)?) ?(?:([KMGT])I?)?B?$`)

// byteSize reads a size such as 50GB, in powers of 1,024. It is 0 for any other text.
func byteSize(text string) int64 {
	match := sizePattern().FindStringSubmatch(strings.ToUpper(text))
	if match == nil {
		return 0
	}
	size, _ := strconv.ParseFloat(match[1], 64)
	power := slices.Index([]string{"", "K", "M", "G", "T"}, match[2])
	return int64(min(math.Ldexp(size, 10*power), 1<<62))
}
