package limiter

import "time"

// ReplayResult is what became of replayed calls.
type ReplayResult struct {
	Calls       int           `json:"calls"`
	Refused     int           `json:"refused"`
	Delayed     int           `json:"delayed"`
	LongestWait time.Duration `json:"longest_wait_ns"`
	RefusedBy   map[Gate]int  `json:"refused_by"`
	// WasRefused and WasDelayed count the verdicts in the records themselves.
	WasRefused int `json:"was_refused"`
	WasDelayed int `json:"was_delayed"`
}
