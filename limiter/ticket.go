package limiter

import (
	"container/list"
	"time"

	"github.com/headroom/headroom/limiter/rule"
)

// stage is how far a call has come.
type stage uint8

const (
	stageSequence stage = iota
	stageRule
	stageAd
	stageAllAds
	stageQueue
	stageInFlight
	stageDone
)

// ticket is one call inside the engine, from its arrival until it is refused or settled.
type ticket struct {
	client   *Client
	function rule.Function
	class    Class
	stage    stage
	adCall   bool
	route    string
	ad       string
	order    OrderRef
	charges  []charge

	serial   uint64 // order of arrival; 0 once the ticket is free
	arrived  instant
	deadline instant
	admitted instant
	delayed  Gate // the last gate that it had to wait for

	claims   [stageQueue]*gate // the gates that it has passed, by stage
	receipts [stageQueue]receipt
	token    receipt // of the global bucket
	breaker  uint64  // the breaker's generation when it was admitted

	// While it waits, a ticket is among the engine's waiters, and in the line of
	// a gate or a lane unless it is a cancel behind its create.
	waiter *list.Element
	spot   *list.Element
	gate   *gate
	lane   *lane
	// placeless is set once it has waited in front of the queue. Such a call was
	// promised a wait, so it neither takes a place there nor is refused for one.
	placeless bool

	// An admitted ticket with a ledger is not yet confirmed there.
	ledger  Ledger
	entries []Entry

	refusal *Refusal
	decided chan struct{} // gets one value when a waiting ticket is admitted or refused
	asleep  bool
}

func first(line *list.List) *ticket { return line.Front().Value.(*ticket) }

func last(line *list.List) *ticket { return line.Back().Value.(*ticket) }

// maxFreeTickets bounds what is kept for reuse after a crowd has gone.
const maxFreeTickets = 1024

func (e *Engine) newTicket(c *Client, call *Call, deadline instant) *ticket {
	var t *ticket
	if top := len(e.free) - 1; top >= 0 {
		t, e.free = e.free[top], e.free[:top]
	} else {
		t = &ticket{decided: make(chan struct{}, 1)}
	}
	e.arrivals++
	t.serial, t.arrived, t.deadline = e.arrivals, e.clock.now, deadline
	t.client, t.function, t.class = c, call.Function, min(call.Class, ClassCancel)
	if t.function >= rule.NumFunctions {
		t.function = rule.IOAPI
	}
	t.route, t.adCall, t.ad, t.order = call.Route, call.AdCall, call.Ad, call.Order
	t.stage, t.delayed, t.placeless, t.claims = stageSequence, "", false, [stageQueue]*gate{}
	t.charges = t.charges[:0]
	for _, cost := range call.Costs {
		if cost.Pool != nil {
			t.charges = append(t.charges, charge{})
			added := &t.charges[len(t.charges)-1] // filled in place, since a copy is slow
			added.handle, added.pool, added.listed = cost.Pool, e.resolve(cost.Pool), max(cost.Units, 0)
		}
	}
	return t
}

func (e *Engine) recycle(t *ticket) {
	t.serial, t.refusal, t.ledger = 0, nil, nil
	if len(e.free) < maxFreeTickets {
		e.free = append(e.free, t)
	}
}

func (t *ticket) urgent() bool { return t.class > ClassRead }

// tooLate reports whether a wait from now would outlast the ticket's deadline.
func (t *ticket) tooLate(now instant, wait time.Duration) bool {
	return t.deadline != never && now+wait >= t.deadline
}
