package ui

import (
	"fmt"
	"time"

	"github.com/headroom/headroom/internal/console"
	"github.com/headroom/headroom/limiter"
)

// forecast says where a weight pool is heading at the pace of the last seconds.
func forecast(p pool, history []console.Sample) (outlook string, runsOut bool) {
	if p.Kind != limiter.KindWeight || p.Account != "" || p.Used >= p.Limit {
		return "", false
	}
	history = history[max(len(history)-11, 0):]
	spent, seconds := 0, 0
	for i := 1; i < len(history); i++ {
		if step := history[i].Used[p.Name] - history[i-1].Used[p.Name]; step >= 0 { // a fall is a new window
			spent, seconds = spent+step, seconds+1
		}
	}
	if seconds < 3 {
		return "", false
	}
	pace := shareOf(spent, seconds)
	if atEnd := float64(p.Used) + pace*p.ResetIn.Seconds(); atEnd <= float64(p.Limit) {
		return fmt.Sprintf("at this pace the window ends at %s", percent(atEnd/float64(p.Limit))), false
	}
	left := time.Duration(float64(p.Limit-p.Used) / pace * float64(time.Second))
	return fmt.Sprintf("at this pace %s runs out in %s", poolNoun(p), countdown(left)), true
}
