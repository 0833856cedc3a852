package records

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/filespec"
)

// sampleBytes is how much of a delimited file is searched for the header.
const sampleBytes = 256 << 10

// delimitedRows reads CSV and TSV.
type delimitedRows struct {
	scanner *scanner
	check   textCheck
	header  Header
	rules   filespec.Rows
	// doubtsQuotes is set for tab-separated text, which is as often written with no quoting at all.
	doubtsQuotes bool
	// headerFields and usualFields count fields with the trailing empty ones.
	headerFields, usualFields int
}

func openDelimited(in *input, options filespec.Options) (rowSource, Header, error) {
	text, err := in.text(options.Encoding)
	if err != nil {
		return nil, Header{}, err
	}
	d := &delimitedRows{scanner: newScanner(text), check: newTextCheck(options.Encoding), rules: options.Rows}
	start, err := d.scanner.peek(1)
	if err != nil {
		return nil, Header{}, err
	}
	if len(start) == 0 {
		return nil, Header{}, emptyFile()
	}
	announced, err := d.passPreamble()
	if err != nil {
		return nil, Header{}, err
	}
	layout, err := chooseLayout(d.scanner, announced, options)
	if err != nil {
		return nil, Header{}, err
	}
	d.scanner.setDelimiter(layout.delimiter)
	if options.Rows.NoHeader {
		d.header, err = headerByPosition(layout.rows, options)
		d.headerFields, d.usualFields = len(d.header.Names), usualFields(layout.rows)
	} else {
		err = d.readHeader(layout, options.Format)
	}
	d.doubtsQuotes = options.Rows.Quotes == "" &&
		(layout.delimiter == "\t" || layout.delimiter == "" && options.Format == filespec.TSV)
	return d, d.header, err
}

var separatorLine = lazy.Regexp(`^(?i)(?:sep=([^\r\n"])|"sep=([^\r\n"])")[,;\t|]*(?:\r|\n|$)`)

// passPreamble reads past the skipped lines and a line such as sep=; and returns the delimiter that this names.
func (d *delimitedRows) passPreamble() (announced string, err error) {
	rules := d.rules
	if match := separatorLine().FindSubmatch(d.scanner.data); match != nil {
		announced, rules.Skip = string(match[1])+string(match[2]), max(1, rules.Skip)
	}
	if err := d.scanner.follow(rules); err != nil {
		return "", err
	}
	_, err = d.scanner.peek(sampleBytes)
	return announced, err
}

func (d *delimitedRows) readHeader(l layout, format filespec.Format) error {
	var body sample
	headerLine := 0
	if len(l.rows) > 0 {
		headerLine, body = l.rows[l.index].line, l.rows[l.index+1:]
	}
	for {
		cells, line, err := d.next()
		switch {
		case errors.Is(err, io.EOF):
			return noHeader()
		case err != nil:
			return err
		case bytes.IndexByte(d.scanner.raw, 0) >= 0:
			return &Problem{
				Line: line, Cause: "the header holds NUL bytes, so the file is not UTF-8 text",
				Hint: "set `encoding: utf-16le` for UTF-16 without a byte order mark, or `format` if the file is not text",
			}
		case line < headerLine:
			continue
		}
		d.headerFields, d.usualFields = len(cells), usualFields(body)
		d.header, err = newHeader(cells, line, body, format)
		return err
	}
}

func noHeader() *Problem {
	return &Problem{Cause: "the file is empty: it has no header", Hint: "a load of no rows still needs its header"}
}

// usualFields returns the commonest number of fields, and the higher of two that are as common.
func usualFields(rows sample) (usual int) {
	counts := map[int]int{}
	for _, row := range rows {
		n := len(row.cells)
		if counts[n]++; cmp.Or(counts[n]-counts[usual], n-usual) > 0 {
			usual = n
		}
	}
	return usual
}

func (d *delimitedRows) next() ([]cell, int, error) {
	cells, line, err := nextFilled(d.scanner)
	if err != nil {
		return nil, 0, err
	}
	if !d.check.passes(d.scanner.raw) {
		return nil, 0, d.check.problem(cells, line, d.header.Names)
	}
	if d.doubtsQuotes && d.scanner.hasQuoted && d.splitsWithoutQuotes(len(cells)) {
		return nil, 0, &Problem{
			Line: line,
			Cause: "a quote in " + quoted(string(d.scanner.raw)) + " could be part of its value, or could enclose the tabs " +
				"and lines up to the next quote",
			Hint: "set `quotes: literal` if the file never puts values in quotes, or else `quotes: enclose`",
		}
	}
	// Trailing empty fields are dropped. One more than the other rows have is
	// the mark of a delimiter in an unquoted value, which has shifted the rest.
	width := len(d.header.Names)
	if n := len(cells); n > width && width > 0 && isBlankRow(cells[width:]) && (n == d.headerFields || n != d.usualFields+1) {
		cells = cells[:width]
	}
	if d.rules.PadShort && len(cells) < width {
		cells = append(cells, make([]cell, width-len(cells))...)
		d.scanner.cells = cells
	}
	return cells, line, nil
}

// splitsWithoutQuotes reports whether the last row, of some fields, would give other whole rows if its quotes were text.
func (d *delimitedRows) splitsWithoutQuotes(fields int) bool {
	raw, width := bytes.TrimRight(d.scanner.raw, "\r\n"), len(d.header.Names)
	hidesTabs := bytes.Count(raw, []byte("\t")) >= fields
	if !hidesTabs && (width > 1 || countLineEnds(raw) == 0) {
		return false
	}
	for line := range bytes.FieldsFuncSeq(raw, func(r rune) bool { return r == '\r' || r == '\n' }) {
		if bytes.Count(line, []byte("\t"))+1 < width && !d.rules.PadShort ||
			bytes.Count(bytes.TrimRight(line, "\t"), []byte("\t")) >= width {
			return false
		}
	}
	return true
}

func (d *delimitedRows) close() error { return nil }

// nextFilled returns the next row that is not blank.
func nextFilled(s *scanner) ([]cell, int, error) {
	for skipped := 0; ; skipped += len(s.raw) {
		cells, line, err := s.next()
		if err != nil || !isBlankRow(cells) {
			return cells, line, err
		}
		if skipped > 4*filespec.MaxRecordSize {
			return nil, 0,
				&Problem{Line: line, Cause: "the empty rows up to here are over the limit of " + sizeText(4*filespec.MaxRecordSize)}
		}
	}
}

// textCheck finds bytes that are not text in the source's encoding.
type textCheck struct {
	// decodedFrom is empty for UTF-8. The decoder of any other encoding marks bad bytes with U+FFFD.
	decodedFrom string
}

func newTextCheck(encodingName string) textCheck {
	if found, _ := filespec.FindEncoding(encodingName); found == encoding.Nop {
		return textCheck{}
	}
	return textCheck{encodingName}
}

func (t textCheck) passes(text []byte) bool {
	return utf8.Valid(text) && (t.decodedFrom == "" || !bytes.Contains(text, []byte("\ufffd")))
}

func (t textCheck) problem(cells []cell, line int, names []string) *Problem {
	at := max(0, slices.IndexFunc(cells, func(c cell) bool { return !t.passes(c.text) }))
	cause := fmt.Sprintf("%s has bytes that are not %s", quoted(string(cells[at].text)), cmp.Or(t.decodedFrom, "UTF-8"))
	if at < len(names) {
		cause = fmt.Sprintf("column %s: %s", filespec.Normalize(names[at]), cause)
	}
	hint := "set the source's `encoding` to the file's, such as `encoding: windows-1252`"
	if bytes.HasPrefix(cells[0].text, []byte("PK\x03\x04")) || bytes.HasPrefix(cells[0].text, []byte("PAR1")) {
		hint = "the file looks like a workbook, a zip archive or Parquet; set `format`, or unpack it"
	}
	return &Problem{Line: line, Cause: cause, Hint: hint}
}
