package ui

import (
	"fmt"
	"time"

	"github.com/headroom/headroom/internal/console"
)

// DescribeWhatIf says what an edit would have done to the recent calls.
func DescribeWhatIf(w console.WhatIf) Message {
	if w.After.Calls == 0 {
		return Message{Neutral, "What if: there are no recent calls to replay."}
	}
	text := fmt.Sprintf("Last %s: would have refused %d of %s (now %d)",
		length(w.Span.Round(time.Second)), w.After.Refused, plural(w.After.Calls, "call"), w.Now.Refused)
	if w.After.Delayed+w.Now.Delayed > 0 {
		text += fmt.Sprintf(" and delayed %d (now %d)", w.After.Delayed, w.Now.Delayed)
	}
	if w.After.Delayed > 0 {
		text += ", by up to " + elapsed(w.After.LongestWait)
	}
	if w.After.Refused > w.Now.Refused || w.After.Refused == w.Now.Refused && w.After.Delayed > w.Now.Delayed {
		return Message{Caution, text + "."}
	}
	return Message{Success, text + "."}
}
