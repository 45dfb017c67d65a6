package limiter

import (
	"math"
	"time"
)

// instant is monotonic time since the engine was made. It never runs backward.
type instant = time.Duration

// never is later than any instant, with room left to add to it.
const never = instant(math.MaxInt64 / 4)

// clock relates instants, which buckets and cooldowns use, to the local clock
// and to Binance's, which windows follow.
type clock struct {
	read    func() time.Time // nil for the system's clock
	start   time.Time
	now     instant
	epoch   time.Duration // local Unix time of instant 0
	checked instant       // when epoch was last compared with the system's clock
	ClockStatus
}

// set moves to a new reading, and reports whether the system's clock has been
// stepped (by NTP, or by waking from sleep) since the last look.
func (c *clock) set(reading instant) (stepped bool) {
	c.now = max(c.now, reading)
	if c.read != nil || c.now-c.checked < 100*time.Millisecond {
		return false
	}
	c.checked = c.now
	wall := time.Now()
	epoch := time.Duration(wall.UnixNano()) - wall.Sub(c.start)
	if (epoch - c.epoch).Abs() < time.Millisecond {
		return false
	}
	c.epoch = epoch
	return true
}

// exchange returns Binance's present Unix time.
func (c *clock) exchange() time.Duration { return c.epoch + c.now + c.Offset }

func (c *clock) local(at instant) time.Time { return unixTime(c.epoch + at) }

// instantOf converts a local time.
func (c *clock) instantOf(t time.Time) instant { return max(-never, min(t.Sub(c.local(0)), never)) }

func unixTime(sinceEpoch time.Duration) time.Time { return time.Unix(0, int64(sinceEpoch)) }

// ahead reports whether a window that ends at end lies so far in the future that
// the clock must have been put back. Such a window is moved to the present with
// its count, so that a corrected clock neither frees budget nor blocks for hours.
func ahead(end, now, length time.Duration) bool { return end-now > 2*length+5*time.Second }

// SetClock tells the engine Binance's time minus local time, and by how much
// that may be wrong either way. Calls that near a window's edge count on both sides.
func (e *Engine) SetClock(offset, uncertainty time.Duration) {
	e.lock()
	defer e.unlock()
	e.clock.ClockStatus = ClockStatus{Offset: offset, Uncertainty: uncertainty.Abs(), SyncedAt: e.clock.local(e.clock.now)}
	e.retime()
}

// Clock returns what the engine knows of Binance's clock.
func (e *Engine) Clock() ClockStatus {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.clock.ClockStatus
}

// ClockStatus is what the engine knows of Binance's clock.
type ClockStatus struct {
	Offset      time.Duration `json:"offset_ns"` // Binance's time minus local time
	Uncertainty time.Duration `json:"uncertainty_ns"`
	SyncedAt    time.Time     `json:"synced_at,omitzero"`
}
