package filespec

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"

	"github.com/xform/xform/internal/lazy"
)

// TimeFormat is a strftime format, taken apart.
type TimeFormat struct {
	// Layout is the format without padding flags, as in %-d, which mean nothing to a reader.
	Layout string
	// Directives holds the letter of each directive, in order.
	Directives string
}

var (
	directivePattern = lazy.Regexp(`%[-_0^#]?(:*.)`)
	shorthands       = strings.NewReplacer("F", "Ymd", "D", "mdy", "x", "mdy", "T", "HMS", "X", "HMS", "R", "HM",
		"r", "IMSp", "c", "abdHMSY", "+", "abdHMSZY", "v", "dbY", "e", "d")
)

// NewTimeFormat takes a strftime format apart.
func NewTimeFormat(format string) TimeFormat {
	var letters strings.Builder
	for _, match := range directivePattern().FindAllStringSubmatch(format, -1) {
		letters.WriteString(match[1])
	}
	return TimeFormat{directivePattern().ReplaceAllString(format, "%$1"), shorthands.Replace(letters.String())}
}

// Has reports whether the format has any of some directives.
func (f TimeFormat) Has(directives string) bool { return strings.ContainsAny(f.Directives, directives) }

// CheckTimeFormat says why a strftime format cannot be used to read dates.
func CheckTimeFormat(format string) error {
	f := NewTimeFormat(format)
	switch {
	case f.Directives == "":
		return fmt.Errorf("%q is not a strftime format, such as \"%%d/%%m/%%Y\"", format)
	case !f.Has("YyGgs"):
		return fmt.Errorf("the format %q has no year (%%Y or %%y)", format)
	case f.Has("d") && !f.Has("mbBh"):
		return fmt.Errorf("the format %q has a day and no month (%%m; %%M is the minute)", format)
	case f.Has("Il") && !f.Has("pP"):
		return fmt.Errorf("the format %q has a 12-hour clock and no %%p (%%H is the 24-hour clock)", format)
	}
	for _, letter := range "YmdHMS" {
		if strings.Count(f.Directives, string(letter)) > 1 {
			return fmt.Errorf("the format %q has %%%c twice (%%m is the month, and %%M the minute)", format, letter)
		}
	}
	sample := timefmt.Format(time.Date(2024, time.November, 23, 14, 35, 46, 0, time.UTC), f.Layout)
	if _, err := timefmt.Parse(sample, f.Layout); err != nil {
		return fmt.Errorf("the format %q cannot be read: %w", format, errors.Unwrap(err))
	}
	return nil
}
