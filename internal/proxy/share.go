package proxy

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/headroom/headroom/exchange/catalog"
	"github.com/headroom/headroom/exchange/transport"
	"github.com/headroom/headroom/limiter"
	"github.com/headroom/headroom/limiter/rule"
)

// sharedHeader marks a reply that cost no call of its own: "hit" or "merged".
const sharedHeader = "X-Headroom-Cache"

// joinTime is how long a flight takes new callers. One that has had no reply by then has stalled,
// and would stall every bot that polls the same URL.
const joinTime = 10 * time.Second

// sharing answers identical public GETs with one call: those in flight together, and for a listed
// path those that come soon after.
type sharing struct {
	hub   *transport.Hub
	cache *cache

	mu      sync.Mutex // taken before the cache's
	flights map[flightKey]*flight

	merged, cacheHits, weightSaved atomic.Uint64
}

type flightKey struct {
	question
	only *client // nil if any client may join
}

// A flight is one call and the callers that wait for it. It goes on while any of them is there,
// which is why singleflight will not do: the first may hang up, and so may all.
type flight struct {
	key     flightKey
	leader  *client
	began   time.Time
	callers int // under sharing.mu
	cancel  context.CancelFunc

	done  chan struct{} // closed once reply and err are set; both are nil for a reply too large to share
	reply *reply
	err   error
}

func (s *sharing) ask(c *client, q question, r *http.Request) (*http.Response, error) {
	key := flightKey{question: q}
	for {
		s.mu.Lock()
		if kept := s.cache.get(q); kept != nil {
			s.mu.Unlock()
			s.cacheHits.Add(1)
			response := s.reuse(q, kept, "hit")
			response.Header.Set("Age", strconv.Itoa(int(time.Since(kept.at).Seconds())))
			return response, nil
		}
		f := s.flights[key]
		if f == nil || time.Since(f.began) >= joinTime {
			ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
			f = &flight{key: key, leader: c, began: time.Now(), callers: 1, cancel: cancel, done: make(chan struct{})}
			s.flights[key] = f
			s.mu.Unlock()
			return s.lead(r.Context(), f, r.WithContext(ctx))
		}
		f.callers++
		s.mu.Unlock()

		// One client's rules never delay or refuse another's call.
		if f.leader != c && f.leader.delays(s.price(q).Function) {
			s.leave(f)
			key.only = c
			continue
		}
		select {
		case <-f.done:
		case <-r.Context().Done():
			s.giveUp(f)
			return nil, r.Context().Err()
		}
		switch refusal, refused := errors.AsType[*limiter.Refusal](f.err); {
		case refused && refusal.Gate == limiter.GateRule && f.leader != c:
			continue
		case f.err != nil:
			return nil, f.err
		case f.reply == nil:
			return c.transport.RoundTrip(r)
		}
		s.merged.Add(1)
		return s.reuse(q, f.reply, "merged"), nil
	}
}

// lead makes the flight's call. It stays for the others even if its own caller has left.
func (s *sharing) lead(caller context.Context, f *flight, r *http.Request) (*http.Response, error) {
	stay := context.AfterFunc(caller, func() { s.giveUp(f) })
	f.err = http.ErrAbortHandler // what the others get should the call panic
	defer s.land(f)

	response, err := f.leader.transport.RoundTrip(r)
	if err == nil {
		if f.reply, err = capture(response); f.reply == nil && err == nil {
			f.err = nil
			context.AfterFunc(caller, f.cancel) // the body is still to be read
			return response, nil
		}
	}
	stay()
	f.cancel()
	if f.err = err; err != nil {
		return nil, err
	}
	return f.reply.response(), nil
}

// land moves a reply from its flight to the cache in one step, so that no caller misses both.
func (s *sharing) land(f *flight) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f.reply != nil && f.reply.status == http.StatusOK {
		s.cache.put(f.key.question, f.reply)
	}
	s.forget(f)
	close(f.done)
}

// leave drops the call, from the engine's queue too, when its last caller has gone.
func (s *sharing) leave(f *flight) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f.callers--; f.callers == 0 {
		s.forget(f)
		f.cancel()
	}
}

// giveUp is leave for a caller that has hung up. The flight takes nobody new, so that a bot which
// has timed out and asks again gets a fresh call.
func (s *sharing) giveUp(f *flight) {
	s.mu.Lock()
	s.forget(f)
	s.mu.Unlock()
	s.leave(f)
}

// forget needs the lock. A newer flight may already have taken f's place.
func (s *sharing) forget(f *flight) {
	if s.flights[f.key] == f {
		delete(s.flights, f.key)
	}
}

func (s *sharing) reuse(q question, r *reply, how string) *http.Response {
	s.weightSaved.Add(uint64(s.price(q).Weight))
	response := r.response()
	response.Header.Set(sharedHeader, how)
	return response
}

func (s *sharing) price(q question) catalog.Price {
	return s.hub.Quote(http.MethodGet, q.path, catalog.Params{Query: q.query})
}

// delays reports whether the client's rule for a function makes calls wait.
func (c *client) delays(functionName string) (delay bool) {
	function, _ := rule.ParseFunction(functionName) // the catalogue's names are all known
	for _, r := range c.rules.Rules() {
		if r.Names.Has(function) {
			return r.Delay
		}
		if r.Names == rule.Others {
			delay = r.Delay
		}
	}
	return delay
}
