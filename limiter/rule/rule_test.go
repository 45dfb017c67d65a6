package rule

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
)

func mustParse(t *testing.T, lines ...string) []Rule {
	t.Helper()
	var rules []Rule
	for _, line := range lines {
		r, err := ParseLine(line)
		if err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		rules = append(rules, r)
	}
	return rules
}

func TestLinesAsTypedPrintCanonically(t *testing.T) {
	for typed, want := range map[string]string{
		`rate GetTicker 5 1s delay`:                   `rate GetTicker 5 1s delay`,
		`  RATE  getdepth , GETTICKER 10/5 60s Delay`: `rate GetTicker,GetDepth 10/5 1m delay`,
		`quota "GetTicker, GetDepth" '7' "@0800"`:     `quota GetTicker,GetDepth 7 @0800`,
		`quota * 60.0 0.5d`:                           `quota * 60 12h`,
		`rate Buy,Sell,GetAssets,io/API 10/10 1S`:     `rate IO/api,GetAccount,CreateOrder 10 1s`,
		`rate GetTicker -3`:                           `rate GetTicker 0`,
		`quota ""`:                                    `quota ""`,
	} {
		if got := mustParse(t, typed)[0].String(); got != want {
			t.Errorf("%s prints as %s, want %s", typed, got, want)
		}
	}
}

func TestBadLinesNameTheFieldAndTheCause(t *testing.T) {
	for _, tc := range []struct{ line, field, cause string }{
		{``, FieldMode, "missing"},
		{`limit GetTicker 5 1s`, FieldMode, "rate or quota"},
		{`rate`, FieldName, "missing"},
		{`rate GetTiker 5 1s`, FieldName, "did you mean GetTicker?"},
		{`rate depth 5 1s`, FieldName, "did you mean GetDepth?"},
		{`rate *,GetTicker 5 1s`, FieldName, "part of a list"},
		{`rate GetTicker,,GetDepth 5 1s`, FieldName, "comma"},
		{`rate GetTicker`, FieldCount, "missing"},
		{`rate GetTicker 1.5 1s`, FieldCount, "whole number"},
		{`rate GetTicker 2.000 1s`, FieldCount, "whole number"},
		{`rate GetTicker 1000000001 1s`, FieldCount, "from 1 to"},
		{`rate GetTicker 10/0 1s`, FieldCount, "from 1 to"},
		{`quota GetTicker 10/10 1s`, FieldCount, "no burst"},
		{`rate GetTicker 10/5 @0800`, FieldCount, "no burst"},
		{`rate GetTicker 5`, FieldWindow, "missing"},
		{`rate GetTicker 5 60`, FieldWindow, "no unit"},
		{`rate GetTicker 5 1,5s`, FieldWindow, "1.5s"},
		{`rate GetTicker 5 1d12h`, FieldWindow, "mixes days"},
		{`rate GetTicker 5 1M`, FieldWindow, "minutes or months"},
		{`rate GetTicker 5 -1s`, FieldWindow, "from 1ms"},
		{`rate GetTicker 5 367d`, FieldWindow, "to 366d"},
		{`rate GetTicker 5 213504d`, FieldWindow, "to 366d"},
		{`rate GetTicker 5 @2400`, FieldWindow, "time of day"},
		{`rate GetTicker 5 1s wait`, FieldAction, "write delay"},
		{`rate GetTicker 5 1s delay now`, FieldAction, "too many"},
	} {
		_, err := ParseLine(tc.line)
		if wrong, ok := errors.AsType[*FieldError](err); !ok || wrong.Field != tc.field || !strings.Contains(wrong.Cause, tc.cause) {
			t.Errorf("%s: got %v, want %s: ...%s...", tc.line, err, tc.field, tc.cause)
		}
	}
}

func TestRefusalTextsNameTheFunctionCalled(t *testing.T) {
	for line, want := range map[string]string{
		"rate GetTicker,GetDepth 10/5 1s": "rate limit exceeded: GetTicker 10/1s",
		"quota * 10 1m":                   "quota limit exceeded: GetTicker 10/1m",
		"quota * 2000 @0800":              "quota limit exceeded: GetTicker 2000/day (resets at 0800)",
		"rate * 9 @000030":                "rate limit exceeded: GetTicker 9/day (resets at 000030)",
	} {
		if got := mustParse(t, line)[0].Exceeded(GetTicker); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestOnlyDelayOnADailyRuleWarns(t *testing.T) {
	for line, warns := range map[string]bool{"quota * 1 @0800 delay": true, "quota * 1 @0800": false, "quota * 1 1h delay": false} {
		if got := mustParse(t, line)[0].Warning(); (got != "") != warns {
			t.Errorf("%s: warning %q", line, got)
		}
	}
}

func TestApply(t *testing.T) {
	const group, order, rest = "rate GetTicker,GetDepth 20 1s", "rate CreateOrder 5 1s", "quota * 60 1m"
	for edit, want := range map[string][]string{
		"quota Buy 9 1h":          {group, "quota CreateOrder 9 1h", rest},
		"rate GetDepth 1 1s":      {"rate GetTicker 20 1s", order, rest, "rate GetDepth 1 1s"},
		"rate GetDepth,Sell 1 1s": {"rate GetTicker 20 1s", "rate GetDepth,Sell 1 1s", rest},
		"rate * 1 1s":             {group, order, "rate * 1 1s"},
		"quota GetTicker,Buy 0":   {"rate GetDepth 20 1s", rest},
		"rate GetTrades 0":        {group, order, rest},
		`rate ""`:                 nil,
	} {
		before := mustParse(t, group, order, rest)
		if got := Apply(before, mustParse(t, edit)[0]); !slices.Equal(got, mustParse(t, want...)) {
			t.Errorf("%s: got %v, want %v", edit, got, want)
		}
		if !slices.Equal(before, mustParse(t, group, order, rest)) {
			t.Errorf("%s changed its argument", edit)
		}
	}
}

func TestEveryFunctionHasItsOwnName(t *testing.T) {
	for f := range Function(NumFunctions) {
		if got, err := ParseFunction(f.String()); got != f || err != nil || Others.Has(f) {
			t.Errorf("%d (%s) reads back as %d, %v", f, f, got, err)
		}
	}
	if SetAdStatus.String() != "SetAdStatus" || CreateOrder.String() != "CreateOrder" {
		t.Error("the names are out of step with the constants")
	}
}

func FuzzParseLine(f *testing.F) {
	for _, seed := range []string{"rate GetTicker, GetDepth 10/5 1h0m30s delay", `quota "*" 1 @080030`, `rate ""`, "rate Buy 0", "quota * 1 .5d", `rate " '`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		r, err := ParseLine(line)
		if err != nil {
			if _, ok := errors.AsType[*FieldError](err); !ok {
				t.Fatalf("%v is not a FieldError", err)
			}
			return
		}
		if again, err := ParseLine(r.String()); again != r || err != nil || r.Validate() != nil {
			t.Fatalf("%s reads back as %s, %v", r, again, err)
		}
		var again Rule
		text, _ := json.Marshal(r)
		if err := json.Unmarshal(text, &again); again != r || err != nil {
			t.Fatalf("%s reads back as %s, %v", text, again, err)
		}
	})
}
