package records

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/filespec"
)

// merge is a range of merged cells. Rows and columns count from 1.
type merge struct{ top, bottom, left, right int32 }

// mostMerges bounds their memory, at 64 MB.
const mostMerges = 1 << 22

var mergeElement = lazy.Regexp(
	`<(?:[\w.-]+:)?mergeCell\s[^>]*?\bref\s*=\s*["']\$?([A-Za-z]+)\$?(\d{1,9}):\$?([A-Za-z]+)\$?(\d{1,9})["']`)

// readMerges returns a sheet's merged ranges from the top down. They stand after its rows, so they take a pass of their
// own, which searches the bytes since parsing them would double the time of a load.
func (w *workbook) readMerges(name string) ([]merge, error) {
	content, err := w.parts[strings.ToLower(name)].Open()
	if err != nil {
		return nil, err
	}
	const pieceBytes = 64 << 10
	pieces := bufio.NewScanner(content)
	pieces.Buffer(make([]byte, 2*pieceBytes), 2*pieceBytes)
	pieces.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if last := bytes.LastIndexByte(data, '<'); last > 0 && !atEOF {
			return last, data[:last], nil
		}
		if len(data) == 0 || len(data) < pieceBytes && !atEOF {
			return 0, nil, nil
		}
		return len(data), data, nil
	})
	var found []merge
	for pieces.Scan() && w.input.ctx.Err() == nil {
		if !bytes.Contains(pieces.Bytes(), []byte("mergeCell")) {
			continue
		}
		for _, corners := range mergeElement().FindAllSubmatch(pieces.Bytes(), -1) {
			found = append(found, merge{
				top: int32(valueOfDigits(corners[2])), bottom: int32(valueOfDigits(corners[4])),
				left: int32(columnOf(string(corners[1]), 0)), right: int32(columnOf(string(corners[3]), 0)),
			})
		}
		if len(found) > mostMerges {
			return nil, &Problem{Cause: "the sheet is over the limit of 4 million merged ranges"}
		}
	}
	slices.SortFunc(found, func(a, b merge) int { return cmp.Compare(a.top, b.top) })
	return found, errors.Join(pieces.Err(), w.input.ctx.Err())
}

// merges follows a sheet's merged ranges down its rows.
type merges struct {
	// ahead are those that have not begun, and over holds the latest one of each column.
	ahead []merge
	over  []merge
}

// hide empties the cells of a row that a merge covers, which may still hold values that nobody sees.
func (m *merges) hide(cells []cell, line int) {
	for ; len(m.ahead) > 0 && int(m.ahead[0].top) <= line; m.ahead = m.ahead[1:] {
		begun := m.ahead[0]
		right := min(int(begun.right), filespec.MaxColumns)
		m.over = append(m.over, make([]merge, max(0, right-len(m.over)))...)
		for column := int(begun.left); column <= right; column++ {
			m.over[column-1] = begun
		}
	}
	for i, over := range m.over[:min(len(m.over), len(cells))] {
		if isFirst := line == int(over.top) && i+1 == int(over.left); line <= int(over.bottom) && !isFirst {
			cells[i] = cell{}
		}
	}
}
