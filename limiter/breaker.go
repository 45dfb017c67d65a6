package limiter

// BreakerState is one of the breaker's three states.
type BreakerState string

// The states of the breaker.
const (
	Closed   BreakerState = "CLOSED"
	Open     BreakerState = "OPEN"
	HalfOpen BreakerState = "HALF-OPEN"
)

type breaker struct {
	state BreakerState
	since instant
	// generation grows with each change of state. A result from an earlier one is ignored.
	generation      uint64
	failures        int
	probing, passed int
	trips           uint64
}

func (b *breaker) enter(state BreakerState, at instant) {
	b.state, b.since, b.probing, b.passed = state, at, 0, 0
	b.generation++
	switch state {
	case Open:
		b.trips++
	case Closed:
		b.failures = 0
	}
}

func (b *breaker) advance(now instant, s *Settings) {
	if b.state == Open && now >= b.since+s.BreakerCooldown {
		b.enter(HalfOpen, b.since+s.BreakerCooldown)
	}
	if b.state == HalfOpen && b.passed >= s.BreakerProbes {
		b.enter(Closed, now)
	}
}

func (b *breaker) admit() (generation uint64) {
	if b.state == HalfOpen {
		b.probing++
	}
	return b.generation
}

// report takes the result of an admitted call, and reports whether it opened the breaker.
func (b *breaker) report(generation uint64, result Result, now instant, s *Settings) (opened bool) {
	if generation != b.generation {
		return false
	}
	probe := b.state == HalfOpen
	if probe {
		b.probing--
	}
	switch result {
	case Failed:
		if b.failures++; probe || b.failures > s.BreakerThreshold {
			b.enter(Open, now)
			return true
		}
	case Succeeded, Rejected:
		if b.failures = 0; probe {
			b.passed++
			b.advance(now, s)
		}
	}
	return false
}

// TripBreaker opens the breaker for a full cooldown.
func (e *Engine) TripBreaker() {
	e.lock()
	defer e.unlock()
	e.breaker.enter(Open, e.clock.now)
	e.flushBarred()
}

// ResetBreaker closes the breaker and forgets its failures. Holds stay.
func (e *Engine) ResetBreaker() {
	e.lock()
	defer e.unlock()
	e.breaker.enter(Closed, e.clock.now)
}
