package transport

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/headroom/headroom/exchange/catalog"
	"github.com/headroom/headroom/limiter"
)

// housekeeper is the client under which the clock and the limits are fetched.
const housekeeper = "headroom"

const (
	clockEvery   = 5 * time.Minute
	limitsEvery  = time.Hour
	choreTimeout = 5 * time.Second
	choreRetry   = 30 * time.Second
	// clockDrift is how far an ordinary clock, 50 parts in a million off, strays between syncs.
	clockDrift = clockEvery / 20_000
)

// chorePaths says where the host of each family tells its time and its limits.
var chorePaths = [catalog.P2P + 1]struct{ time, limits string }{
	catalog.Spot:    {"/api/v3/time", "/api/v3/exchangeInfo"},
	catalog.SAPI:    {time: "/api/v3/time"},
	catalog.USDM:    {"/fapi/v1/time", "/fapi/v1/exchangeInfo"},
	catalog.COINM:   {"/dapi/v1/time", "/dapi/v1/exchangeInfo"},
	catalog.Options: {time: "/eapi/v1/time"},
}

// chorePathsFor gives no paths where the call's own does not show which host it goes to.
func chorePathsFor(c *call) (timePath, limitsPath string) {
	if _, known := catalog.FamilyOf(c.path); !known || strings.HasPrefix(c.path, "/futures/") {
		return "", ""
	}
	paths := chorePaths[c.price.Family]
	return paths.time, paths.limits
}

// keepHouse fetches the clock and the limits, if they are due, from the host
// that the call goes to. Until they have been tried once, windows and limits are
// guesses, so every call but a cancel waits. After that only the read that finds
// a chore due waits for it.
func (t *Transport) keepHouse(wait context.Context, c *call) {
	if t.options.NoHousekeeping {
		return
	}
	now := time.Now()
	attend := func(ch *chore, path string, setsClock bool) {
		run, first, started := ch.poll(now, func() job { return t.choreJob(c, path, setsClock) })
		if run != nil && (first && c.ticket.Class != limiter.ClassCancel || started && !c.writes()) {
			c.detoured = true
			await(wait, run)
		}
	}
	timePath, limitsPath := chorePathsFor(c)
	if timePath != "" {
		attend(&t.hub.clock, timePath, true)
	}
	if limitsPath != "" && !c.isExchangeInfo() { // settle reads the limits from any exchangeInfo
		attend(&t.hub.limits[c.price.Family], limitsPath, false)
	}
}

// syncClock reports whether the clock has been synced since a request was sent,
// after syncing it if need be.
func (t *Transport) syncClock(ctx context.Context, c *call, sent time.Time) bool {
	path, _ := chorePathsFor(c)
	return path != "" && t.hub.clock.doneSince(ctx, sent, t.choreJob(c, path, true))
}

// choreJob returns a job that gets a path from the host of a call, through the
// engine. It outlives that call, since others may be waiting for it.
func (t *Transport) choreJob(beside *call, path string, setsClock bool) job {
	target := *beside.request.URL
	target.Path, target.RawPath, target.RawQuery = beside.base+path, "", ""
	return func() time.Duration {
		ctx, cancel := context.WithTimeout(context.Background(), choreTimeout)
		defer cancel()
		request := &http.Request{Method: http.MethodGet, URL: new(target), Header: http.Header{}}
		c, _ := t.newCall(request.WithContext(ctx)) // only a body can fail
		// It must find a place in a full queue, as orders may depend on it.
		c.client, c.ticket.Class, c.setsClock = t.engine.Client(housekeeper), limiter.ClassOrder, setsClock
		a, err := t.attempt(ctx, c)
		if refusal, refused := errors.AsType[*limiter.Refusal](err); refused {
			return min(max(refusal.RetryAfter, time.Second), choreRetry) // a hold may be lifted early
		}
		if err == nil {
			a.response.Body.Close()
		}
		return choreRetry
	}
}

// readClock sets the engine's clock from a reply to /time. Binance read its clock
// somewhere in the round trip, so the middle is off by at most half of it.
func (t *Transport) readClock(a *answer, reply io.Reader) {
	var body struct{ ServerTime int64 }
	if json.NewDecoder(reply).Decode(&body) != nil || body.ServerTime <= 0 || body.ServerTime > 1e13 {
		return
	}
	half := a.received.Sub(a.sent) / 2
	offset := time.UnixMilli(body.ServerTime).Sub(a.sent.Add(half))
	uncertainty := half + time.Millisecond + clockDrift

	// One slow reply does not spoil a recent, sharper reading that it agrees with.
	last := t.engine.Clock()
	keep := time.Since(last.SyncedAt) < 2*clockEvery && uncertainty > 2*last.Uncertainty+clockDrift &&
		(offset-last.Offset).Abs() <= uncertainty
	if !keep {
		t.engine.SetClock(offset, uncertainty)
	}
	t.hub.clock.done(clockEvery)
}

// checkDate brings the next sync forward when a reply's Date header shows that
// either clock has jumped, as after a laptop's sleep.
func (t *Transport) checkDate(a *answer) {
	t.hub.clock.doubt(a.received, choreRetry, func() bool {
		date, err := http.ParseTime(a.response.Header.Get("Date"))
		clock := t.engine.Clock()
		slack := clock.Uncertainty + 500*time.Millisecond
		// The header is cut to whole seconds.
		return err == nil && (date.Add(time.Second).Before(a.sent.Add(clock.Offset-slack)) || date.After(a.received.Add(clock.Offset+slack)))
	})
}
