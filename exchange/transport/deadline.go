package transport

import (
	"context"
	"sync"
	"time"
)

// lazyDeadline is [context.WithDeadline] whose timer starts only once a call has to
// wait. Most calls never do, and the timer would cost them more than the engine.
type lazyDeadline struct {
	context.Context
	deadline time.Time

	once  sync.Once
	timed context.Context
	stop  context.CancelFunc
}

func (d *lazyDeadline) Deadline() (time.Time, bool) {
	if own, bounded := d.Context.Deadline(); bounded && own.Before(d.deadline) {
		return own, true
	}
	return d.deadline, true
}

func (d *lazyDeadline) Done() <-chan struct{} { return d.started().Done() }

func (d *lazyDeadline) Err() error {
	if d.Context.Err() == nil && time.Until(d.deadline) > 0 {
		return nil
	}
	return d.started().Err()
}

func (d *lazyDeadline) started() context.Context {
	d.once.Do(func() { d.timed, d.stop = context.WithDeadline(d.Context, d.deadline) })
	return d.timed
}

// release stops the timer, if there is one.
func (d *lazyDeadline) release() {
	if d.once.Do(func() { d.timed = d.Context }); d.stop != nil {
		d.stop()
	}
}
