// Package rule holds the values that make up a client's rules, and reads and prints them.
// It counts nothing: package limiter enforces the rules.
package rule

import (
	"fmt"
	"strconv"
)

// MaxCount is the largest count or burst that a rule may have.
const MaxCount = 1_000_000_000

// Rule limits the calls of some functions. As an edit (see Apply), a Count of 0 or less deletes
// the rule for Names, and empty Names clear every rule.
type Rule struct {
	Mode   Mode   `json:"mode"`
	Names  Set    `json:"name"`
	Count  int    `json:"count"`           // calls in one Window
	Burst  int    `json:"burst,omitempty"` // tokens that a Rate bucket holds; 0 means Count
	Window Window `json:"window"`
	Delay  bool   `json:"delay,omitempty"` // wait until the call fits, instead of failing
}

// Validate returns a *FieldError if r is neither a usable rule, a deletion nor a clearing.
func (r Rule) Validate() error {
	if r.Mode > Quota {
		return fieldError(FieldMode, "%s is not a mode; use Rate or Quota", r.Mode)
	}
	if err := r.Names.validate(); err != nil || r.removes() {
		return err
	}
	switch {
	case r.Count > MaxCount || r.Burst > MaxCount || r.Burst < 0:
		return errCountRange()
	case r.Burst != 0 && r.Mode == Quota:
		return fieldError(FieldCount, "a quota has no burst; write %d, or use rate", r.Count)
	case r.Burst != 0 && r.Window.Daily():
		return fieldError(FieldCount, "a daily count has no burst; write %d, or use a window such as 1d", r.Count)
	}
	return r.Window.validate()
}

func (r Rule) removes() bool { return r.Names == 0 || r.Count <= 0 }

// Capacity returns how many calls the rule lets through at once when nothing has been spent.
func (r Rule) Capacity() int {
	if r.Burst > 0 {
		return r.Burst
	}
	return r.Count
}

// CountText returns the count as it is typed: "10", or "10/5" with a burst.
func (r Rule) CountText() string {
	if r.Burst > 0 {
		return fmt.Sprintf("%d/%d", r.Count, r.Burst)
	}
	return strconv.Itoa(r.Count)
}

// Limit returns the count over the window: "10/1s" or "2000/day".
func (r Rule) Limit() string {
	if r.Window.Daily() {
		return fmt.Sprintf("%d/day", r.Count)
	}
	return fmt.Sprintf("%d/%s", r.Count, r.Window)
}

// Exceeded returns the text of the error for a call that the rule refuses.
func (r Rule) Exceeded(called Function) string {
	text := fmt.Sprintf("%s limit exceeded: %s %s", r.Mode, called, r.Limit())
	if r.Window.Daily() {
		text += " (resets at " + r.Window.resetText() + ")"
	}
	return text
}

// Warning returns what may surprise the author of a valid rule, or "".
func (r Rule) Warning() string {
	if r.Delay && r.Window.Daily() && !r.removes() {
		return fmt.Sprintf("delay on the daily rule for %s: a call can wait until tomorrow", r.Names)
	}
	return ""
}

// String returns the line that ParseLine reads: "rate GetTicker 5 1s delay".
func (r Rule) String() string {
	switch {
	case r.Names == 0:
		return r.Mode.String() + ` ""`
	case r.Count <= 0:
		return fmt.Sprintf("%s %s 0", r.Mode, r.Names)
	}
	line := fmt.Sprintf("%s %s %s %s", r.Mode, r.Names, r.CountText(), r.Window)
	if r.Delay {
		line += " delay"
	}
	return line
}

// Apply returns rules after a valid edit, and leaves its argument unchanged. The functions that
// the edit names leave the rules they were in. The new rule takes the place of the first rule
// that this empties, or else comes last.
func Apply(rules []Rule, edit Rule) []Rule {
	if edit.Names == 0 {
		return nil
	}
	var result []Rule
	placed := edit.removes()
	for _, r := range rules {
		r.Names &^= edit.Names
		switch {
		case r.Names != 0:
			result = append(result, r)
		case !placed:
			result, placed = append(result, edit), true
		}
	}
	if !placed {
		result = append(result, edit)
	}
	return result
}
