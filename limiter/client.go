package limiter

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/headroom/headroom/limiter/rule"
)

// Client is one bot. Its rules touch no other client.
type Client struct {
	engine *Engine
	name   string

	rules     []*gate
	governing [rule.NumFunctions]*gate // nil for a function under no rule
	// unruled is what functions had spent when their rule was deleted, so that
	// deleting a rule and setting it again hands out nothing.
	unruled [rule.NumFunctions]residue

	flows  [numClasses]flow
	share  *share // of the pool that it used last
	totals Totals
}

// Client returns the client of that name, which starts with no rules.
func (e *Engine) Client(name string) *Client {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.client(name)
}

func (e *Engine) client(name string) *Client {
	c := e.byName[name]
	if c == nil {
		c = &Client{engine: e, name: name}
		e.byName[name], e.clients = c, append(e.clients, c)
	}
	return c
}

// Name returns the client's name.
func (c *Client) Name() string { return c.name }

// Admit returns a permit once the call has passed, and been charged at, every
// gate. The caller must settle the permit. The error is always a *[Refusal],
// and then nothing was charged.
//
// The context's deadline bounds the wait: a call that cannot pass before it is
// refused at once, and one that needs no wait passes even after it. A cancelled
// context never passes.
func (c *Client) Admit(ctx context.Context, call Call) (Permit, error) {
	e := c.engine
	left := ctx.Err()
	deadline, bounded := ctx.Deadline()

	e.lock()
	t := e.newTicket(c, &call, never)
	if bounded {
		t.deadline = min(e.clock.now+min(time.Until(deadline), never), never-1)
	}
	if left != nil && errors.Is(left, context.Canceled) {
		e.abandon(t, left)
	} else {
		e.submit(t)
	}
	if waits := t.stage < stageInFlight; waits || t.ledger != nil {
		t.asleep = waits
		e.unlock()
		return e.await(ctx, t, waits)
	}
	permit, err := e.outcome(t)
	if err != nil {
		e.recycle(t)
	}
	e.unlock()
	return permit, err
}

// sleep returns when t has been admitted or refused.
func (e *Engine) sleep(ctx context.Context, t *ticket) {
	select {
	case <-t.decided:
	case <-ctx.Done():
		e.lock()
		if t.stage < stageInFlight {
			e.abandon(t, ctx.Err())
		}
		e.unlock()
		<-t.decided
	}
}

// await finishes an admission that waits for its turn, for a ledger, or for both.
func (e *Engine) await(ctx context.Context, t *ticket, waits bool) (Permit, error) {
	if waits {
		e.sleep(ctx, t)
	}
	for t.ledger != nil && !e.confirm(ctx, t) {
		e.sleep(ctx, t)
	}
	permit, err := e.outcome(t)
	if err == nil && errors.Is(ctx.Err(), context.Canceled) { // the caller left as its turn came
		refusal := departure(cmp.Or(t.delayed, GateQueue), ctx.Err())
		permit.Settle(Outcome{Result: NotSent})
		return Permit{}, refusal
	}
	return permit, err
}

func (e *Engine) outcome(t *ticket) (Permit, error) {
	if t.refusal != nil {
		return Permit{}, t.refusal
	}
	return Permit{engine: e, ticket: t, serial: t.serial, waited: t.admitted - t.arrived}, nil
}

// Refuse logs and counts a call that was refused in front of the engine.
func (c *Client) Refuse(call Call, gate Gate) {
	e := c.engine
	e.lock()
	defer e.unlock()
	call.Order = OrderRef{}
	t := e.newTicket(c, &call, never)
	e.refuse(t, &Refusal{Gate: gate})
	e.recycle(t)
}
