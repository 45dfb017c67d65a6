package transport

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestLazyDeadlineEndsAsAnyDeadlineDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		limit := func(parent context.Context) *lazyDeadline {
			d := &lazyDeadline{Context: parent, deadline: start.Add(time.Second)}
			t.Cleanup(d.release)
			return d
		}
		short, leave := context.WithTimeout(t.Context(), time.Millisecond)
		left, watched, unwatched := limit(short), limit(t.Context()), limit(t.Context())
		if deadline, _ := left.Deadline(); deadline.Sub(start) != time.Millisecond || left.Err() != nil {
			t.Errorf("under an earlier deadline: %v, %v", deadline.Sub(start), left.Err())
		}
		if leave(); !errors.Is(left.Err(), context.Canceled) {
			t.Errorf("after the caller left: %v", left.Err())
		}
		<-watched.Done()
		for _, d := range []*lazyDeadline{watched, unwatched} {
			if time.Since(start) != time.Second || !errors.Is(d.Err(), context.DeadlineExceeded) {
				t.Errorf("after %v: %v", time.Since(start), d.Err())
			}
		}
	})
}
