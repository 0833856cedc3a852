package records

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	utf16codes "unicode/utf16"

	"github.com/xform/xform/internal/lazy"
)

// stringsInMemory is how much of a workbook's text is held before the rest goes to a temporary file.
const stringsInMemory = 32 << 20

// sharedStrings is the table of texts that a workbook's cells refer to by number.
type sharedStrings struct {
	// ends holds the offset at which each text ends: in early, then in spill, then in late.
	ends        []int64
	early, late []byte
	spill       *os.File
	spilled     int64
}

func (w *workbook) readSharedStrings(name string) error {
	if name == "" {
		return nil
	}
	part, err := w.openPart(name)
	if err != nil {
		return err
	}
	var text []byte
	for {
		token, err := part.RawToken()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "si" {
			part.sinceItem = 0
			if text, err = part.appendRichText(text[:0], "si"); err != nil {
				return err
			}
			if err := w.strings.add(text); err != nil {
				return err
			}
		}
	}
}

// mostSharedStrings bounds the memory of the table's index.
const mostSharedStrings = 50_000_000

func (s *sharedStrings) add(text []byte) (err error) {
	switch {
	case len(s.ends) == mostSharedStrings:
		return &Problem{Cause: "the workbook is over the limit of 50,000,000 distinct texts"}
	case len(s.early) < stringsInMemory:
		s.early = append(s.early, text...)
	default:
		s.late = append(s.late, text...)
	}
	s.ends = append(s.ends, int64(len(s.early)+len(s.late))+s.spilled)
	if len(s.late) < 1<<20 {
		return nil
	}
	if s.spill == nil {
		if s.spill, err = os.CreateTemp("", "xform-*"); err != nil {
			return err
		}
	}
	_, err = s.spill.Write(s.late)
	s.spilled, s.late = s.spilled+int64(len(s.late)), s.late[:0]
	return err
}

// at returns the text that a cell refers to.
func (s *sharedStrings) at(reference []byte) ([]byte, error) {
	i, err := strconv.Atoi(string(reference))
	if err != nil || i < 0 || i >= len(s.ends) {
		return nil, fmt.Errorf("a cell refers to text %s, which it lacks", quoted(string(reference)))
	}
	start, end, early := int64(0), s.ends[i], int64(len(s.early))
	if i > 0 {
		start = s.ends[i-1]
	}
	switch {
	case end <= early:
		return s.early[start:end], nil
	case start >= early+s.spilled:
		return s.late[start-early-s.spilled : end-early-s.spilled], nil
	}
	text := make([]byte, end-start)
	_, err = s.spill.ReadAt(text, start-early)
	return text, err
}

func (s *sharedStrings) close() error {
	if s.spill == nil {
		return nil
	}
	return errors.Join(s.spill.Close(), os.Remove(s.spill.Name()))
}

// appendRichText appends the runs of text in the open element, without their phonetic guides.
func (p *partReader) appendRichText(to []byte, element string) ([]byte, error) {
	start, inText, inGuide := len(to), false, false
	for {
		token, err := p.RawToken()
		if err != nil {
			return nil, endOfPart(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			inText, inGuide = token.Name.Local == "t", inGuide || token.Name.Local == "rPh"
		case xml.EndElement:
			if token.Name.Local == element {
				return append(to[:start], unescapeCodes(to[start:])...), nil
			}
			inText, inGuide = false, inGuide && token.Name.Local != "rPh"
		case xml.CharData:
			if inText && !inGuide {
				to = append(to, token...)
			}
		}
	}
}

var escapedCodes = lazy.Regexp(`(_x[0-9A-Fa-f]{4}_)+`)

// unescapeCodes reads the spelling _x000D_, which workbooks use for characters that XML lacks.
func unescapeCodes(text []byte) []byte {
	if !escapedCodes().Match(text) {
		return text
	}
	return escapedCodes().ReplaceAllFunc(text, func(run []byte) []byte {
		var codes []uint16
		for ; len(run) > 0; run = run[len("_x0000_"):] {
			code, _ := strconv.ParseUint(string(run[2:6]), 16, 16)
			codes = append(codes, uint16(code))
		}
		return []byte(string(utf16codes.Decode(codes)))
	})
}
