package limiter

import "time"

// firstPause is the backoff after the first reply above the threshold.
const firstPause = 50 * time.Millisecond

// reading is what a reply says about one charge.
type reading struct {
	cost      int // what the call is taken to have cost
	header    int // Binance's count, or noHeader
	succeeded bool
}

const noHeader = -1

// settle moves a charge from the calls in flight to the pool's count.
func (c *charge) settle(t *ticket, r reading, clock *clock) {
	p := c.pool
	p.advance(clock)
	p.pending -= c.units
	p.calls--
	if t.urgent() {
		p.refundable -= c.units
	}
	if p.left <= 2*p.doubt {
		p.spilled += r.cost
	}
	if c.window != p.number {
		r.header = noHeader // it may be of either window
	} else if p.weighs {
		c.share.spent -= c.units - r.cost
		p.adjustBackoff(r, clock.now)
	}
	if p.spec.Kind == KindOrders {
		p.countOrders(c, r)
	} else {
		p.countWeight(t, c, r, clock.now)
	}
	if r.header != noHeader {
		p.headers++
		if r.header >= p.top {
			p.top, p.topAt = r.header, clock.now
		}
	}
}

// countWeight relies on a count that only grows: a header includes every call
// whose own header is lower, so the highest one counts each of them once.
func (p *Pool) countWeight(t *ticket, c *charge, r reading, now instant) {
	p.own += r.cost
	credible := r.header >= c.top+min(r.cost, c.listed)
	if credible {
		p.settled = max(p.settled, r.header+p.blind-c.blind, p.own)
		if c.alone && c.admit == p.admits && c.headers > 0 && r.cost == c.units && p.weighs && !p.peers.heard {
			p.sampleCost(t.route, c.listed, r.header-c.top, now-p.topAt)
		}
		if r.header >= p.top {
			p.blindAt = c.blind
		}
	} else {
		p.settled = max(p.settled+r.cost, r.header)
		p.blind += r.cost
		r.header = noHeader
	}
	if p.shared() {
		return // only the ledger can tell members from outsiders
	}
	p.outside.units = max(p.outside.units, p.settled-p.own-p.pending)
	if p.weighs {
		p.outside.follow(p, c, r, now-(now-t.admitted)/2)
	}
}

// countOrders lets the count fall, as fills give orders back, but only on a
// header that no other reply has overtaken and that is surely of this window.
func (p *Pool) countOrders(c *charge, r reading) {
	since := p.own - c.own
	p.own += r.cost
	p.settled = max(p.settled+r.cost, r.header)
	if r.header != noHeader && c.headers == p.headers && p.left > 2*p.doubt {
		p.settled = r.header + since
	}
	if !p.shared() {
		p.outside.units = max(p.settled-p.own-p.pending, 0)
	}
}

func (p *Pool) adjustBackoff(r reading, now instant) {
	switch {
	case r.header > p.brake:
		p.pause = min(max(2*p.pause, firstPause), p.spec.Window)
		p.resumeAt = now + p.pause
	case r.succeeded:
		p.pause, p.resumeAt = 0, 0
	}
}
