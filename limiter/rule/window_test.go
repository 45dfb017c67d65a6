package rule

import (
	"testing"
	"time"
	_ "time/tzdata"
)

func TestWindowsPrintCanonically(t *testing.T) {
	for typed, want := range map[string]string{
		"500ms": "500ms", "1.5s": "1.5s", "60s": "1m", "10s": "10s", "600s": "10m", "90m": "1h30m", "3630s": "1h30s",
		"10h": "10h", "24h": "1d", "1.5d": "36h", "366d": "366d", "@080000": "@0800", "@0000": "@0000", "@235959": "@235959",
	} {
		if w, err := ParseWindow(typed); err != nil || w.String() != want {
			t.Errorf("%s prints as %s, %v; want %s", typed, w, err, want)
		}
	}
}

func TestBounds(t *testing.T) {
	const layout = "2006-01-02 15:04:05.999"
	for _, tc := range []struct{ name, window, zone, at, start, end string }{
		{"second", "1s", "UTC", "2026-03-01 12:00:00.9", "2026-03-01 12:00:00", "2026-03-01 12:00:01"},
		{"odd minutes count from the epoch", "7m", "UTC", "1970-01-01 00:15:00", "1970-01-01 00:14:00", "1970-01-01 00:21:00"},
		{"weeks turn on Thursday", "7d", "UTC", "2026-03-01 12:00:00", "2026-02-26 00:00:00", "2026-03-05 00:00:00"},
		{"days ignore the zone", "1d", "Asia/Tokyo", "2026-03-01 23:00:00", "2026-03-01 00:00:00", "2026-03-02 00:00:00"},
		{"on the reset", "@0800", "Asia/Shanghai", "2026-03-01 00:00:00", "2026-03-01 00:00:00", "2026-03-02 00:00:00"},
		{"before the reset", "@0800", "Asia/Shanghai", "2026-02-28 23:59:59.999", "2026-02-28 00:00:00", "2026-03-01 00:00:00"},
		{"short day", "@0800", "Europe/Berlin", "2026-03-29 03:00:00", "2026-03-28 07:00:00", "2026-03-29 06:00:00"},
		{"long day", "@0800", "Europe/Berlin", "2026-10-25 06:30:00", "2026-10-24 06:00:00", "2026-10-25 07:00:00"},
	} {
		w, _ := ParseWindow(tc.window)
		zone, _ := time.LoadLocation(tc.zone)
		at, _ := time.Parse(layout, tc.at)
		if start, end := w.Bounds(at, zone); start.UTC().Format(layout) != tc.start || end.UTC().Format(layout) != tc.end {
			t.Errorf("%s: got %s to %s", tc.name, start.UTC(), end.UTC())
		}
	}
}

func TestDailyWindowsFollowEachOtherWhenTheResetIsSkippedOrRepeated(t *testing.T) {
	for name, window := range map[string]string{"America/New_York": "@0230", "Europe/Berlin": "@0230", "America/Havana": "@0000"} {
		zone, _ := time.LoadLocation(name)
		w, _ := ParseWindow(window)
		start, end := w.Bounds(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), zone)
		for at := start; at.Year() < 2027; at = at.Add(30 * time.Minute) {
			s, e := w.Bounds(at, zone)
			if at.Before(end) && !s.Equal(start) || !at.Before(end) && !s.Equal(end) || e.Sub(s) < 23*time.Hour || !e.After(at) {
				t.Fatalf("%s at %s: %s to %s after %s to %s", name, at, s, e, start, end)
			}
			start, end = s, e
		}
	}
}
