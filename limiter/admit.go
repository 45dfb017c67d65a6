package limiter

// submit takes a new call as far as it can go. Refusals that need no wait come first.
func (e *Engine) submit(t *ticket) {
	if g := t.client.governing[t.function]; g != nil && !g.rule.Delay {
		if wait := e.waitAt(g); wait > 0 && !t.outranksClaimAt(g) {
			if bar := e.barred(t); bar != nil { // the call cannot pass before a hold ends, either
				wait = max(wait, bar.RetryAfter)
			}
			e.refuse(t, g.refusal(t, wait))
			return
		}
	}
	if refusal := e.barred(t); refusal != nil {
		e.refuse(t, refusal)
		return
	}
	if t.order.Book != "" && e.keepBehindCreates(t) {
		return
	}
	t.stage = stageRule
	e.proceed(t)
}

// barred returns the refusal of a call for which waiting is no use.
func (e *Engine) barred(t *ticket) *Refusal {
	if len(e.holds) > 0 {
		if h := e.longestHold(t); h != nil {
			return h.refusal(&e.clock)
		}
	}
	if e.breaker.state != Closed {
		if refusal := e.breaker.refusal(e.clock.now, &e.settings); refusal != nil {
			return refusal
		}
	}
	for i := range t.charges {
		if c := &t.charges[i]; c.listed > c.pool.ceiling(t.urgent()) {
			return oversize(t, c)
		}
	}
	return nil
}

// proceed takes t through the gates from its stage on.
func (e *Engine) proceed(t *ticket) {
	for ; t.stage < stageQueue; t.stage++ {
		var g *gate
		switch {
		case t.stage == stageRule:
			g = t.client.governing[t.function]
		case !t.adCall:
		case t.stage == stageAllAds:
			g = &e.ads.all
		case t.ad != "" && e.settings.PerAdRPS > 0:
			if g = e.adGate(t.ad); g == nil {
				e.refuse(t, tooManyAds())
				return
			}
		}
		if g != nil && !e.pass(t, g) {
			return
		}
	}
	e.enterQueue(t)
}

// admit lets t go, or sends it to the ledger first.
func (e *Engine) admit(t *ticket) {
	for i := range t.charges {
		t.charges[i].reserve(t, e.clock.now)
	}
	t.stage, t.admitted, t.breaker = stageInFlight, e.clock.now, e.breaker.admit()
	if e.cluster.mustConfirm(t) {
		e.prepareCharge(t)
	} else {
		e.commit(t)
	}
	e.decide(t)
	if e.breaker.state != Closed {
		e.flushBarred()
	}
}

// commit turns t's claims into charges, and takes its token and its place in flight.
func (e *Engine) commit(t *ticket) {
	for s, g := range t.claims {
		if g != nil {
			g.advance(&e.clock, e.zone)
			t.receipts[s] = g.take(t.function)
			g.claims--
			g.passed++
			e.schedule(g)
		}
	}
	t.token = e.bucket.take()
	e.inFlight++
	t.client.totals.Sent++
	if t.admitted > t.arrived {
		t.client.totals.Delayed++
	}
}

func (e *Engine) refuse(t *ticket, refusal *Refusal) {
	if g := t.client.governing[t.function]; g != nil && refusal.Gate == GateRule {
		g.refused++
	}
	t.client.totals.Refused++
	e.refusals[refusal.Gate]++
	e.turnAway(t, refusal, VerdictRefused)
}

// abandon ends a call whose caller has left.
func (e *Engine) abandon(t *ticket, cause error) {
	t.client.totals.Abandoned++
	e.turnAway(t, departure(e.waitingFor(t), cause), VerdictAbandoned)
}

func (e *Engine) turnAway(t *ticket, refusal *Refusal, verdict Verdict) {
	gaveUp := t.class == ClassCancel && t.stage == stageSequence
	e.detach(t)
	t.stage, t.refusal = stageDone, refusal
	e.log.add(t, e.clock.now, verdict, refusal.Gate)
	if t.order.Book != "" {
		e.leaveBook(t, gaveUp)
	}
	e.decide(t)
}

// enlist counts t among the waiters until it is decided.
func (e *Engine) enlist(t *ticket) {
	if t.waiter == nil {
		t.waiter = e.waiters.PushBack(t)
	}
}

// decide tells the caller of a ticket that was admitted or refused.
func (e *Engine) decide(t *ticket) {
	if t.waiter != nil {
		e.waiters.Remove(t.waiter)
		t.waiter = nil
	}
	if e.onDecided != nil {
		e.onDecided(t)
	} else if t.asleep {
		t.asleep = false
		t.decided <- struct{}{}
	}
}

// detach takes t out of its line and gives up its claims.
func (e *Engine) detach(t *ticket) {
	if g := t.gate; g != nil {
		g.unpark(t)
		e.schedule(g)
	}
	if t.lane != nil {
		e.queue.remove(t)
	}
	for s, g := range t.claims {
		if g != nil {
			g.claims--
			t.claims[s] = nil
			e.schedule(g)
		}
	}
}

// waiting returns the waiters that match, in order of arrival.
func (e *Engine) waiting(match func(*ticket) bool) []*ticket {
	var tickets []*ticket
	for w := e.waiters.Front(); w != nil; w = w.Next() {
		if t := w.Value.(*ticket); match(t) {
			tickets = append(tickets, t)
		}
	}
	return tickets
}

// recall takes the matching waiters back to their rule, from where resubmit sends them on.
func (e *Engine) recall(match func(*ticket) bool) []*ticket {
	tickets := e.waiting(func(t *ticket) bool { return t.stage > stageSequence && match(t) })
	for _, t := range tickets {
		e.detach(t)
		t.stage = stageRule
	}
	return tickets
}

func (e *Engine) resubmit(tickets []*ticket) {
	for _, t := range tickets {
		if t.stage == stageRule {
			e.proceed(t)
		}
	}
}

func (e *Engine) rejudge(match func(*ticket) bool) { e.resubmit(e.recall(match)) }

// flushBarred refuses the queued calls that a hold or the breaker now stops.
// Calls parked on a rule wait on, since that may be over by their turn.
func (e *Engine) flushBarred() {
	for _, t := range e.waiting(func(t *ticket) bool { return t.lane != nil }) {
		if refusal := e.barred(t); refusal != nil && t.lane != nil {
			e.refuse(t, refusal)
		}
	}
}

// waitingFor returns the gate that holds t back just now.
func (e *Engine) waitingFor(t *ticket) Gate {
	switch {
	case t.waiter == nil:
		return GateQueue
	case t.lane == nil:
		return t.delayed
	case t.lane.stalledBy != "":
		return t.lane.stalledBy
	case e.inFlight+e.cluster.unconfirmed >= e.settings.MaxConcurrent:
		return GateConcurrency
	}
	return GateBucket
}
