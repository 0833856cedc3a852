package guide

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/warehouse/records"
)

// series is a file's name, taken apart at its date.
type series struct {
	before, after string
	// wild stands for the date in a glob.
	wild string
	// pattern and format read the date. They are empty for one that `snapshot_time: filename` finds by itself.
	pattern, format string
}

const (
	yearPattern  = `(?:19|20)\d\d`
	monthPattern = `(?:0[1-9]|1[0-2])`
	monthWord    = `(?i:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:tember)?|` +
		`oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)`
)

// stamps are the ways in which names give a day or a month. Each has the date as its first group.
var stamps = []lazy.Pattern{
	lazy.Regexp(`(?:^|\D)((?:` + yearPattern + `-\d\d-\d\d|` + yearPattern + `\d{4})(?:[T_]\d{6})?)(?:\D|$)`),
	lazy.Regexp(`(?:^|\D)(` + yearPattern + `[_.]` + monthPattern + `[_.]\d\d)(?:\D|$)`),
	lazy.Regexp(`(?:^|\D)(` + yearPattern + `[-_.]?` + monthPattern + `)(?:[^-_.\d]|[-_.]\D|$)`),
	lazy.Regexp(`(?:^|(?:^|\D)[-_. ])(` + monthPattern + `[-_.]` + yearPattern + `)(?:[^-_.\d]|[-_.]\D|$)`),
	lazy.Regexp(`(?:^|[^\pL])(` + monthWord + `[-_ ]?` + yearPattern + `)(?:\D|$)`),
	lazy.Regexp(`(?:^|\D)(` + yearPattern + `[-_ ]?` + monthWord + `)(?:[^\pL]|$)`),
}

var (
	digit     = lazy.Regexp(`\d`)
	letters   = lazy.Regexp(`[A-Za-z]{3,}`)
	stampPart = lazy.Regexp(yearPattern + `|\d\d|[A-Za-z]+`)
	// dayWithYearLast is no stamp, since a later name could have the day or the month first.
	dayWithYearLast = lazy.Regexp(`(?:^|\D)(\d\d?[-_.]\d\d?[-_.]` + yearPattern + `)(?:\D|$)`)
)

// seriesOf returns nil for a name that holds no date.
func seriesOf(name string) *series {
	for i, stamp := range stamps {
		at := stamp().FindStringSubmatchIndex(name)
		if at == nil {
			continue
		}
		date := name[at[2]:at[3]]
		s := &series{before: name[:at[2]], after: name[at[3]:]}
		s.wild = letters().ReplaceAllString(digit().ReplaceAllString(date, "?"), "*")
		if i == 0 {
			if _, err := time.Parse("20060102", strings.ReplaceAll(date, "-", "")[:len("YYYYMMDD")]); err != nil {
				return nil
			}
			return s
		}
		s.format = formatOfStamp(date)
		s.pattern = "^" + regexp.QuoteMeta(s.before) + "(" + s.wildPattern(`\d`, `[A-Za-z]+`) + ")"
		if _, err := records.ParseTime(date, s.format, nil); err == nil {
			return s
		}
	}
	return nil
}

func formatOfStamp(date string) string {
	numbered := []string{"%m", "%d"}
	return stampPart().ReplaceAllStringFunc(date, func(part string) (directive string) {
		switch {
		case part[0] > '9':
			return "%b"
		case len(part) == len("YYYY"):
			return "%Y"
		}
		directive, numbered = numbered[0], numbered[1:]
		return directive
	})
}

// wildPattern spells wild as a regular expression, with one for each of its two wildcards.
func (s *series) wildPattern(one, many string) string {
	return strings.NewReplacer(`\?`, one, `\*`, many).Replace(regexp.QuoteMeta(s.wild))
}

// check says why a load would not find the date in another name that the series' glob matches.
func (s *series) check(name string) error {
	if other := seriesOf(name); other == nil || other.format != s.format || other.before != s.before {
		return fmt.Errorf("%s has no such date in its name", name)
	}
	return nil
}

// choosePattern widens a dated file's name to its whole series, if all of that reads the same way.
func (s *session) choosePattern(ctx context.Context) {
	s.source.files = s.shown
	folder, name := path.Split(s.shown)
	dated := seriesOf(name)
	if s.source.series = dated; dated == nil {
		if day := dayWithYearLast().FindStringSubmatch(name); day != nil {
			s.warnf("for a series, give `files` a wildcard, and `snapshot_time` a pattern and a format",
				"only this file is taken, since the date %s in its name has the year last", day[1])
		}
		return
	}
	glob := folder + dated.before + dated.wild + dated.after
	matches := regexp.MustCompile(
		"^" + regexp.QuoteMeta(dated.before) + dated.wildPattern(".", ".*") + regexp.QuoteMeta(dated.after) + "$")
	entries, _ := os.ReadDir(filepath.Dir(s.Path)) // A folder that cannot be listed shows no other file.
	for _, entry := range entries {
		other := entry.Name()
		if other == name || !matches.MatchString(other) {
			continue
		}
		err := dated.check(other)
		if err == nil {
			err = readWhole(ctx, filepath.Join(filepath.Dir(s.Path), other), folder+other, s.source.reading)
		}
		if err != nil {
			reason, _, _ := strings.Cut(err.Error(), "\n")
			s.warnf("adjust `columns`, then set `files` to "+glob,
				"only this file is taken, since another of its series reads differently: %s", reason)
			return
		}
	}
	s.source.files = glob
}
