package records

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/filespec"
)

const (
	secondsPerDay   = 24 * 60 * 60
	microsPerSecond = int64(time.Second / time.Microsecond)
	microsPerDay    = secondsPerDay * microsPerSecond
	// Every engine holds the years 1 to 9999.
	firstMicro = -62135596800 * microsPerSecond
	endMicro   = 253402300800 * microsPerSecond
)

var (
	notTime = &fault{
		"is not a date or a time in a known spelling",
		"give the column a `format`, such as \"%d/%m/%Y\", or list the value in `null_values`",
	}
	bareSerial = &fault{
		"is not a date, though it may be a spreadsheet's serial number for one",
		"if it is, give the column `format: serial`; if not, its own `format`",
	}
	needsFormat = &fault{
		"could have the day first or the month first",
		"give the column a `format`, such as \"%d/%m/%Y\" or \"%m/%d/%Y\"",
	}
	noSuchTime = &fault{"is not a date or a time that exists", nullHint}
	tooPrecise = &fault{"is more precise than the microsecond that a timestamp holds", "declare the column's `type` as text"}
	hasClock   = &fault{"has a time of day, which a date would drop", "declare the column's `type` as timestamp"}
)

var serialNumber = lazy.Regexp(`^\d{5}([.,]\d+)?$`)

// moment is a time as it was written.
type moment struct {
	// micros counts from 1970: in UTC if zoned, and on the writer's clock if not.
	micros int64
	zoned  bool
}

// timeReader reads the dates or timestamps of one column.
type timeReader struct {
	format *timeFormat
	zone   *time.Location
	// century is the column's, or 0.
	century int
	// isSerial is `format: serial`, and from1904 says that the workbook counts its days from then.
	isSerial, from1904 bool
	// Clock times from steadyFrom to steadyUntil, in seconds, are known to have steadyOffset.
	steadyFrom, steadyUntil, steadyOffset int64
}

func newTimeReader(format string, zone *time.Location) *timeReader {
	r := &timeReader{isSerial: format == filespec.Serial}
	if format != "" && !r.isSerial {
		r.format = newTimeFormat(format)
	}
	if zone != time.UTC {
		r.zone = zone
	}
	return r
}

func (r *timeReader) read(c cell) (moment, *fault) {
	if r.isSerial && c.kind != timeCell && dayCount().Match(c.text) {
		return r.readSerial(c.text)
	}
	if r.format == nil || c.kind == timeCell {
		m, why := parseMoment(c.text, true)
		if why == notTime && serialNumber().Match(c.text) {
			why = bareSerial
		}
		return m, why
	}
	m, why := r.format.parse(string(c.text), r.century)
	if why == r.format.mismatch && !r.format.swapsISO {
		// A format settles what is ambiguous, and does not forbid what is not.
		if m, unknown := parseMoment(c.text, false); unknown == nil {
			return m, nil
		}
	}
	return m, why
}

var dayCount = lazy.Regexp(`^\d{1,7}([.,]\d+)?$`)

func (r *timeReader) readSerial(text []byte) (moment, *fault) {
	days, _ := strconv.ParseFloat(strings.Replace(string(text), ",", ".", 1), 64) // It matches dayCount.
	at, exists := serialTime(days, r.from1904)
	switch {
	case !exists:
		return moment{}, noSuchTime
	case groupedDays().Match(text):
		return moment{}, &fault{"has a mark that could be decimal or could group thousands", "write it without grouping"}
	}
	return moment{micros: at.UnixMicro()}, nil
}

// groupedDays matches 45,355, which is either a day in 2024 or a time in 1900.
var groupedDays = lazy.Regexp(`^\d\d[.,]\d{3}$`)

// date returns days since 1970.
func (r *timeReader) date(c cell) (int64, *fault) {
	m, why := r.read(c)
	switch {
	case why != nil:
		return 0, why
	case m.micros%microsPerDay != 0:
		return 0, hasClock
	case m.micros < firstMicro || m.micros >= endMicro:
		return 0, noSuchTime
	}
	return m.micros / microsPerDay, nil
}

// timestamp returns UTC microseconds since 1970.
func (r *timeReader) timestamp(c cell) (int64, *fault) {
	m, why := r.read(c)
	if why == nil && !m.zoned && r.zone != nil {
		var offset int64
		offset, why = r.offsetAt(time.UnixMicro(m.micros).Unix())
		m.micros -= offset * microsPerSecond
	}
	if why == nil && (m.micros < firstMicro || m.micros >= endMicro) {
		why = noSuchTime
	}
	return m.micros, why
}

// offsetAt returns the zone's offset at a time on its clocks, unless they skipped that time or showed it twice.
func (r *timeReader) offsetAt(clock int64) (int64, *fault) {
	if clock >= r.steadyFrom && clock < r.steadyUntil {
		return r.steadyOffset, nil
	}
	offsetOf := func(instant int64) int64 {
		_, offset := time.Unix(instant, 0).In(r.zone).Zone()
		return int64(offset)
	}
	before, after := offsetOf(clock-secondsPerDay), offsetOf(clock+2*secondsPerDay)
	fitsBefore, fitsAfter := offsetOf(clock-before) == before, offsetOf(clock-after) == after
	const hint = "write it with its offset, or check the source's `timezone`"
	switch {
	case before == after:
		r.steadyFrom, r.steadyUntil, r.steadyOffset = clock, clock+secondsPerDay, before
		return before, nil
	case fitsBefore && fitsAfter:
		return 0, &fault{fmt.Sprintf("is ambiguous in %s, whose clocks showed it twice", r.zone), hint}
	case fitsBefore:
		return before, nil
	case fitsAfter:
		return after, nil
	}
	return 0, &fault{fmt.Sprintf("does not exist in %s, whose clocks skipped it", r.zone), hint}
}

// ParseTime reads a time as a timestamp column would: by a strftime format if
// one is given, and in zone (nil for UTC) if the text names none.
func ParseTime(text, format string, zone *time.Location) (time.Time, error) {
	micros, why := newTimeReader(format, zone).timestamp(cell{textCell, trimSpace([]byte(text))})
	if why != nil {
		return time.Time{}, errors.New(quoted(text) + " " + why.cause)
	}
	return time.UnixMicro(micros).UTC(), nil
}
