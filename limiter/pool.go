package limiter

import (
	"math"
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

	pending    int    // units in flight
	refundable int    // the part of pending that orders and cancels may get back
	calls      int    // calls in flight
	admits     uint64 // calls so far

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
