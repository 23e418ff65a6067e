package when

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// longest keeps sums of durations and times far from overflow.
const longest = 100 * 365 * 24 * time.Hour

const number = `\d+(?:\.\d+)?`

var (
	bareNumber = regexp.MustCompile(`^` + number + `$`)
	lengthForm = regexp.MustCompile(`^(?:(` + number + `)d ?)?((?:` + number + `(?:h|ms|m|s) ?)*)$`)
)

// ParseInterval reads a heartbeat's interval, such as "30m", "1h15m" or "1d".
// A bare number is minutes.
func ParseInterval(text string) (time.Duration, error) {
	interval, err := parseLength(text, "m")
	if err == nil && interval == 0 {
		return 0, fmt.Errorf("the interval %q must be more than zero", text)
	}
	return interval, err
}

// ParseDuration reads the length of a wait, such as "30s", "2h" or "3d". A bare
// number is seconds.
func ParseDuration(text string) (time.Duration, error) {
	return parseLength(text, "s")
}

func parseLength(text, bareUnit string) (time.Duration, error) {
	length := strings.TrimSpace(text)
	if bareNumber.MatchString(length) {
		length += bareUnit
	}
	m := lengthForm.FindStringSubmatch(length)
	if m == nil || length == "" {
		return 0, fmt.Errorf(`%q is not a length of time like "30s", "5m", "1h15m" or "3d"`, text)
	}
	// Both parts are well formed, so only overflow can fail.
	daysAsHours, daysErr := time.ParseDuration(cmp.Or(m[1], "0") + "h")
	rest, restErr := time.ParseDuration(cmp.Or(strings.ReplaceAll(m[2], " ", ""), "0"))
	if daysErr != nil || restErr != nil || daysAsHours > (longest-rest)/24 {
		return 0, fmt.Errorf("%q is longer than the limit of 100 years", text)
	}
	return 24*daysAsHours + rest, nil
}
