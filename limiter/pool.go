package limiter

import (
	"math"
	"sort"
	"time"
)

// Pool is one counter that Binance keeps. Get one from [Engine.Pool].
//
// A window is kept until it has surely turned on Binance's clock. Calls in
// flight then, and calls that settled so near the edge that they may have
// landed beyond it, count in the new window too.
type Pool struct {
	engine  *Engine
	spec    PoolSpec
	weighs  bool // spec.Kind is KindWeight
	reserve int  // units that only urgent calls may use
	brake   int  // a count above this starts backoff
	dropped bool
	touched uint64 // the last ticket to name it
	queued  int

	end    time.Duration // of the window, as Unix time on Binance's clock
	left   time.Duration // until it has surely turned, as of the last advance
	doubt  time.Duration // how far from the edge a call may be on its other side
	number uint64        // of the window; it only grows
	tally

	pending int    // units in flight
	calls   int    // calls in flight
	admits  uint64 // calls so far

	outside outside
	shares  shares
	drifts  drifts
}

// tally is the part of a pool that starts afresh with each window.
type tally struct {
	settled int // what Binance has counted, as far as is known, without calls in flight
	own     int // the part of settled that passed this engine
	blind   int // the part of own whose replies had no credible header
	top     int // the highest header
	topAt   instant
	headers uint64
	blindAt int // blind, when top was last sure to include it all
	spilled int // the part of own that may have landed in the next window

	restored int // the part of own that an earlier run spent
	peers    peers
	audited  int // the highest header of any member that outside traffic was judged by

	pause    time.Duration // of the backoff
	resumeAt instant
}

// charge is what one call takes from one pool, and how the pool stood then.
type charge struct {
	handle, pool *Pool
	listed       int
	units        int // listed, or what the route is known to cost
	share        *share

	window  uint64
	admit   uint64
	alone   bool // no other call was in flight
	top     int
	own     int
	blind   int
	headers uint64
}

func (p *Pool) tune(s *Settings) {
	p.brake = math.MaxInt
	if !p.weighs {
		return
	}
	limit := float64(p.spec.Limit)
	p.reserve = int(math.Round(limit * s.UrgentReserve))
	if s.BackoffThreshold < 1 {
		p.brake = int(limit*s.BackoffThreshold + 1e-6)
	}
	if p.top <= p.brake {
		p.pause, p.resumeAt = 0, 0
	}
}

func (p *Pool) used() int {
	if p.peers.heard {
		return p.mine().Add(p.peers.Count).Used()
	}
	return p.settled + p.pending
}

// ceiling returns how far a call may fill the pool.
func (p *Pool) ceiling(urgent bool) int {
	if urgent {
		return p.spec.Limit
	}
	return p.spec.Limit - p.reserve
}

func (p *Pool) advance(c *clock) {
	length := p.spec.Window
	p.doubt = min(c.Uncertainty, length/4)
	earliest := c.exchange() - p.doubt
	if earliest >= p.end || ahead(p.end, earliest, length) {
		end := earliest - earliest%length + length
		if end > p.end {
			p.turn(end == p.end+length)
		}
		p.end = end
	}
	p.left = p.end - earliest
}

// turn starts a window, which follows the last one at once or after a gap.
func (p *Pool) turn(follows bool) {
	spilled := 0
	if follows {
		spilled = p.spilled
	}
	p.shares.turn(follows, p.ceiling(false)-p.outside.units-p.peers.Own)
	p.outside.turn(follows)
	p.tally = tally{settled: spilled, own: spilled, blind: spilled}
	p.number++
}

func (c *charge) price(t *ticket) {
	c.units = c.listed
	if p := c.pool; p.weighs {
		c.units = p.drifts.price(t.route, c.listed)
		c.share = p.shares.of(t.client, p)
	}
}

// wait returns what keeps a charge out of the pool and for how long at least, or 0.
func (p *Pool) wait(c *charge, t *ticket, now instant) (Gate, time.Duration) {
	urgent := t.urgent()
	room := p.ceiling(urgent) - p.used() - c.units
	if p.engine.cluster.ledger != nil && !p.withinShare(c, t) {
		room = -1
	}
	switch {
	case c.units == 0:
		return "", 0
	case p.spec.Kind == KindOrders && room < 0:
		return GateOrders, p.left
	case urgent || !p.weighs:
		if room < 0 {
			return GateWeight, p.left
		}
		return "", 0
	}
	var pause time.Duration
	if p.resumeAt > now {
		pause = min(p.resumeAt-now, p.left)
		p.shares.noteShortage(c.share)
	}
	if room >= p.kept(c, 0) {
		return GateBackoff, pause
	}
	p.shares.noteShortage(c.share)
	wait := p.left
	if room >= p.kept(c, p.left) { // what is kept for others shrinks as the window runs out
		const step = 5 * time.Millisecond
		steps := sort.Search(int(p.left/step), func(i int) bool { return room >= p.kept(c, time.Duration(i+1)*step) })
		wait = min(time.Duration(steps+1)*step, p.left)
	}
	return GateWeight, max(wait, pause)
}

// kept returns the room that an ordinary call must leave, after a wait, for other programs and other clients.
func (p *Pool) kept(c *charge, wait time.Duration) int {
	return p.outside.expected(p, wait) + p.shares.owed(c, p.left-wait, p.spec.Window)
}

// reserve counts a charge that was priced at this instant.
func (c *charge) reserve(t *ticket, now instant) {
	p := c.pool
	p.admits++
	c.window, c.admit, c.alone = p.number, p.admits, p.calls == 0 && p.blind == p.blindAt
	c.top, c.own, c.blind, c.headers = p.top, p.own, p.blind, p.headers
	p.pending += c.units
	p.calls++
	if c.share != nil {
		c.share.spent += c.units
	}
	if p.pause > 0 && !t.urgent() {
		p.resumeAt = now + p.pause
	}
}
