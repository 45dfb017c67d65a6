package limiter

import "time"

// Permit is an admitted call, which keeps its place in flight until it is settled.
type Permit struct {
	engine *Engine
	ticket *ticket
	serial uint64
	waited time.Duration
}

// Waited returns how long the call waited to be admitted.
func (p Permit) Waited() time.Duration { return p.waited }

// Settle ends the call. Settling it again, or settling the zero Permit, does nothing.
func (p Permit) Settle(outcome Outcome) {
	e := p.engine
	if e == nil {
		return
	}
	e.lock()
	if p.ticket.serial == p.serial {
		e.settle(p.ticket, &outcome)
	}
	e.unlock()
}

func (e *Engine) settle(t *ticket, outcome *Outcome) {
	e.inFlight--
	weight := 0
	for i := range t.charges {
		c := &t.charges[i]
		r := outcome.reading(c, i == 0)
		if c.settle(t, r, &e.clock); i == 0 {
			weight = r.cost
		}
		if c.pool.queued > 0 {
			e.queue.recheck()
		}
	}

	verdict, gate := VerdictSent, Gate("")
	if t.admitted > t.arrived {
		verdict, gate = VerdictDelayed, t.delayed
	}
	totals := &t.client.totals
	totals.Weight += uint64(weight)
	switch outcome.Result {
	case Failed:
		totals.Failed++
	case NotSent:
		e.giveBack(t)
		totals.Abandoned++
		verdict = VerdictAbandoned
	}
	e.log.add(t, t.admitted, verdict, gate).settled(outcome, weight, e.clock.now)

	t.stage = stageDone
	if t.order.Book != "" {
		e.leaveBook(t, false)
	}
	if opened := e.breaker.report(t.breaker, outcome.Result, e.clock.now, &e.settings); opened {
		e.flushBarred()
	}
	e.recycle(t)
}

func (o *Outcome) reading(c *charge, refundable bool) reading {
	if o.Result == NotSent {
		return reading{header: noHeader}
	}
	r := reading{cost: c.units, header: noHeader, succeeded: o.Result == Succeeded}
	if refundable && o.Refund > 0 {
		if r.cost -= o.Refund; o.Refund >= c.listed {
			r.cost = 0
		}
	}
	for _, usage := range o.Usage {
		const junk = 1 << 30 // no count is this high
		if usage.Pool == c.handle && usage.Used >= 0 && usage.Used < junk {
			r.header = usage.Used
		}
	}
	return r
}

// giveBack undoes the charges, other than to pools, of a call that never left.
func (e *Engine) giveBack(t *ticket) {
	for s, g := range t.claims {
		if g != nil {
			g.advance(&e.clock, e.zone)
			g.giveBack(t.function, t.receipts[s])
			g.passed--
			e.schedule(g)
		}
	}
	e.bucket.advance(e.clock.now)
	e.bucket.giveBack(t.token)
	t.client.totals.Sent--
	if t.admitted > t.arrived {
		t.client.totals.Delayed--
	}
}
