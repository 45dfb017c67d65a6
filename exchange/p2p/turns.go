package p2p

import (
	"context"
	"sync"
)

// turns lets one change at a time reach each ad, in order of arrival. An update
// writes back the whole ad, so it would undo a change made since it read it.
type turns struct {
	mu    sync.Mutex
	lines map[string]*line // only of ads that are being changed
}

type line struct {
	turn    chan struct{}
	members int
}

// take runs change once it is the caller's turn at the ad.
func (t *turns) take(ctx context.Context, no string, change func() error) error {
	t.mu.Lock()
	l := t.lines[no]
	if l == nil {
		l = &line{turn: make(chan struct{}, 1)}
		t.lines[no] = l
	}
	l.members++
	t.mu.Unlock()
	defer func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if l.members--; l.members == 0 {
			delete(t.lines, no)
		}
	}()

	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
		return change()
	case <-ctx.Done():
		return ctx.Err()
	}
}
