package limiter

import (
	"container/list"
	"slices"
	"time"

	"github.com/headroom/headroom/limiter/rule"
)

// gate is a meter with a line in front of it: a client's rule or an ad bucket.
//
// A call that passes a gate only claims a token. The meter is charged when the
// call has passed every gate, so a refusal further on leaves no trace, and a
// wait further on cannot bunch calls up beyond what the gate allows.
type gate struct {
	kind     Gate
	refused  uint64
	wakeAt   instant // when the first parked call fits
	parkedOf [numClasses]int

	// Every call reads the rest, which lies together to take fewer cache lines.
	parked list.List
	rule   rule.Rule // for GateRule
	claims int
	passed uint64
	index  int
	meter
}

func (g *gate) before(other *gate) bool { return g.wakeAt < other.wakeAt }
func (g *gate) position() *int          { return &g.index }

func (g *gate) delays() bool { return g.kind != GateRule || g.rule.Delay }

// waitAt returns the least time until one more call could pass g, behind those already there.
func (e *Engine) waitAt(g *gate) time.Duration {
	g.advance(&e.clock, e.zone)
	return g.wait(g.claims + g.parked.Len() + 1)
}

// pass claims a token for t, or else parks or refuses it and returns false.
func (e *Engine) pass(t *ticket, g *gate) bool {
	wait := e.waitAt(g)
	switch {
	case wait == 0 && g.parked.Len() == 0:
		g.claim(t)
		return true
	case (!g.delays() || t.tooLate(e.clock.now, wait)) && !t.outranksClaimAt(g):
		e.refuse(t, g.refusal(t, wait))
	default:
		e.park(t, g)
	}
	return false
}

func (e *Engine) park(t *ticket, g *gate) {
	t.gate, t.spot, t.delayed, t.placeless = g, g.parked.PushBack(t), g.kind, true
	g.parkedOf[t.class]++
	e.enlist(t)
	e.schedule(g)
}

func (g *gate) unpark(t *ticket) {
	g.parked.Remove(t.spot)
	g.parkedOf[t.class]--
	t.gate = nil
}

func (g *gate) claim(t *ticket) {
	g.claims++
	t.claims[t.stage] = g
}

// schedule works out when g can let its first parked call through.
func (e *Engine) schedule(g *gate) {
	if g.parked.Len() == 0 || !g.holds(g.claims+1) { // the end of a claim schedules it again
		if g.index != 0 {
			e.due.remove(g)
		}
		return
	}
	g.advance(&e.clock, e.zone)
	g.wakeAt = e.clock.now + g.wait(g.claims+1)
	e.due.put(g)
}

// release lets the first parked call of a due gate go on.
func (e *Engine) release(g *gate) {
	if e.schedule(g); g.wakeAt > e.clock.now {
		return
	}
	e.letThrough(first(&g.parked))
}

func (e *Engine) letThrough(t *ticket) {
	g := t.gate
	g.unpark(t)
	g.claim(t)
	e.schedule(g)
	t.stage++
	e.proceed(t)
}

// outranksClaimAt reports whether a less urgent call that is short of a pool holds a token of g.
func (t *ticket) outranksClaimAt(g *gate) bool {
	for class := range t.class {
		for _, l := range t.client.flows[class].lanes {
			if l.stalledBy != "" && last(&l.line).claims[stageRule] == g {
				return true
			}
		}
	}
	return false
}

// reassignClaim gives a rule's token from a call that is short of a pool to a
// more urgent one parked on that rule, and reports whether it found such a pair.
// Otherwise orders that wait for the day to turn would hold up every cancel.
func (e *Engine) reassignClaim() bool {
	for _, l := range e.queue.stalled {
		holder := last(&l.line)
		g := holder.claims[stageRule]
		if g == nil || !slices.ContainsFunc(g.parkedOf[holder.class+1:], func(n int) bool { return n > 0 }) {
			continue
		}
		spot := g.parked.Front()
		for spot.Value.(*ticket).class <= holder.class {
			spot = spot.Next()
		}
		e.detach(holder)
		holder.stage = stageRule
		e.park(holder, g)
		g.parked.MoveToFront(holder.spot)
		e.letThrough(spot.Value.(*ticket))
		return true
	}
	return false
}
