package transport

import (
	"context"
	"sync"
	"time"
)

// A chore is work that is due now and then, and that runs once however many ask
// for it. The calls that pass start it, so nothing runs while none do. Its zero
// value is due.
type chore struct {
	mu       sync.Mutex
	due      time.Time
	running  chan struct{} // closed when the run ends; nil between runs
	tried    bool          // a run has ended, well or not
	lastDone time.Time     // when the work last succeeded
	checked  time.Time     // when doubt was last let through
}

// A job does a chore's work and, if that succeeds, calls done. It returns how
// long to leave the chore alone should it not have.
type job func() (retryIn time.Duration)

// poll starts a job if the chore is due. It returns the run that is under way,
// if any, whether that is the first, and whether this call started it.
func (c *chore) poll(now time.Time, newJob func() job) (run <-chan struct{}, first, started bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if started = c.running == nil && !now.Before(c.due); started {
		c.start(newJob())
	}
	return c.running, !c.tried, started
}

// start needs the lock.
func (c *chore) start(work job) {
	run, before := make(chan struct{}), c.lastDone
	c.running = run
	go func() {
		retryIn := work()
		c.mu.Lock()
		defer c.mu.Unlock()
		if now := time.Now(); c.lastDone.Equal(before) && c.due.Before(now.Add(retryIn)) {
			c.due = now.Add(retryIn)
		}
		c.running, c.tried = nil, true
		close(run)
	}()
}

// done records that the work has succeeded and is next due after a while.
func (c *chore) done(next time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastDone, c.tried = time.Now(), true
	c.due = c.lastDone.Add(next)
}

// doneSince sees to it that the work has succeeded after a moment, by running
// it or by joining a run, and reports whether it has.
func (c *chore) doneSince(ctx context.Context, moment time.Time, work job) bool {
	c.mu.Lock()
	if c.lastDone.After(moment) {
		c.mu.Unlock()
		return true
	}
	if c.running == nil {
		c.start(work)
	}
	run := c.running
	c.mu.Unlock()

	await(ctx, run)
	c.mu.Lock()
	defer c.mu.Unlock()
	return !c.lastDone.Before(moment)
}

// doubt makes the chore due if wrong says so. It asks at most once a second,
// and not until the last result has stood for a while.
func (c *chore) doubt(now time.Time, stood time.Duration, wrong func() bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if now.Sub(c.checked) < time.Second || now.Sub(c.lastDone) < stood || c.lastDone.IsZero() {
		return
	}
	c.checked = now
	if wrong() && c.due.After(now.Add(stood)) {
		c.due = now
	}
}

func await(ctx context.Context, run <-chan struct{}) {
	select {
	case <-run:
	case <-ctx.Done():
	}
}
