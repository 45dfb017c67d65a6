package transport

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/headroom/headroom/exchange/catalog"
	"github.com/headroom/headroom/limiter"
)

// longestHold is the longest ban that Binance gives. A later end is cut to it.
const longestHold = 3 * 24 * time.Hour

// holdFor returns the hold that a reply calls for.
func (t *Transport) holdFor(b *bill, a *answer) (limiter.Hold, bool) {
	var hold limiter.Hold
	full := 0 // the pool of the bill whose window must turn
	switch reply := a.reply; {
	case reply.Status == http.StatusTeapot:
		hold = limiter.Hold{Kind: limiter.HoldBan, Host: b.pools[0].Host}
	case reply.Status == http.StatusForbidden && reply.Code == 0: // with a code it is the API that refuses
		hold = limiter.Hold{Kind: limiter.HoldFirewall, Host: b.pools[0].Host}
	case reply.Status == http.StatusTooManyRequests, reply.Code == catalog.CodeTooManyCalls, reply.Code == catalog.CodeTooManyOrders:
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
