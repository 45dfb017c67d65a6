package limiter

import "time"

// cause stands for a shared gate. With a Gate in its place, an obstacle would
// not fit in registers, and copying it would take a tenth of an admission.
type cause uint8

const (
	unblocked cause = iota
	byBucket
	byConcurrency
	byWeight
	byOrders
	byBackoff
)

var gateOf = [...]Gate{byBucket: GateBucket, byConcurrency: GateConcurrency, byWeight: GateWeight, byOrders: GateOrders, byBackoff: GateBackoff}

func (o obstacle) gate() Gate { return gateOf[o.cause] }

// obstacle is a shared gate that a call cannot pass yet.
type obstacle struct {
	cause cause
	wait  time.Duration // the least; 0 if it depends on other calls
	retry time.Duration // when to look again, unless a reply comes first
	pool  *Pool
}

// enterQueue admits a call that has passed its own gates, or makes it wait for the shared ones.
func (e *Engine) enterQueue(t *ticket) {
	fresh := t.waiter == nil
	if !fresh {
		if refusal := e.barred(t); refusal != nil {
			e.refuse(t, refusal)
			return
		}
	}
	block, common := e.poolObstacle(t), e.commonObstacle(e.aheadAtLedger(t))
	if fresh && block.cause == unblocked && common.cause == unblocked && len(e.queue.ready) == 0 {
		e.admit(t)
		return
	}
	if common.cause != unblocked && !e.bucket.off() {
		if wait := e.bucket.wait(e.queue.ahead(t) + 1); wait > 0 {
			common = obstacle{cause: byBucket, wait: wait}
		}
	}
	if block.cause == unblocked || common.wait > block.wait {
		block = common
	}
	if block.cause != unblocked {
		if t.delayed = block.gate(); t.tooLate(e.clock.now, block.wait) {
			e.refuse(t, e.late(block))
			return
		}
	}
	if fresh && t.takesPlace() && e.queue.placed >= e.settings.QueueSize() {
		surplus := e.queue.surplus(t)
		if surplus == nil {
			e.refuse(t, e.crowded(block))
			return
		}
		e.refuse(surplus, e.crowded(e.poolObstacle(surplus)))
	}
	e.queue.add(t)
	e.enlist(t)
}

// poolObstacle prices t, and returns the pool that keeps it waiting longest.
func (e *Engine) poolObstacle(t *ticket) obstacle {
	var longest obstacle
	for i := range t.charges {
		c := &t.charges[i]
		c.pool.advance(&e.clock)
		c.price(t, e.clock.now)
		if o := c.obstacle(t, e.clock.now); o.cause != unblocked && (longest.cause == unblocked || o.wait > longest.wait) {
			longest = o
		}
	}
	return longest
}

// aheadAtLedger returns the unconfirmed calls that t must leave room for. A cancel waits for none.
func (e *Engine) aheadAtLedger(t *ticket) int {
	if t.class == ClassCancel {
		return 0
	}
	return e.cluster.unconfirmed
}

// commonObstacle returns what keeps any call waiting that has that many ahead of it.
func (e *Engine) commonObstacle(ahead int) obstacle {
	e.bucket.advance(e.clock.now)
	if e.inFlight+ahead >= e.settings.MaxConcurrent {
		return obstacle{cause: byConcurrency}
	}
	if wait := e.bucket.wait(ahead + 1); wait > 0 {
		return obstacle{cause: byBucket, wait: wait}
	}
	return obstacle{}
}

// dispatch admits queued calls while they fit, and returns when to try again.
func (e *Engine) dispatch() instant {
	q, now := &e.queue, e.clock.now
	if q.recheckAt <= now {
		q.unstall()
	}
	for len(q.ready) > 0 {
		l := q.ready[0].next
		t := first(&l.line)
		if block := e.poolObstacle(t); block.cause != unblocked {
			if t.delayed = block.gate(); t.tooLate(now, block.wait) {
				e.refuse(t, e.late(block))
			} else {
				q.stall(l, block.gate(), now+block.retry)
			}
			continue
		}
		switch common := e.commonObstacle(e.aheadAtLedger(t)); common.gate() {
		case GateBucket:
			return min(q.recheckAt, now+common.wait)
		case GateConcurrency:
			return q.recheckAt
		}
		q.serve(t, e.turnCost(t))
		e.admit(t)
	}
	return q.recheckAt
}

// turnCost returns the seconds that the scarcest budget needs to pay for t, so
// that clients share calls when calls are scarce, and weight when weight is.
func (e *Engine) turnCost(t *ticket) float64 {
	cost := 1e-6
	if !e.bucket.off() {
		cost = 1 / e.settings.GlobalRPS
	}
	for i := range t.charges {
		c := &t.charges[i]
		cost = max(cost, float64(c.units)*c.pool.spec.Window.Seconds()/float64(c.pool.spec.Limit))
	}
	return cost
}
