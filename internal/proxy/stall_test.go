package proxy

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"
	"time"
)

// stallOnce makes the next call get no reply for as long as anyone waits for it.
func (r *rig) stallOnce() {
	var stalled atomic.Bool
	r.upstream = roundTripper(func(request *http.Request) (*http.Response, error) {
		if stalled.Swap(true) {
			return r.binance.RoundTrip(request)
		}
		<-request.Context().Done()
		return nil, request.Context().Err()
	})
}

func (r *rig) getWithin(limit time.Duration, path string) answer {
	ctx, cancel := context.WithTimeout(r.Context(), limit)
	defer cancel()
	return r.do(ctx, http.MethodGet, path, "")
}

func TestBotThatGivesUpOnAStalledCallIsNotJoinedToItAgain(t *testing.T) {
	withRig(t, func(r *rig) {
		r.stallOnce()
		patient := later(func() answer { return r.getWithin(time.Minute, "/patient"+ticker) })
		r.want(r.getWithin(time.Second, ticker), 0, "")
		time.Sleep(time.Millisecond)
		r.want(r.getWithin(time.Second, ticker), http.StatusOK, "")
		<-patient
	})
}

func TestStalledCallTakesNoNewCallers(t *testing.T) {
	withRig(t, func(r *rig) {
		r.stallOnce()
		patient := later(func() answer { return r.getWithin(time.Minute, "/patient"+ticker) })
		time.Sleep(10 * time.Second)
		r.want(r.getWithin(time.Second, ticker), http.StatusOK, "")
		<-patient
	})
}
