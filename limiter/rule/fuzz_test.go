package rule

import (
	"errors"
	"strings"
	"testing"
	"time"
	"unicode"
)

// wantFieldError checks that a refusal names its field and can be shown in a terminal as it is.
func wantFieldError(t *testing.T, err error) {
	t.Helper()
	if _, ok := errors.AsType[*FieldError](err); !ok || strings.ContainsFunc(err.Error(), unicode.IsControl) {
		t.Fatalf("%q is not a FieldError in plain text", err)
	}
}

func FuzzWindow(f *testing.F) {
	for _, seed := range []string{"1ms", "1h0m30s", "0.5d", "366d", "99999999999d", "1d12h", "@0230", "@235959", "1,5s", "\x1b[2J"} {
		f.Add(seed, int64(1774746000)) // the clocks go forward in Berlin
	}
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string, second int64) {
		w, err := ParseWindow(text)
		if err != nil {
			wantFieldError(t, err)
			return
		}
		if again, err := ParseWindow(w.String()); again != w || err != nil {
			t.Fatalf("%s reads back as %s, %v", w, again, err)
		}
		at := time.Unix(second%(1<<32), 0)
		start, end := w.Bounds(at, berlin)
		if next, _ := w.Bounds(end, berlin); start.After(at) || !end.After(at) || !next.Equal(end) {
			t.Fatalf("%s at %s: from %s to %s, and the next from %s", w, at, start, end, next)
		}
	})
}

// The fields of the rules file and of IO can hold spaces and quotes that a typed line cannot.
func FuzzParseFields(f *testing.F) {
	f.Add("rate", "GetTicker, getdepth", "10/5", "1s", "delay")
	f.Add(" QUOTA ", "*", "1000000001", "@0800", "")
	f.Add("rate", "Buy,,Sell", "-1", "", "\x1b]0;title\a")
	f.Fuzz(func(t *testing.T, mode, name, count, window, action string) {
		r, err := Parse(mode, name, count, window, action)
		if err != nil {
			wantFieldError(t, err)
		} else if again, err := ParseLine(r.String()); again != r || err != nil || r.Validate() != nil {
			t.Fatalf("%s reads back as %s, %v", r, again, err)
		}
	})
}
