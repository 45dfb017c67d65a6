package limiter

import (
	"container/list"
	"time"

	"github.com/headroom/headroom/limiter/rule"
)

// gate is a meter with a line in front of it: a client's rule or an ad bucket.
//
// A call that passes a gate only claims a token. The meter is charged when the
// call has passed every gate, so a refusal further on leaves no trace, and a
// wait further on cannot bunch calls up beyond what the gate allows.
type gate struct {
	meter
	kind   Gate
	rule   rule.Rule // for GateRule
	claims int
	parked list.List

	passed, refused uint64

	wakeAt instant // when the first parked call fits
	index  int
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
	case !g.delays() || t.tooLate(e.clock.now, wait):
		e.refuse(t, g.refusal(t, wait))
	default:
		t.gate, t.spot, t.delayed, t.placeless = g, g.parked.PushBack(t), g.kind, true
		e.enlist(t)
		e.schedule(g)
	}
	return false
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
	t := g.parked.Remove(g.parked.Front()).(*ticket)
	t.gate = nil
	g.claim(t)
	e.schedule(g)
	t.stage++
	e.proceed(t)
}
