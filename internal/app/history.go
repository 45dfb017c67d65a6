package app

import (
	"slices"
	"sync"

	"github.com/headroom/headroom/internal/console"
	"github.com/headroom/headroom/limiter"
)

// history keeps a sample of the engine for each of the last seconds.
type history struct {
	mu      sync.Mutex
	samples []console.Sample
}

func sample(before limiter.Totals, now limiter.Snapshot) console.Sample {
	s := console.Sample{
		At:      now.At,
		Sent:    int(now.Totals.Sent - min(before.Sent, now.Totals.Sent)), // a call that never left is taken back
		Delayed: int(now.Totals.Delayed - min(before.Delayed, now.Totals.Delayed)),
		Refused: int(now.Totals.Refused - before.Refused),
		Breaker: now.Breaker.State,
		Used:    map[string]int{},
		Outside: map[string]int{},
	}
	for _, pool := range now.Pools {
		if pool.Kind == limiter.KindWeight && pool.Account == "" {
			s.Used[pool.Name] = pool.Used
			if pool.Outside > 0 {
				s.Outside[pool.Name] = pool.Outside
			}
		}
	}
	return s
}

func (h *history) add(s console.Sample) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.samples = append(h.samples[max(0, len(h.samples)+1-console.HistoryLength):], s)
}

func (h *history) list() []console.Sample {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.samples)
}
