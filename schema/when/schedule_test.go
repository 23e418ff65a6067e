package when

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

const stamp = "2006-01-02T15:04-07:00"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestFiringsInUTC(t *testing.T) {
	saturday := time.Date(2027, time.January, 2, 9, 15, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"0 8 * * 1-5":              "2027-01-04 08:00:00, 2027-01-05 08:00:00",
		"0 8 * * 0":                "2027-01-03 08:00:00, 2027-01-10 08:00:00",
		"0 8 * * 7":                "2027-01-03 08:00:00, 2027-01-10 08:00:00",
		"0 8 * * 5-7":              "2027-01-03 08:00:00, 2027-01-08 08:00:00",
		"0 8 ? FEB MON":            "2027-02-01 08:00:00, 2027-02-08 08:00:00",
		"0 8 5 * 1":                "2027-01-04 08:00:00, 2027-01-05 08:00:00",
		"15 9 * * *":               "2027-01-03 09:15:00, 2027-01-04 09:15:00",
		"30 15 9 * * *":            "2027-01-02 09:15:30, 2027-01-03 09:15:30",
		"0 0 9 1 1 * 2040":         "2040-01-01 09:00:00, 0001-01-01 00:00:00",
		"0 9 1 1 * 2029-2030":      "2029-01-01 09:00:00, 2030-01-01 09:00:00",
		"0 9 1 1 * 2020":           "0001-01-01 00:00:00",
		"0 0 29 2 *":               "2028-02-29 00:00:00, 2032-02-29 00:00:00",
		"0 9 L * *":                "2027-01-31 09:00:00, 2027-02-28 09:00:00",
		"0 9 * * 1#2":              "2027-01-11 09:00:00, 2027-02-08 09:00:00",
		"@daily":                   "2027-01-03 00:00:00, 2027-01-04 00:00:00",
		"hourly":                   "2027-01-02 10:00:00, 2027-01-02 11:00:00",
		"Daily at 6PM":             "2027-01-02 18:00:00, 2027-01-03 18:00:00",
		"every day at 12am":        "2027-01-03 00:00:00",
		"daily at 12:30 pm":        "2027-01-02 12:30:00",
		"weekdays at 8":            "2027-01-04 08:00:00, 2027-01-05 08:00:00",
		"weekends at noon":         "2027-01-02 12:00:00, 2027-01-03 12:00:00, 2027-01-09 12:00:00",
		"mondays and thu at 17:45": "2027-01-04 17:45:00, 2027-01-07 17:45:00",
		"monthly":                  "2027-02-01 00:00:00",
		"every 15 minutes":         "2027-01-02 09:30:00, 2027-01-02 09:45:00",
		"every 60 minutes":         "2027-01-02 10:00:00, 2027-01-02 11:00:00",
		"every 6 hours":            "2027-01-02 12:00:00, 2027-01-02 18:00:00",
		"every 30 seconds":         "2027-01-02 09:15:30, 2027-01-02 09:16:00",
	} {
		schedule, err := ParseSchedule(text)
		if err != nil {
			t.Error(err)
			continue
		}
		at := saturday
		for firing := range strings.SplitSeq(want, ", ") {
			if at = schedule.Next(at, time.UTC); at.Format(time.DateTime) != firing {
				t.Errorf("%s fired at %s, want %s", schedule, at, firing)
			}
		}
	}
}

func TestFiringsWhenTheClocksChange(t *testing.T) {
	for _, c := range []struct{ name, zone, cron, times string }{
		{"skipped", "America/New_York", "30 2 * * *", "2027-03-13T02:30-05:00 2027-03-14T03:00-04:00 2027-03-15T02:30-04:00"},
		{"skipped onto another", "America/New_York", "0 2,3 * * *", "2027-03-13T03:00-05:00 2027-03-14T03:00-04:00 2027-03-15T02:00-04:00"},
		{"repeated", "America/New_York", "30 1 * * *", "2027-11-06T01:30-04:00 2027-11-07T01:30-04:00 2027-11-08T01:30-05:00"},
		{"asked during the repeat", "America/New_York", "30 1 * * *", "2027-11-07T01:10-05:00 2027-11-08T01:30-05:00"},
		{"just after the repeat", "Europe/Berlin", "0 3 * * *", "2027-10-30T03:00+02:00 2027-10-31T03:00+01:00"},
		{"midnight skipped", "America/Santiago", "0 0 * * *", "2024-09-07T00:00-04:00 2024-09-08T01:00-03:00 2024-09-09T00:00-03:00"},
		{"midnight repeated", "America/Havana", "0 0 * * *", "2024-11-02T00:00-04:00 2024-11-03T00:00-04:00 2024-11-04T00:00-05:00"},
		{"back across midnight", "America/Santiago", "30 23 * * *", "2024-04-06T12:00-03:00 2024-04-06T23:30-03:00 2024-04-07T23:30-04:00"},
		{"half hour skipped", "Australia/Lord_Howe", "15 2 * * *", "2027-10-02T02:15+10:30 2027-10-03T02:30+11:00 2027-10-04T02:15+11:00"},
		{"half hour repeated", "Australia/Lord_Howe", "45 1 * * *", "2027-04-03T01:45+11:00 2027-04-04T01:45+11:00 2027-04-05T01:45+10:30"},
		{"pace in spring", "Europe/Berlin", "*/15 * * * *", "2027-03-28T01:45+01:00 2027-03-28T03:00+02:00 2027-03-28T03:15+02:00"},
		{"pace in autumn", "Europe/Berlin", "*/15 * * * *", "2027-10-31T02:45+02:00 2027-10-31T02:00+01:00 2027-10-31T02:15+01:00"},
		{"end of a leap year", "Europe/Berlin", "0 9 * * *", "2040-12-30T09:00+01:00 2040-12-31T09:00+01:00 2041-01-01T09:00+01:00"},
		{"across many changes", "Europe/Berlin", "0 9 1 7 * 2050", "2027-01-01T00:00+01:00 2050-07-01T09:00+02:00"},
	} {
		zone, schedule, times := must(time.LoadLocation(c.zone)), must(ParseSchedule(c.cron)), strings.Fields(c.times)
		for i, want := range times[1:] {
			if got := schedule.Next(must(time.Parse(stamp, times[i])), zone).Format(stamp); got != want {
				t.Errorf("%s: after %s got %s, want %s", c.name, times[i], got, want)
			}
		}
	}
}

func TestADailyTimeFiresOnceOnEachDay(t *testing.T) {
	zones := []string{"Europe/Berlin", "Europe/Dublin", "America/Havana", "America/Santiago", "Australia/Lord_Howe", "Africa/Casablanca", "Asia/Kolkata"}
	rapid.Check(t, func(t *rapid.T) {
		zone := must(time.LoadLocation(rapid.SampledFrom(zones).Draw(t, "zone")))
		schedule := must(ParseSchedule("daily at " + rapid.StringMatching(`(0[0-3]|23):[0-5][05]`).Draw(t, "time")))
		year := rapid.IntRange(2020, 2060).Draw(t, "year")
		at := time.Date(year, time.January, 1, 0, 0, -1, 0, zone)
		for day := range 370 {
			at = schedule.Next(at, zone)
			if want := time.Date(year, time.January, 1+day, 0, 0, 0, 0, time.UTC); at.YearDay() != want.YearDay() {
				t.Fatalf("fired at %s, want a time on %s", at, want.Format(time.DateOnly))
			}
		}
	})
}

func TestParseScheduleRefuses(t *testing.T) {
	for text, part := range map[string]string{
		"":                         "write cron",
		"now and then":             "write cron",
		"0 0 30 2 *":               "never fire",
		"0 0 29 2 * 2027":          "never fire",
		", * * * *":                "never fire",
		"0 8 * *":                  "fields",
		"60 8 * * *":               "60",
		"0 8 * * * 1-2000000000":   "out of range",
		"daily at 13pm":            "time of day",
		"daily at 24":              "time of day",
		"every 45 minutes":         "heartbeat",
		"every 0 hours":            "heartbeat",
		"@every 1h":                "heartbeat",
		"TZ=Asia/Tokyo 0 8 * * * ": "timezone",
	} {
		if _, err := ParseSchedule(text); err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("ParseSchedule(%q): got error %v, want one with %q", text, err, part)
		}
	}
}

func BenchmarkNext(b *testing.B) {
	schedule, zone := must(ParseSchedule("0 8 * * 1-5")), must(time.LoadLocation("Europe/Berlin"))
	after := time.Date(2027, time.January, 2, 9, 15, 0, 0, zone)
	for b.Loop() {
		schedule.Next(after, zone)
	}
}
