package limiter

import (
	"time"

	"github.com/headroom/headroom/limiter/rule"
)

// meter counts the calls of one rule or ad: in a bucket, or in a fixed window.
// Its other methods describe the time of the last advance.
type meter struct {
	fixed  bool
	bucket bucket

	// byFunction says who spent, so that a function takes its part along to a new
	// rule. For a bucket it covers the time since the bucket was last full.
	byFunction [rule.NumFunctions]uint32
	// longer is what was spent under an earlier form of the rule with a longer
	// window. It counts again if the window is made that long again.
	longer       residue
	longerWindow time.Duration

	window rule.Window
	limit  int
	count  int
	end    time.Duration // Unix time on Binance's clock
	left   time.Duration // until end
}

// residue is spending that counts until some instant: calls, or a bucket's units.
type residue struct {
	amount int64
	until  instant
}

func (r residue) at(now instant) int64 {
	if now >= r.until {
		return 0
	}
	return r.amount
}

func meterFor(r rule.Rule) meter {
	if r.Mode == rule.Quota || r.Window.Daily() {
		return meter{fixed: true, window: r.Window, limit: r.Count}
	}
	return meter{bucket: bucket{cost: 1, capacity: int64(r.Capacity()), refill: int64(r.Count), period: r.Window.Length()}}
}

func (m *meter) advance(c *clock, zone *time.Location) {
	if !m.fixed {
		wasSpent := m.bucket.owed > 0
		m.bucket.advance(c.now)
		if wasSpent && m.bucket.owed == 0 && m.bucket.excess.at(c.now) == 0 {
			clear(m.byFunction[:])
		}
		return
	}
	now := c.exchange()
	if now >= m.end {
		m.count = 0
		clear(m.byFunction[:])
	}
	if now >= m.end || ahead(m.end, now, m.window.Length()) {
		m.align(now, zone)
	}
	m.left = m.end - now
}

// align moves the count to the window that holds now.
func (m *meter) align(now time.Duration, zone *time.Location) {
	_, end := m.window.Bounds(unixTime(now), zone)
	m.end = time.Duration(end.UnixNano())
}

// wait returns the least time until n more calls can have passed.
func (m *meter) wait(n int) time.Duration {
	if !m.fixed {
		return m.bucket.wait(n)
	}
	over := n - max(m.limit-m.count, 0)
	if over <= 0 {
		return 0
	}
	windows := time.Duration((over - 1) / m.limit)
	return m.left + min(windows, never/m.window.Length())*m.window.Length()
}

// holds reports whether n calls can ever fit at one instant.
func (m *meter) holds(n int) bool {
	if m.fixed {
		return n <= m.limit
	}
	return m.bucket.off() || int64(n)*m.bucket.cost <= m.bucket.capacity
}

func (m *meter) take(f rule.Function) receipt {
	m.byFunction[f]++
	if !m.fixed {
		return m.bucket.take()
	}
	m.count++
	return receipt{at: m.end}
}

func (m *meter) giveBack(f rule.Function, r receipt) {
	switch {
	case !m.fixed:
		m.bucket.giveBack(r)
	case r.at == m.end:
		m.count--
		m.byFunction[f]--
	}
}

// spent returns the calls that still count under a rule, and when the last of them stops counting.
func (m *meter) spent(now instant) residue {
	if m.fixed {
		return residue{int64(m.count), now + m.left}
	}
	return m.bucket.spent()
}

// inherit counts calls that were spent under another rule.
func (m *meter) inherit(r residue) {
	if m.fixed {
		m.count += int(r.amount)
	} else {
		m.bucket.inherit(r)
	}
}

// remaining returns the calls that would fit now.
func (m *meter) remaining() float64 {
	if m.fixed {
		return float64(max(m.limit-m.count, 0))
	}
	return m.bucket.tokens()
}

// resetIn returns the time until the window turns or the bucket is full.
func (m *meter) resetIn() time.Duration {
	if m.fixed {
		return m.left
	}
	return m.bucket.timeFor(m.bucket.owed)
}
