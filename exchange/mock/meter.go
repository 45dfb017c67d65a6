package mock

import (
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// maxWindows is how many finished windows a venue's weight meter remembers: a day's.
const maxWindows = 1440

// A meter counts in fixed windows that start at multiples of length from the Unix epoch.
// Call advance before anything else.
type meter struct {
	limit  *int // points into Server.limits, so that an edit reaches every meter
	length time.Duration
	header string // "" when Binance reports none

	start   time.Time
	used    int // by requests that were let in
	refused int // by requests that were not, which Binance counts too

	outside     float64
	outsidePace int       // per window
	accrued     time.Time // outside holds the steady traffic up to here

	recorded bool
	past     []Window

	quietUntil time.Time // the latest end that a 429 has announced
	strikes    int       // 429s since the one that began the quiet time
}

func newWeightMeter(limit *int) meter {
	return meter{limit: limit, length: time.Minute, header: "X-Mbx-Used-Weight-1m", recorded: true}
}

func (m *meter) end() time.Time { return m.start.Add(m.length) }

func (m *meter) total() int { return m.used + m.refused + int(m.outside) }

// advance moves to the window that holds now. A clock that is set back reopens no window.
func (m *meter) advance(now time.Time) {
	current := time.UnixMilli(now.UnixMilli() - now.UnixMilli()%m.length.Milliseconds())
	if m.start.IsZero() {
		m.start, m.accrued = current, now
	}
	for m.start.Before(current) {
		next := current
		if m.recorded {
			m.accrue(m.end())
			m.past = append(m.past[max(len(m.past)-maxWindows+1, 0):], m.window())
			next = later(m.end(), current.Add(-maxWindows*m.length))
		}
		m.start, m.accrued, m.used, m.refused, m.outside = next, next, 0, 0, 0
	}
	m.accrue(now)
}

func (m *meter) accrue(until time.Time) {
	if until.After(m.accrued) {
		m.outside += float64(m.outsidePace) * float64(until.Sub(m.accrued)) / float64(m.length)
		m.accrued = until
	}
}

func (m *meter) fits(cost int) bool { return m.total()+cost <= *m.limit }

func (m *meter) giveBack(cost int) { m.used = max(m.used-cost, 0) }

func (m *meter) report(header http.Header) {
	if m.header != "" {
		header[m.header] = []string{strconv.Itoa(m.total())}
	}
}

func (m *meter) window() Window {
	return Window{Start: m.start, Limit: *m.limit, Used: m.used, Refused: m.refused, Outside: int(m.outside + 0.5)}
}

// interval gives the window as Binance names it.
func (m *meter) interval() (count int, unit string) {
	switch {
	case m.length >= 24*time.Hour:
		return int(m.length / (24 * time.Hour)), "DAY"
	case m.length >= time.Minute:
		return int(m.length / time.Minute), "MINUTE"
	}
	return int(m.length / time.Second), "SECOND"
}

// terms reads like "6000 request weight per 1 MINUTE".
func (m *meter) terms(what string) string {
	count, unit := m.interval()
	return fmt.Sprintf("%d %s per %d %s", *m.limit, what, count, unit)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// accountMeters are the counts that Binance keeps for each account.
type accountMeters struct {
	spotOrders, futuresOrders []*meter
	sapi                      map[string]*meter // by route
}

func newAccountMeters(l *Limits) accountMeters {
	return accountMeters{
		spotOrders: []*meter{
			{limit: &l.SpotOrders10s, length: 10 * time.Second, header: "X-Mbx-Order-Count-10s"},
			{limit: &l.SpotOrders1d, length: 24 * time.Hour, header: "X-Mbx-Order-Count-1d"},
		},
		futuresOrders: []*meter{
			{limit: &l.FuturesOrders10s, length: 10 * time.Second, header: "X-Mbx-Order-Count-10s"},
			{limit: &l.FuturesOrders1m, length: time.Minute, header: "X-Mbx-Order-Count-1m"},
		},
		sapi: map[string]*meter{},
	}
}

func (a *accountMeters) orders(futures bool) []*meter {
	if futures {
		return a.futuresOrders
	}
	return a.spotOrders
}

// giveBackSpotOrder is what a fill earns: Spot limits unfilled orders only.
func (a *accountMeters) giveBackSpotOrder(now time.Time) {
	for _, m := range a.spotOrders {
		m.advance(now)
		m.giveBack(1)
	}
}
