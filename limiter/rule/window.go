package rule

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	day       = 24 * time.Hour
	minWindow = time.Millisecond
	maxWindow = 366 * day

	windowExamples = "write 500ms, 1s, 1h30m, 7d or @0800"
)

// Window is the time over which a rule counts: a length, or a day that turns at a set time.
// Windows that mean the same are equal. The zero Window is no window.
type Window struct {
	length time.Duration
	daily  bool
	reset  int32 // seconds after midnight on the wall clock, when daily
}

// Every returns the window of the given length. Rule.Validate checks its range.
func Every(length time.Duration) Window { return Window{length: length} }

var (
	daysForm   = regexp.MustCompile(`^\d*\.?\d+d$`)
	dailyForm  = regexp.MustCompile(`^@([01]\d|2[0-3])([0-5]\d)([0-5]\d)?$`)
	mixedForm  = regexp.MustCompile(`\dd\d|[hms]\d+d$`)
	numberForm = regexp.MustCompile(`^\d*\.?\d+$`)
)

// ParseWindow reads a Go duration ("1h30m"), days ("7d", "0.5d") or a daily reset ("@0800", "@080030").
func ParseWindow(text string) (Window, error) {
	text = strings.TrimSpace(text)
	switch {
	case strings.HasPrefix(text, "@"):
		return parseDaily(text)
	case strings.HasSuffix(text, "M"): // Binance's intervals use 1M for a month and its headers for a minute
		return Window{}, fieldError(FieldWindow, "%.40q could be minutes or months; write 1m or 30d", text)
	}
	length, err := parseLength(strings.ToLower(text))
	if err != nil {
		return Window{}, fieldError(FieldWindow, "%s", windowAdvice(text))
	}
	w := Every(length)
	if err := w.validate(); err != nil {
		return Window{}, err
	}
	return w, nil
}

func parseLength(text string) (time.Duration, error) {
	if !daysForm.MatchString(text) {
		return time.ParseDuration(text)
	}
	// Reading days as hours keeps the arithmetic in integers, and the cap keeps it from overflowing.
	hours, err := time.ParseDuration(strings.TrimSuffix(text, "d") + "h")
	return min(hours, maxWindow) * 24, err
}

func windowAdvice(text string) string {
	quoted := strconv.Quote(text[:min(len(text), 40)])
	switch {
	case text == "":
		return "missing; " + windowExamples
	case numberForm.MatchString(text):
		return quoted + " has no unit; " + windowExamples
	case strings.Contains(text, ","):
		return quoted + " has a comma; write a point, as in 1.5s"
	case mixedForm.MatchString(text):
		return quoted + " mixes days with other units; write 1.5d or 36h"
	}
	return quoted + " is not a window; " + windowExamples
}

func parseDaily(text string) (Window, error) {
	parts := dailyForm.FindStringSubmatch(text)
	if parts == nil {
		return Window{}, fieldError(FieldWindow, "%.40q is not a time of day; write @HHMM or @HHMMSS, such as @0800", text)
	}
	w := Window{length: day, daily: true}
	for _, part := range parts[1:] {
		n, _ := strconv.ParseInt(part, 10, 32) // two digits, or no seconds: zero
		w.reset = w.reset*60 + int32(n)
	}
	return w, nil
}

func (w Window) validate() error {
	if w.length < minWindow || w.length > maxWindow {
		return fieldError(FieldWindow, "must be from 1ms to 366d; %s", windowExamples)
	}
	return nil
}

// Daily reports whether the window turns at a time of day.
func (w Window) Daily() bool { return w.daily }

// Length returns the window's length, which is 24 hours for a daily one.
func (w Window) Length() time.Duration { return w.length }

// Bounds returns the fixed window that holds t, so that start <= t < end. Windows of a length are
// counted from the Unix epoch. Daily ones follow the wall clock of loc (UTC if nil), and so are
// shorter or longer than 24 hours when the clocks change.
func (w Window) Bounds(t time.Time, loc *time.Location) (start, end time.Time) {
	if w.daily {
		return w.dailyBounds(t, loc)
	}
	if w.length <= 0 {
		return t, t
	}
	into := time.Duration(t.UnixNano()) % w.length
	if into < 0 {
		into += w.length
	}
	start = t.Round(0).Add(-into)
	return start, start.Add(w.length)
}

func (w Window) dailyBounds(t time.Time, loc *time.Location) (start, end time.Time) {
	if loc == nil {
		loc = time.UTC
	}
	year, month, date := t.In(loc).Date()
	resetOn := func(date int) time.Time { return time.Date(year, month, date, 0, 0, int(w.reset), 0, loc) }
	for resetOn(date).After(t) {
		date--
	}
	for !resetOn(date + 1).After(t) {
		date++
	}
	return resetOn(date), resetOn(date + 1)
}

// String returns the shortest usual spelling: "1m" for 60s, "1d" for 24h.
func (w Window) String() string {
	switch {
	case w.daily:
		return "@" + w.resetText()
	case w.length == 0:
		return ""
	case w.length%day == 0:
		return strconv.FormatInt(int64(w.length/day), 10) + "d"
	}
	text := w.length.String()
	if w.length%time.Minute == 0 {
		text = strings.TrimSuffix(text, "0s")
	}
	return strings.Replace(text, "h0m", "h", 1)
}

func (w Window) resetText() string {
	return strings.TrimSuffix(time.Unix(int64(w.reset), 0).UTC().Format("150405"), "00")
}

// MarshalText writes what String returns.
func (w Window) MarshalText() ([]byte, error) { return []byte(w.String()), nil }

// UnmarshalText reads what ParseWindow reads, and empty text as no window.
func (w *Window) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		*w = Window{}
		return nil
	}
	return unmarshal(w, text, ParseWindow)
}
