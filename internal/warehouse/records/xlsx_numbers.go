package records

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/warehouse/vector"
)

// numberStyle is what a cell's number format says about its value. A format never rounds one.
type numberStyle struct {
	date, clock, elapsed, percent bool
	// width is the number of digits to which a format such as 00000 pads a code. A format may have a second
	// section, as ZIP codes do, whose width applies above a limit.
	width, widthAbove int
	limit             float64
}

func (w *workbook) readStyles(name string) error {
	if name == "" {
		return nil
	}
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Formats []format `xml:"numFmts>numFmt"`
		Cells   []format `xml:"cellXfs>xf"`
	}
	if err := w.unmarshal(name, &styles); err != nil {
		return err
	}
	custom := map[int]numberStyle{}
	for _, f := range styles.Formats {
		custom[f.ID] = styleOfCode(f.Code)
	}
	for _, c := range styles.Cells {
		style, found := custom[c.ID]
		if !found {
			style = builtInStyle(c.ID)
		}
		w.styles = append(w.styles, style)
	}
	return nil
}

// builtInStyle knows the numbered formats of ECMA-376, part 1, 18.8.30, with the East Asian and Thai ones.
func builtInStyle(id int) numberStyle {
	within := func(low, high int) bool { return id >= low && id <= high }
	switch {
	case id == 9 || id == 10:
		return numberStyle{percent: true}
	case id == 22 || id == 77:
		return numberStyle{date: true, clock: true}
	case id == 46 || id == 79:
		return numberStyle{clock: true, elapsed: true}
	case within(14, 17), within(27, 31), id == 36, within(50, 58), within(71, 74), id == 81:
		return numberStyle{date: true}
	case within(18, 21), within(32, 35), within(45, 47), within(75, 80):
		return numberStyle{clock: true}
	}
	return numberStyle{}
}

var (
	elapsedUnit = lazy.Regexp(`\[(h+|m+|s+)\]`)
	// decoration is what a format only prints: quoted and escaped text, padding, colours and locales.
	decoration = lazy.Regexp(`"[^"]*"|[\\_*].|\[[^\]]*\]|general`)
	upperLimit = lazy.Regexp(`^\[(<=?)(\d+)\]`)
	// codeSeparator is what may stand between the digits of a code, as in 000-00-0000, or does not show at all.
	codeSeparator = lazy.Regexp(`\[[^\]]*\]|_.|"[-./ ()]*"|\\[-./ ()]|[- ()]`)
)

// paddedWidth returns the digits that a section of a format always shows, or 0 if it is not that of a code.
func paddedWidth(section string) int {
	digits := codeSeparator().ReplaceAllString(section, "")
	if strings.Trim(digits, "0#") != "" || len(digits) >= 40 {
		return 0
	}
	return len(strings.TrimLeft(digits, "#"))
}

func (s numberStyle) widthOf(value float64) int {
	if value > s.limit {
		return s.widthAbove
	}
	return s.width
}

func styleOfCode(code string) numberStyle {
	code = strings.ToLower(code)
	bare, _, _ := strings.Cut(decoration().ReplaceAllString(code, ""), ";")
	sections := strings.Split(code, ";")
	if match := upperLimit().FindStringSubmatch(code); match != nil && len(sections) > 1 && paddedWidth(sections[0]) > 1 {
		limit, _ := strconv.ParseFloat(match[2], 64)
		return numberStyle{width: paddedWidth(sections[0]), widthAbove: paddedWidth(sections[1]),
			limit: limit - float64(oneIf(match[1] == "<"))}
	}
	if width := paddedWidth(sections[0]); width > 1 && !strings.ContainsAny(code, "<>=") {
		return numberStyle{width: width, widthAbove: width}
	}
	if strings.Contains(bare, "%") {
		return numberStyle{percent: true}
	}
	// Programs other than Excel leave a unit unquoted, as in 0.0 days.
	if strings.ContainsAny(strings.ReplaceAll(strings.TrimRight(bare, "0"), "s.0", "s"), "0#?") &&
		!strings.Contains(bare, ":") {
		return numberStyle{}
	}
	style := numberStyle{elapsed: elapsedUnit().MatchString(code)}
	style.clock = style.elapsed || strings.ContainsAny(bare, "hs")
	style.date = strings.ContainsAny(bare, "yd") || !style.clock && strings.Contains(bare, "m")
	return style
}

// numberCell reads a stored number by its style, and keeps its text in texts.
func (w *workbook) numberCell(stored []byte, style numberStyle, texts *[]byte) cell {
	value, err := strconv.ParseFloat(string(stored), 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return cell{errorCell, stored}
	}
	start, kind := len(*texts), numberCell
	if style.percent {
		kind = percentCell
	}
	switch at, isDate := serialTime(value, w.date1904); {
	case style.date && isDate && style.clock, style.date && isDate && value != math.Floor(value):
		*texts, kind = vector.AppendTimestamp(*texts, at), timeCell
	case style.date && isDate:
		*texts, kind = vector.AppendDate(*texts, at), timeCell
	case style.clock && !style.elapsed && isDate && value >= 1:
		*texts, kind = vector.AppendTimestamp(*texts, at), timeCell
	case style.clock && value >= 0 && value < 1e6:
		*texts, kind = appendDuration(*texts, value), timeCell
	case isDigits(stored):
		*texts = append(append(*texts, bytes.Repeat([]byte("0"), max(0, style.widthOf(value)-len(stored)))...), stored...)
	case isDigits(bytes.TrimPrefix(stored, []byte("-"))):
		*texts = append(*texts, stored...)
	default:
		// A workbook spells 0.1 as 0.10000000000000001.
		*texts = vector.AppendDouble(*texts, value)
	}
	return cell{kind, (*texts)[start:]}
}

// serialTime reads a count of days.
func serialTime(days float64, from1904 bool) (time.Time, bool) {
	const phantomLeapDay, pastLastDay = 60, 2958466
	epoch := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	switch {
	case days < 0 || days >= pastLastDay:
		return time.Time{}, false
	case from1904:
		epoch = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	case days < 1 || math.Floor(days) == phantomLeapDay:
		return time.Time{}, false
	case days < phantomLeapDay:
		// Spreadsheets count a 29 February 1900, which never was.
		epoch = epoch.AddDate(0, 0, 1)
	}
	whole, fraction := math.Modf(days)
	at := epoch.AddDate(0, 0, int(whole)).Add(spanOf(fraction))
	return at, at.Year() <= 9999
}

// spanOf reads days to the millisecond, which is as fine as a spreadsheet's clock goes.
func spanOf(days float64) time.Duration {
	return time.Duration(math.Round(days*secondsPerDay*1000)) * time.Millisecond
}

// appendDuration spells a time of day or a span as 36:05:00.
func appendDuration(to []byte, days float64) []byte {
	whole, fraction := math.Modf(days)
	span := spanOf(fraction)
	to = fmt.Appendf(to, "%02d", int(whole)*24+int(span/time.Hour))
	return time.Time{}.Add(span).AppendFormat(to, ":04:05.999")
}
