package limiter

import (
	"context"
	"math"
	"time"
)

// cluster is the engine's side of a ledger. A call is admitted here first, by
// what was last heard of the other members, and then confirmed there. One that
// the ledger turns down has cost nothing but a claim, and is taken back and judged again with the fresher counts.
type cluster struct {
	ledger Ledger
	ClusterStatus
	version     uint64
	unconfirmed int // calls at the ledger, for which a token and a place in flight are kept
}

// peers is what is known of the other members in a pool's window.
type peers struct {
	Count
	heard    bool
	nextFull bool // members whose window has turned have filled the next one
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

// appendEntries adds p's window and, if calls may now land beyond its edge, the next.
func (e *Engine) appendEntries(entries []Entry, p *Pool, most int) []Entry {
	e.cluster.version++
	entry := Entry{PoolSpec: p.spec, Ends: unixTime(p.end), Version: e.cluster.version, Mine: p.mine(), Most: most}
	if p.left <= 2*p.doubt+edgeNotice {
		next := entry
		next.Ends, next.Mine = unixTime(p.end+p.spec.Window), Count{Own: p.spilled, Extra: p.spilled, InFlight: p.pending}
		entries = append(entries, next)
	}
	return append(entries, entry)
}

// edgeNotice is how long before an edge the others hear of calls in flight, since they may turn first.
const edgeNotice = 100 * time.Millisecond

func (c *cluster) mustConfirm(t *ticket) bool {
	return c.ledger != nil && !c.Degraded && t.class != ClassCancel && len(t.charges) > 0
}

// prepareCharge notes on a ticket that has just been admitted what the ledger must confirm.
func (e *Engine) prepareCharge(t *ticket) {
	e.cluster.unconfirmed++
	t.ledger, t.entries = e.cluster.ledger, t.entries[:0]
	for _, c := range t.charges {
		most := math.MaxInt32
		if c.units > 0 {
			if most = c.pool.ceiling(t.urgent()); !t.urgent() {
				most -= c.pool.outside.expected(c.pool, 0)
			}
		}
		t.entries = e.appendEntries(t.entries, c.pool, most)
	}
}

// confirm charges the ledger for an admitted ticket. If that fails, the ticket
// has been submitted again and its caller must wait for the next decision.
func (e *Engine) confirm(ctx context.Context, t *ticket) bool {
	written, err := t.ledger.Charge(context.WithoutCancel(ctx), t.entries)
	e.lock()
	defer e.unlock()
	e.cluster.unconfirmed--
	t.ledger = nil
	confirmed := written && err == nil && e.stillFits(t)
	if confirmed {
		e.commit(t)
	} else {
		e.retract(t)
	}
	if err == nil {
		e.merge(t.entries)
	} else if e.cluster.ledger != nil {
		e.cluster.Degraded, e.cluster.Reason = true, err.Error()
	}
	if !confirmed {
		t.asleep, t.placeless, t.delayed = true, true, GateWeight
		if e.enlist(t); e.swept(t) {
			e.refuse(t, withdrawal())
		} else {
			e.proceed(t)
		}
	}
	return confirmed
}

// stillFits reports whether nothing has come in t's way while it was at the ledger.
func (e *Engine) stillFits(t *ticket) bool {
	return e.commonObstacle(0).cause == unblocked && e.longestHold(t) == nil &&
		t.breaker == e.breaker.generation && t.claims[stageRule] == t.client.governing[t.function]
}

// retract puts an unconfirmed ticket back in front of its rule.
func (e *Engine) retract(t *ticket) {
	for i := range t.charges {
		c := &t.charges[i]
		c.settle(t, reading{header: noHeader}, &e.clock)
		c.pool.peers.mineThen = min(c.pool.peers.mineThen, c.pool.own+c.pool.pending)
	}
	e.detach(t)
	e.breaker.report(t.breaker, NotSent, e.clock.now, &e.settings)
	t.stage = stageRule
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
			} else if entry.Ends.After(unixTime(p.end)) && entry.Mine.Add(entry.Others).Used() > entry.Most {
				p.peers.nextFull = true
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
