// Package schedule reads cron expressions, and says what is due when.
package schedule

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/xform/xform/internal/lazy"
)

// Cron is a five-field cron expression.
type Cron struct {
	fields []string
	spec   *cron.SpecSchedule
}

// The places of the fields in an expression.
const (
	minuteField = iota
	hourField
	dayField
	monthField
	weekdayField
	fieldCount
)

var (
	parser      = cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow)
	rangeToLast = lazy.Regexp(`^([0-6])-7$`)
	// plainField is a spelling that every cron reads alike.
	plainField = lazy.Regexp(`^(\*|\d+(-\d+(/\d+)?)?(,\d+(-\d+(/\d+)?)?)*)$`)
)

// Parse reads an expression. Sunday is 0 or 7.
func Parse(expression string) (Cron, error) {
	fields := strings.Fields(expression)
	if len(fields) != fieldCount || strings.Contains(expression, "=") {
		return Cron{}, errors.New("it needs five fields: minute, hour, day of month, month and day of week")
	}
	weekdays := strings.Split(fields[weekdayField], ",")
	for i, item := range weekdays {
		if weekdays[i] = rangeToLast().ReplaceAllString(item, "$1-6,0"); item == "7" {
			weekdays[i] = "0"
		}
	}
	parsed, err := parser.Parse(strings.Join(fields[:weekdayField], " ") + " " + strings.Join(weekdays, ","))
	if err != nil {
		return Cron{}, err
	}
	c := Cron{fields: fields, spec: parsed.(*cron.SpecSchedule)}
	if !c.everFires() {
		return Cron{}, errors.New("it would never run, as none of its months has that day")
	}
	return c, nil
}

// everFires looks only for a date that exists, since over the years each falls on every weekday.
func (c Cron) everFires() bool {
	const leapYear = 2024
	times := c.Times()
	return times.EitherDay || slices.ContainsFunc(times.Months, func(month int) bool {
		lastDay := time.Date(leapYear, time.Month(month+1), 0, 0, 0, 0, 0, time.UTC).Day()
		return slices.ContainsFunc(times.Days, func(day int) bool { return day <= lastDay })
	})
}

// Times are the values that each field of an expression allows.
type Times struct {
	Minutes, Hours, Days, Months, Weekdays []int
	// EitherDay says that a date needs one of Days and Weekdays, not both.
	EitherDay bool
}

// Times spells the expression out.
func (c Cron) Times() Times {
	s := c.spec
	return Times{members(s.Minute), members(s.Hour), members(s.Dom), members(s.Month), members(s.Dow), c.eitherDay()}
}

// String keeps the user's spelling of each field where all crons agree on its
// meaning, and lists the values where they do not.
func (c Cron) String() string {
	times := c.Times()
	fields := make([]string, fieldCount)
	for i, values := range [][]int{times.Minutes, times.Hours, times.Days, times.Months, times.Weekdays} {
		isDay := i == dayField || i == weekdayField
		switch field := c.fields[i]; {
		case field == "?", field == "*/1":
			fields[i] = "*"
		case plainField().MatchString(field), !isDay && strings.HasPrefix(field, "*/") && !strings.Contains(field, ","):
			fields[i] = field
		default:
			fields[i] = list(values)
		}
	}
	return strings.Join(fields, " ")
}

// The library marks a field that was given as * with its top bit.
const (
	starBit   = 63
	everyHour = 1<<24 - 1
)

func has(set uint64, value int) bool { return set>>value&1 == 1 }

func (c Cron) eitherDay() bool { return !has(c.spec.Dom, starBit) && !has(c.spec.Dow, starBit) }

func members(set uint64) []int {
	var values []int
	for value := range starBit {
		if has(set, value) {
			values = append(values, value)
		}
	}
	return values
}

func list(values []int) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = strconv.Itoa(value)
	}
	return strings.Join(texts, ",")
}

func (c Cron) matches(clock time.Time) bool {
	s := c.spec
	if !has(s.Minute, clock.Minute()) || !has(s.Hour, clock.Hour()) || !has(s.Month, int(clock.Month())) {
		return false
	}
	day, weekday := has(s.Dom, clock.Day()), has(s.Dow, int(clock.Weekday()))
	return day && weekday || c.eitherDay() && (day || weekday)
}

// LastFiring returns the latest minute in which the expression fires, of those
// that start after one instant and no later than another.
func (c Cron) LastFiring(zone *time.Location, after, until time.Time) (minute time.Time, fired bool) {
	for minute := until.Truncate(time.Minute); minute.After(after); minute = minute.Add(-time.Minute) {
		if c.firesAt(minute.In(zone)) {
			return minute, true
		}
	}
	return time.Time{}, false
}

// firesAt gives each reading of the clock to the first minute that reaches or
// passes it, so a change of the clocks neither skips nor repeats a time of day.
// An expression for every hour is an interval, and keeps its pace instead.
func (c Cron) firesAt(minute time.Time) bool {
	if c.spec.Hour&everyHour == everyHour {
		return c.matches(minute)
	}
	reached := reading(minute.Add(-time.Minute))
	if lastChange, _ := minute.ZoneBounds(); !lastChange.IsZero() {
		if before := reading(lastChange.Add(-time.Minute)); before.After(reached) {
			reached = before
		}
	}
	for clock := reading(minute); clock.After(reached); clock = clock.Add(-time.Minute) {
		if c.matches(clock) {
			return true
		}
	}
	return false
}

// reading is what a wall clock shows at an instant, as a time without a zone.
func reading(instant time.Time) time.Time {
	_, offset := instant.Zone()
	return instant.UTC().Add(time.Duration(offset) * time.Second)
}
