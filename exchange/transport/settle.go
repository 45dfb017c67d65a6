package transport

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/headroom/headroom/exchange/catalog"
	"github.com/headroom/headroom/limiter"
)

// longestHold is the longest ban that Binance gives. A later end is cut to it.
const longestHold = 3 * 24 * time.Hour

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

// peek shows read the start of a response's body, decompressed, and leaves the
// response to give the same bytes, and the same error, as if it had not.
func peek(response *http.Response, read func(io.Reader)) {
	copied := &replayed{source: response.Body}
	body := io.LimitReader(readerFunc(copied.record), maxBody)
	var err error
	switch strings.ToLower(response.Header.Get("Content-Encoding")) {
	case "gzip":
		body, err = gzip.NewReader(body)
	case "deflate":
		body, err = zlib.NewReader(body)
	}
	if err != nil {
		body = readerFunc(func([]byte) (int, error) { return 0, err })
	}
	read(io.LimitReader(body, maxBody))
	response.Body = copied
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// replayed is a body whose start has been read once already.
type replayed struct {
	source io.ReadCloser
	start  bytes.Buffer
	err    error // that ended the source
}

func (r *replayed) record(p []byte) (n int, err error) {
	if r.err == nil {
		n, r.err = r.source.Read(p)
		r.start.Write(p[:n])
	}
	return n, r.err
}

func (r *replayed) Read(p []byte) (int, error) {
	switch {
	case r.start.Len() > 0:
		return r.start.Read(p)
	case r.err != nil:
		return 0, r.err
	}
	return r.source.Read(p)
}

func (r *replayed) Close() error { return r.source.Close() }

func (t *Transport) resultOf(reply catalog.Reply) limiter.Result {
	switch {
	case reply.Status == http.StatusTooManyRequests, reply.Status == http.StatusTeapot,
		reply.Status >= http.StatusInternalServerError,
		reply.Code == catalog.CodeSystem && reply.Category() == catalog.RetryWithBackoff,
		reply.Code == catalog.CodeUnknown && t.engine.Settings().BreakerCounts1000:
		return limiter.Failed
	case reply.Status >= http.StatusMultipleChoices, reply.Code != 0:
		return limiter.Rejected
	}
	return limiter.Succeeded
}

// holdFor returns the hold that a reply calls for.
func (t *Transport) holdFor(b *bill, a *answer) (limiter.Hold, bool) {
	var hold limiter.Hold
	full := 0 // the pool of the bill whose window must turn
	switch reply := a.reply; {
	case reply.Status == http.StatusTeapot:
		hold = limiter.Hold{Kind: limiter.HoldBan, Host: b.pools[0].Host}
	case reply.Status == http.StatusForbidden && reply.Code == 0: // with a code it is the API that refuses
		hold = limiter.Hold{Kind: limiter.HoldFirewall, Host: b.pools[0].Host}
	case reply.Code == catalog.CodeTooManyOrders || reply.Status == http.StatusTooManyRequests:
		hold.Kind = limiter.HoldRateLimit
		if reply.Code == catalog.CodeTooManyOrders {
			hold.Kind, full = limiter.HoldOrders, b.fullOrderPool(reply.Message)
		}
		if hold.Pool = b.pools[full].Name; b.pools[full].PerAccount {
			hold.Account = b.account
		}
	default:
		return hold, false
	}

	binanceNow := a.received.Add(t.engine.Clock().Offset)
	length := parseRetryAfter(a.response.Header.Get("Retry-After"), binanceNow)
	if end, ok := a.reply.BannedUntil(); ok && length <= 0 {
		length = min(end.Sub(binanceNow), longestHold)
	}
	switch {
	case length > 0:
	case hold.Kind == limiter.HoldFirewall:
		length = t.engine.Settings().FirewallHold
	default:
		length = b.costs[full].Pool.ResetIn()
	}
	hold.Until = time.Now().Add(length)
	return hold, true
}

// fullOrderPool returns the order pool that a -1015 speaks of: the first, which
// has the short window, unless the message names a longer unit. A bill with no
// order pool gives its weight pool.
func (b *bill) fullOrderPool(message string) int {
	message = strings.ToUpper(message)
	long := strings.Contains(message, "MINUTE") || strings.Contains(message, "DAY")
	full := 0
	for i, pool := range b.pools[:b.size] {
		if pool.Kind == catalog.Orders && (full == 0 || long && pool.Window > b.pools[full].Window) {
			full = i
		}
	}
	return full
}

// parseCount reads a usage header. No pool's limit needs more than 30 bits.
func parseCount(values []string) (int, bool) {
	if len(values) == 0 {
		return 0, false
	}
	count, err := strconv.ParseUint(values[0], 10, 30)
	return int(count), err == nil
}

// parseRetryAfter reads seconds or a date. It gives 0 for junk and for the past.
func parseRetryAfter(value string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, longestHold.Seconds()) * float64(time.Second))
	}
	if end, err := http.ParseTime(value); err == nil {
		return max(0, min(end.Sub(now), longestHold))
	}
	return 0
}
