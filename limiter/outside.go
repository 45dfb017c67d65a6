package limiter

import (
	"math"
	"time"
)

// outside follows what other programs on the IP spend from a weight pool.
type outside struct {
	units int // in this window, at least

	// A header may or may not include the calls that are in flight when it comes.
	// Their own headers will tell, so an audit of it stays open until they are back.
	audit struct {
		header  int
		counted int // own units that it includes
		open    int // calls still to come back
		last    uint64
		at      instant
	}

	seen   int // units, at the last audit of this window
	seenAt instant
	known  bool // there was an audit in this window

	// Sums over recent audits, in which the old fade.
	amount, span float64 // units, seconds
	lump         float64 // the most by which an audit has outrun the pace
}

func (o *outside) turn(follows bool) {
	if !follows || !o.known { // a pace that nothing confirms must not keep the pool shut
		*o = outside{}
	}
	o.units, o.seen, o.known, o.audit.open = 0, 0, false, 0
}

// follow takes the settling of one call, which Binance counted at about the given time.
func (o *outside) follow(p *Pool, c *charge, r reading, at instant) {
	a := &o.audit
	switch {
	case a.open > 0 && c.admit <= a.last:
		if a.open--; r.header <= a.header { // with no header, assume so
			a.counted += r.cost
		}
	case a.open == 0 && r.header >= p.top && p.left > 2*p.doubt: // near the edge it may be of the next window
		a.header, a.counted, a.open, a.last, a.at = r.header, p.own, p.calls, p.admits, at
	default:
		return
	}
	if a.open == 0 {
		o.observe(p, a.header-a.counted, a.at)
	}
}

func (o *outside) observe(p *Pool, units int, at instant) {
	gained := float64(max(units-o.seen, 0))
	since := max(at-o.lastSeen(p), 0)
	o.seen, o.seenAt, o.known = max(o.seen, units), max(o.lastSeen(p), at), true
	o.units = max(o.units, units)
	if gained == 0 && o.amount < 0.5 {
		o.amount, o.lump, o.span = 0, 0, 0
		return // nobody else is here
	}

	elapsed := since.Seconds()
	limit, length := float64(p.spec.Limit), p.spec.Window.Seconds()
	if gained > limit*(0.1+elapsed/length) {
		return // a jump that no steady program could keep up raises the count, but is no pace
	}
	fade := length / (length + 3*elapsed)
	if gained > 0 || o.lump > 0 {
		o.lump = max(o.lump*fade, gained-o.pace(p)*elapsed)
		if o.span == 0 { // with no pace to outrun, take a second's worth
			o.lump = gained / max(elapsed, 1)
		}
	}
	o.amount, o.span = o.amount*fade+gained, o.span*fade+elapsed
	if o.amount < 0.5 {
		o.amount, o.lump, o.span = 0, 0, 0 // a quiet past says nothing of a newcomer's pace
	}
}

// lastSeen returns the time of the last audit, or else the window's start.
func (o *outside) lastSeen(p *Pool) instant {
	if o.known {
		return o.seenAt
	}
	return p.engine.clock.now + p.left - p.doubt - p.spec.Window
}

// pace is in units a second. Its cap leaves room for the calls whose headers show that a neighbour has gone.
func (o *outside) pace(p *Pool) float64 {
	if o.amount == 0 {
		return 0
	}
	return min(o.amount/o.timeBase(p), 0.8*float64(p.spec.Limit)/p.spec.Window.Seconds())
}

func (o *outside) timeBase(p *Pool) float64 { return max(o.span, p.spec.Window.Seconds()/60) }

// expected returns the units, beyond the pool's count, that others will have
// spent when the window ends, as judged after a wait. The time still to come is
// taken at a higher pace than the time past, so room opens bit by bit, and the
// calls that use it keep the estimate fresh to the end.
func (o *outside) expected(p *Pool, wait time.Duration) int {
	if o.amount == 0 {
		return 0
	}
	limit, pace := float64(p.spec.Limit), o.pace(p)
	high := min(1.125*pace+o.lump/o.timeBase(p), 0.85*limit/p.spec.Window.Seconds())
	past, future := p.engine.clock.now+wait-o.lastSeen(p), p.left-wait
	counted := float64(o.units - o.seen) // headers have shown this much since the last audit
	units := max(pace*past.Seconds()-counted, 0) + high*future.Seconds() + min(o.lump, 0.05*limit)
	return int(math.Ceil(units))
}

// disown takes back units that turned out to be this engine's.
func (o *outside) disown(units int) {
	o.units, o.seen = max(o.units-units, 0), max(o.seen-units, 0)
	o.amount = max(o.amount-float64(units), 0)
}
