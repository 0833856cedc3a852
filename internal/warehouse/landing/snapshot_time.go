package landing

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/xform/xform/internal/diag"
	"github.com/xform/xform/internal/lazy"
	"github.com/xform/xform/internal/project/model"
	"github.com/xform/xform/internal/warehouse/ledger"
	"github.com/xform/xform/internal/warehouse/records"
)

// date gives a load its version and, unless a user has, its snapshot time. On an error it changes nothing.
func date(rule model.SnapshotTime, l *ledger.Load) error {
	at, err := snapshotTime(rule, l)
	if err != nil {
		return err
	}
	if !l.TimeWasSet {
		l.SnapshotTime = at
	}
	l.Version = ""
	if rule.VersionGroup > 0 {
		if match := matchName(rule.Pattern, l.File); match != nil {
			l.Version = sortableVersion(match[rule.VersionGroup])
		}
	}
	return nil
}

var digitRun = lazy.Regexp(`\d+`)

// sortableVersion puts v10 after v9. In hexadecimal, it sorts the same under any collation.
func sortableVersion(version string) string {
	return hex.EncodeToString([]byte(digitRun().ReplaceAllStringFunc(strings.ToLower(version), func(number string) string {
		return fmt.Sprintf("%020s", number)
	})))
}

// matchName tries a pattern on a file's name, and then on its whole path.
func matchName(pattern *regexp.Regexp, file string) []string {
	if match := pattern.FindStringSubmatch(path.Base(file)); match != nil {
		return match
	}
	return pattern.FindStringSubmatch(file)
}

// snapshotTime says when a load's content was true.
func snapshotTime(rule model.SnapshotTime, l *ledger.Load) (time.Time, error) {
	at := l.LoadedAt
	switch rule.From {
	case model.SnapshotFromModified:
		at = l.ModifiedAt
	case model.SnapshotFromFilename:
		var err error
		at, err = timeInName(rule, l.File)
		if archive := l.Reading.Original.Archive; err != nil && archive != "" {
			at, err = timeInName(rule, archive)
		}
		if err != nil {
			return at, err
		}
	}
	at = at.UTC().Add(rule.Offset).Truncate(time.Microsecond)
	if rule.SnapToMidnight {
		at = at.Truncate(24 * time.Hour)
	}
	return at, nil
}

func timeInName(rule model.SnapshotTime, file string) (time.Time, error) {
	refuse := func(message, hint string) (time.Time, error) {
		return time.Time{}, &diag.Diagnostic{Position: diag.Position{File: file}, Message: message, Hint: hint}
	}
	text := path.Base(file)
	if rule.Pattern != nil {
		match := matchName(rule.Pattern, file)
		if match == nil {
			return refuse(fmt.Sprintf("the file's name does not match the snapshot_time pattern %s", rule.Pattern),
				"rename the file, or change the pattern or files")
		}
		text = match[1]
	}
	if rule.Format != "" {
		at, err := records.ParseTime(text, rule.Format, time.UTC)
		if err != nil {
			return refuse(fmt.Sprintf("%q in the file's name does not fit the snapshot_time format %q", text, rule.Format),
				"rename the file, or change the format")
		}
		return at, nil
	}
	at, found := firstDate(text)
	if !found {
		return refuse("snapshot_time is filename, but the file's name holds no valid date as YYYY-MM-DD or YYYYMMDD",
			"rename the file, or give snapshot_time a pattern and a format")
	}
	return at, nil
}

var (
	// A run of digits is taken whole, so that no date is found inside a longer number.
	dateOrNumber = lazy.Regexp(`\d{4}-\d\d-\d\d|\d+`)
	timeOfDay    = lazy.Regexp(`^[T_](\d{6})(?:\D|$)`)
)

// firstDate finds the first YYYY-MM-DD or YYYYMMDD in a name, with the time that follows it.
func firstDate(name string) (time.Time, bool) {
	for _, span := range dateOrNumber().FindAllStringIndex(name, -1) {
		text := name[span[0]:span[1]]
		digits := strings.ReplaceAll(text, "-", "")
		if len(digits) != len("YYYYMMDD") && len(digits) != len("YYYYMMDDHHMM") && len(digits) != len("YYYYMMDDHHMMSS") {
			continue
		}
		day, err := time.Parse("20060102", digits[:8])
		hasDashes := text != digits
		if err != nil && hasDashes {
			return time.Time{}, false
		}
		// Eight digits that give a far-off year are more likely an account's number.
		if err != nil || !hasDashes && (day.Year() < 1900 || day.Year() > 2199) {
			continue
		}
		var clock string
		if match := timeOfDay().FindStringSubmatch(name[span[1]:]); match != nil {
			clock = match[1]
		}
		if at, err := time.Parse("20060102150405", digits[:8]+cmp.Or(clock, "000000")); err == nil {
			return at, true
		}
		return day, true
	}
	return time.Time{}, false
}
