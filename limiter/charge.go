package limiter

import (
	"sort"
	"time"
)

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

func (c *charge) price(t *ticket, now instant) {
	c.units = c.listed
	if p := c.pool; p.weighs {
		c.units = max(c.listed, min(p.drifts.price(t.route, c.listed), p.ceiling(false)))
		c.share = p.shares.of(t.client, p)
		c.share.askedAt = now
	}
}

// obstacle returns what keeps a priced charge out of its pool, if anything does.
func (c *charge) obstacle(t *ticket, now instant) obstacle {
	p := c.pool
	if c.units == 0 {
		return obstacle{}
	}
	room, by := p.ceiling(t.urgent())-p.used()-c.units, byWeight
	if p.spec.Kind == KindOrders {
		by = byOrders
	}
	if p.peers.nextFull && t.class != ClassCancel {
		return obstacle{by, p.left, p.left, p}
	}
	if p.engine.cluster.ledger != nil && !p.withinShare(c, t) {
		if !p.engine.cluster.Degraded { // the ledger's next answer brings a new share
			return obstacle{cause: by, retry: p.left, pool: p}
		}
		return obstacle{by, p.left, p.left, p}
	}
	var pause time.Duration
	if p.resumeAt > now && !t.urgent() {
		pause = min(p.resumeAt-now, p.left)
	}
	retry := c.untilRoom(t, room)
	if retry == 0 && pause == 0 {
		return obstacle{}
	}
	if p.weighs {
		p.shares.noteShortage(c.share)
	}
	if retry == 0 {
		return obstacle{byBackoff, pause, pause, p}
	}
	least := retry
	if doubtful := p.used() - p.surelyUsed(); doubtful > 0 {
		least = c.untilRoom(t, room+doubtful)
	}
	return obstacle{by, max(least, pause), max(retry, pause), p}
}

// surelyUsed returns the least that the pool can hold once the calls in flight
// are back. A header may have counted them already, and some may be refunded.
func (p *Pool) surelyUsed() int {
	if !p.weighs {
		return p.used()
	}
	all := p.mine().Add(p.peers.Count)
	return max(all.Top+all.Extra, all.Own+p.outside.units+all.InFlight-p.refundable)
}

// untilRoom returns how long a charge that would leave that much room must wait.
func (c *charge) untilRoom(t *ticket, room int) time.Duration {
	p := c.pool
	switch {
	case room < 0:
		return p.left
	case t.urgent() || !p.weighs || room >= c.kept(0):
		return 0
	}
	const step = 5 * time.Millisecond // what is kept for others shrinks as the window runs out
	steps := sort.Search(int(p.left/step), func(i int) bool { return room >= c.kept(time.Duration(i+1)*step) })
	return min(time.Duration(steps+1)*step, p.left)
}

// kept returns the room that an ordinary call must leave, after a wait, for other programs and other clients.
func (c *charge) kept(wait time.Duration) int {
	return c.pool.outside.expected(c.pool, wait) + c.pool.shares.owed(c, wait)
}

// reserve counts a charge that was priced at this instant.
func (c *charge) reserve(t *ticket, now instant) {
	p := c.pool
	p.admits++
	c.window, c.admit, c.alone = p.number, p.admits, p.calls == 0 && p.blind == p.blindAt
	c.top, c.own, c.blind, c.headers = p.top, p.own, p.blind, p.headers
	p.pending += c.units
	p.calls++
	if t.urgent() {
		p.refundable += c.units
	}
	if c.share != nil {
		c.share.spent += c.units
	}
	if p.pause > 0 && !t.urgent() {
		p.resumeAt = now + p.pause
	}
}
