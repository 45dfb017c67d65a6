package transport

import (
	"io"
	"net/http"
	"strconv"

	"github.com/headroom/headroom/exchange/catalog"
	"github.com/headroom/headroom/limiter"
)

// settle tells the engine everything that a reply says.
func (t *Transport) settle(c *call, permit limiter.Permit, a *answer) {
	b := &c.bill
	t.read(c, a)
	t.hub.noteReply(c, a.reply.Status)
	if c.isP2P() {
		t.hub.p2p.afterReply(t, c, a)
	}
	if hold, ok := t.holdFor(b, a); ok {
		t.engine.Hold(hold)
		a.held = hold.Until
	}

	outcome := limiter.Outcome{Result: t.resultOf(a.reply), Status: a.reply.Status, Code: a.reply.Code}
	if c.price.FreeOnSuccess && outcome.Result == limiter.Succeeded {
		outcome.Refund = c.price.Weight
	}
	var usage [maxCosts]limiter.Usage
	outcome.Usage = usage[:0]
	for i, pool := range b.pools[:b.size] {
		wrong := c.price.WrongHeader && pool.Kind == catalog.Weight
		if used, ok := parseCount(a.response.Header[pool.Header]); ok && !wrong {
			outcome.Usage = append(outcome.Usage, limiter.Usage{Pool: b.costs[i].Pool, Used: used})
		}
	}
	permit.Settle(outcome)

	// An endpoint does not change pools to escape the hold that it has just earned.
	if e := b.endpoint; e != nil && a.held.IsZero() && a.response.Header[e.byAccount.Header] != nil {
		e.countedByAccount.Store(true)
	}
	t.checkDate(a)
}

// read takes from a reply's body what the transport needs. Most bodies stay unread.
func (t *Transport) read(c *call, a *answer) {
	status := a.response.StatusCode
	a.reply.Status = status
	failed := status >= http.StatusMultipleChoices
	switch {
	case failed || c.isP2P() || c.writes() && !t.options.PassThrough:
		peek(a.response, func(body io.Reader) { a.body, a.bodyErr = io.ReadAll(body) })
		if failed || c.isP2P() {
			a.reply = catalog.ReadReply(status, a.body)
		}
	case c.setsClock: // before the reply's own usage header is put in a window
		peek(a.response, func(body io.Reader) { t.readClock(a, body) })
	case c.isExchangeInfo():
		peek(a.response, func(body io.Reader) {
			if pools, err := catalog.ReadLimits(c.price.Family, body); err == nil {
				t.learnLimits(pools)
				t.hub.limits[c.price.Family].done(limitsEvery)
			}
		})
	}
}

func (t *Transport) resultOf(reply catalog.Reply) limiter.Result {
	switch {
	case reply.Status == http.StatusTooManyRequests, reply.Status == http.StatusTeapot,
		reply.Status == http.StatusRequestTimeout, reply.Status >= http.StatusInternalServerError,
		reply.Code == catalog.CodeSystem && reply.Category() == catalog.RetryWithBackoff,
		reply.Code == catalog.CodeUnknown && t.engine.Settings().BreakerCounts1000:
		return limiter.Failed
	case reply.Status >= http.StatusMultipleChoices, reply.Code != 0:
		return limiter.Rejected
	}
	return limiter.Succeeded
}

// parseCount reads a usage header. No pool's limit needs more than 30 bits.
func parseCount(values []string) (int, bool) {
	if len(values) == 0 {
		return 0, false
	}
	count, err := strconv.ParseUint(values[0], 10, 30)
	return int(count), err == nil
}
