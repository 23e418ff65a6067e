package when

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	pacePhrase  = regexp.MustCompile(`^every (?:(\d+) ?)?(second|minute|min|hour)s?$`)
	clockPhrase = regexp.MustCompile(`^(\d\d?)(?::([0-5]\d))? ?(am|pm)?$`)
	daySplitter = regexp.MustCompile(`,? and |, ?`)
)

// phraseToCron translates a phrase that is in lower case with single spaces.
func phraseToCron(phrase string) (string, error) {
	if phrase == "hourly" {
		phrase = "every hour"
	}
	if m := pacePhrase.FindStringSubmatch(phrase); m != nil {
		return paceToCron(cmp.Or(m[1], "1"), m[2])
	}
	days, clock, _ := strings.Cut(phrase, " at ")
	date, ok := daysToCron(days)
	if !ok {
		return "", errors.New(`write cron like "0 8 * * 1-5", or a phrase like "hourly", "daily at 6pm", "weekdays at 8" or "every 15 minutes"`)
	}
	hour, minute, ok := parseClock(cmp.Or(clock, "midnight"))
	if !ok {
		return "", fmt.Errorf(`%q is not a time of day like "8", "6pm" or "18:30"`, clock)
	}
	return fmt.Sprintf("%d %d %s", minute, hour, date), nil
}

func paceToCron(count, unit string) (string, error) {
	form, cycle := "*/%d * * * *", 60
	switch unit {
	case "second":
		form = "*/%d * * * * *"
	case "hour":
		form, cycle = "0 */%d * * *", 24
	}
	n, err := strconv.Atoi(count)
	if err != nil || n == 0 || cycle%n != 0 {
		return "", fmt.Errorf("%s doesn't divide %d, so the gaps would be uneven; use a heartbeat", count, cycle)
	}
	if n == cycle {
		return strings.Replace(form, "*/%d", "0", 1), nil
	}
	return fmt.Sprintf(form, n), nil
}

// daysToCron returns cron's three date fields.
func daysToCron(days string) (string, bool) {
	for _, filler := range []string{"every ", "weekly on ", "on "} {
		days = strings.TrimPrefix(days, filler)
	}
	switch days {
	case "daily", "day":
		return "* * *", true
	case "weekdays", "weekday":
		return "* * 1-5", true
	case "weekends", "weekend":
		return "* * 0,6", true
	case "weekly", "week":
		return "* * 0", true
	case "monthly", "month":
		return "1 * *", true
	case "yearly", "annually", "year":
		return "1 1 *", true
	}
	var numbers []string
	for _, name := range daySplitter.Split(days, -1) {
		day, ok := parseWeekday(name)
		if !ok {
			return "", false
		}
		numbers = append(numbers, strconv.Itoa(int(day)))
	}
	return "* * " + strings.Join(numbers, ","), true
}

func parseWeekday(name string) (time.Weekday, bool) {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if len(name) >= 3 && strings.HasPrefix(strings.ToLower(day.String())+"s", name) {
			return day, true
		}
	}
	return 0, false
}

func parseClock(clock string) (hour, minute int, ok bool) {
	switch clock {
	case "midnight":
		return 0, 0, true
	case "noon":
		return 12, 0, true
	}
	m := clockPhrase.FindStringSubmatch(clock)
	if m == nil {
		return 0, 0, false
	}
	hour, minute = digits(m[1]), digits(m[2])
	onDial := 1 <= hour && hour <= 12
	switch m[3] {
	case "am":
		return hour % 12, minute, onDial
	case "pm":
		return hour%12 + 12, minute, onDial
	}
	return hour, minute, hour < 24
}

// digits reads the few digits that a pattern has matched. None is zero.
func digits(matched string) int {
	n, _ := strconv.Atoi(matched)
	return n
}
