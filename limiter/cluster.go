package limiter

import (
	"context"
	"math"
)

// cluster is the engine's side of a ledger. A call is admitted here first, by
// what was last heard of the other members, and then confirmed there. One that
// the ledger turns down is taken back and judged again with the fresher counts.
type cluster struct {
	ledger Ledger
	ClusterStatus
	version uint64
}

// peers is what is known of the other members in a pool's window.
type peers struct {
	Count
	heard bool
	// The pool's count, and this engine's part of it, when the ledger last answered.
	usedThen, mineThen int
}

// members returns how many engines may be using p.
func (c *cluster) members(p *Pool) int {
	if p.spec.Account != "" {
		return max(len(c.Members), 1) + c.Elsewhere
	}
	return max(len(c.Members), 1)
}

// shared reports whether headers include the calls of other members.
func (p *Pool) shared() bool { return p.peers.heard || p.engine.cluster.members(p) > 1 }

func (p *Pool) mine() Count {
	if p.spec.Kind == KindOrders { // this count can fall, so the last header stands for the highest
		return Count{Own: min(p.own-p.restored, p.settled), Top: p.settled, InFlight: p.pending}
	}
	top := max(p.top, p.restored) // an earlier run's calls are in the ledger under its own name
	return Count{Own: p.own - p.restored, Top: top, Extra: max(p.settled-top, 0), InFlight: p.pending}
}

// withinShare reports whether a charge that the ledger will not confirm keeps
// to an equal share of what was left when the ledger last answered.
func (p *Pool) withinShare(c *charge, t *ticket) bool {
	cluster := &p.engine.cluster
	if !cluster.Degraded && t.class != ClassCancel {
		return true
	}
	left, members := p.ceiling(t.urgent())-p.peers.usedThen, cluster.members(p)
	if t.class == ClassCancel {
		left += members - 1 // rounded up, so that the last units are of use
	} else if !t.urgent() {
		left -= p.outside.expected(p, 0)
	}
	return p.own+p.pending-p.peers.mineThen+c.units <= left/members
}

func (e *Engine) entry(p *Pool) Entry {
	e.cluster.version++
	return Entry{PoolSpec: p.spec, Ends: unixTime(p.end), Version: e.cluster.version, Mine: p.mine(), Most: math.MaxInt32}
}

// prepareCharge notes on a ticket that has just been admitted what the ledger must confirm.
func (e *Engine) prepareCharge(t *ticket) {
	t.ledger, t.entries = nil, t.entries[:0]
	if e.cluster.Degraded || t.class == ClassCancel || len(t.charges) == 0 {
		return
	}
	t.ledger = e.cluster.ledger
	for _, c := range t.charges {
		entry := e.entry(c.pool)
		if c.units > 0 {
			if entry.Most = c.pool.ceiling(t.urgent()); !t.urgent() {
				entry.Most -= c.pool.outside.expected(c.pool, 0)
			}
		}
		t.entries = append(t.entries, entry)
	}
}

// confirm charges the ledger for an admitted ticket. If that fails, the ticket
// has been submitted again and its caller must wait for the next decision.
func (e *Engine) confirm(ctx context.Context, t *ticket) bool {
	written, err := t.ledger.Charge(context.WithoutCancel(ctx), t.entries)
	e.lock()
	defer e.unlock()
	confirmed := written && err == nil && e.longestHold(t) == nil
	if !confirmed {
		e.retract(t)
	}
	if err == nil {
		e.merge(t.entries)
	} else if e.cluster.ledger != nil {
		e.cluster.Degraded, e.cluster.Reason = true, err.Error()
	}
	if !confirmed {
		t.asleep, t.placeless, t.delayed = true, true, GateWeight
		e.enlist(t)
		e.proceed(t)
	}
	return confirmed
}

// retract puts an admitted ticket back in front of its rule, with nothing charged.
func (e *Engine) retract(t *ticket) {
	e.inFlight--
	for i := range t.charges {
		c := &t.charges[i]
		c.settle(t, reading{header: noHeader}, &e.clock)
		c.pool.peers.mineThen = min(c.pool.peers.mineThen, c.pool.own+c.pool.pending)
	}
	e.giveBack(t)
	e.breaker.report(t.breaker, NotSent, e.clock.now, &e.settings)
	t.stage, t.claims, t.ledger = stageRule, [stageQueue]*gate{}, nil
	e.queue.recheck()
}

func (e *Engine) merge(entries []Entry) {
	if e.cluster.Degraded {
		return
	}
	for i := range entries {
		entry := &entries[i]
		if p := e.pools.byID[entry.PoolID]; p != nil {
			if p.advance(&e.clock); unixTime(p.end).Equal(entry.Ends) {
				p.merge(entry, e.clock.now)
			}
		}
	}
}

func (p *Pool) merge(entry *Entry, now instant) {
	others, before := entry.Others, p.peers.Count
	if p.spec.Kind != KindOrders { // replies may cross, and a ledger may have lost a dead member's part
		others.Own, others.Top = max(others.Own, before.Own), max(others.Top, before.Top)
	}
	p.peers.Count, p.peers.heard = others, p.peers.heard || others != Count{}
	p.peers.usedThen, p.peers.mineThen = p.used(), p.own+p.pending
	if !p.shared() {
		return
	}
	// Members charge before they send, so the ledger knew of every member's call in these headers.
	all := entry.Mine.Add(others)
	beyond := max(all.Top+all.Extra-all.Own-all.InFlight, 0)
	if !p.weighs {
		p.outside.units = beyond
	} else if all.Top > p.audited && p.restored == 0 {
		p.audited = all.Top
		p.outside.observe(p, beyond, now)
	}
}
