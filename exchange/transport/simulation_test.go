package transport

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/headroom/headroom/exchange/mock"
	"github.com/headroom/headroom/limiter"
)

const (
	spotLimit     = 6000
	outsideWeight = 1200 // a minute
	callsPerMin   = 90   // from each of six clients: about 8900 weight a minute in all
	patience      = 10 * time.Second
)

// mix is the calls of the simulation, each with its weight and its share of 100.
var mix = []struct {
	request       string
	weight, share int
}{
	{getPrice, 2, 30},
	{"GET /api/v3/klines?symbol=BTCUSDT&interval=1m&limit=1", 2, 15},
	{"GET /api/v3/depth?symbol=BTCUSDT&limit=5", 5, 20},
	{getTrades, 25, 28},
	{"GET /api/v3/ticker/24hr", 80, 5},
	{"GET /api/v3/depth?symbol=BTCUSDT&limit=501", 50, 1},
	{"GET /api/v3/depth?symbol=BTCUSDT&limit=1001", 250, 1},
}

// A guard stands between the six clients and the exchange. It is told each call's weight.
type guard func(client, weight int) http.RoundTripper

type verdict struct {
	throttled, banned int
	// overLimit counts the minutes that ended above the limit. The outside program
	// would have been refused in those, but the mock lets it spend regardless.
	overLimit int
	used      float64 // the weight of successful calls, out of what the outside program left
}

func (v verdict) passes() bool {
	return v.throttled == 0 && v.banned == 0 && v.overLimit == 0 && v.used >= 0.95
}

func (v verdict) String() string {
	return fmt.Sprintf("429s %5d  418s %5d  minutes over %2d  used %5.1f%%", v.throttled, v.banned, v.overLimit, 100*v.used)
}

// simulate offers an hour of calls, which the seed alone fixes, from the start of one of Binance's minutes.
func simulate(t *testing.T, seed uint64, skew time.Duration, newGuard func(*testing.T, *mock.Server) guard) (v verdict) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Minute - skew)
		exchange := mock.New(mock.Options{Seed: seed, Skew: skew, Latency: internet})
		exchange.SetOutside(mock.Spot, outsideWeight)
		through := newGuard(t, exchange)
		hour, stop := context.WithCancel(t.Context())
		var calls sync.WaitGroup
		var used atomic.Int64
		call := func(client, kind int) {
			ctx, cancel := context.WithTimeout(hour, patience)
			defer cancel()
			b := bot{http: &http.Client{Transport: through(client, mix[kind].weight)}}
			if b.doIn(ctx, mix[kind].request).status == http.StatusOK {
				used.Add(int64(mix[kind].weight))
			}
		}
		for client := range 6 {
			random := rand.New(rand.NewPCG(seed, uint64(client)))
			calls.Go(func() {
				for hour.Err() == nil {
					kind := 0
					for draw := random.IntN(100); draw >= mix[kind].share; kind++ {
						draw -= mix[kind].share
					}
					calls.Go(func() { call(client, kind) })
					time.Sleep(time.Duration(random.ExpFloat64() * float64(time.Minute/callsPerMin)))
				}
			})
		}
		time.Sleep(time.Hour)
		stop()
		calls.Wait()
		time.Sleep(time.Second) // for what is still on its way
		stats := exchange.Stats()
		v = verdict{throttled: stats.Throttled, banned: stats.Banned, used: float64(used.Load()) / (60 * (spotLimit - outsideWeight))}
		for _, minute := range stats.Spot {
			if minute.Used+minute.Refused+minute.Outside > spotLimit {
				v.overLimit++
			}
		}
	})
	return v
}

func headroom(t *testing.T, exchange *mock.Server) guard {
	settings := limiter.Defaults()
	settings.GlobalRPS, settings.BackoffThreshold = 0, 1
	engine, err := limiter.New(settings)
	if err != nil {
		t.Fatal(err)
	}
	var transports [6]*Transport
	for i := range transports {
		transports[i] = New(engine, Options{Client: fmt.Sprint("bot", i), Next: exchange})
	}
	return func(client, _ int) http.RoundTripper { return transports[client] }
}

func noLimiter(_ *testing.T, exchange *mock.Server) guard {
	return func(int, int) http.RoundTripper { return exchange }
}

// sendAt waits for a moment and sends. reserve gives the moment, or one past the deadline to refuse.
func sendAt(exchange *mock.Server, reserve func(deadline time.Time) time.Time) http.RoundTripper {
	return roundTripFunc(func(r *http.Request) (*http.Response, error) {
		deadline, _ := r.Context().Deadline()
		at := reserve(deadline)
		if at.After(deadline) {
			return nil, context.DeadlineExceeded
		}
		time.Sleep(time.Until(at))
		return exchange.RoundTrip(r)
	})
}

// tokenBucket is shared by the clients, refills at Binance's limit and holds the heaviest call.
func tokenBucket(_ *testing.T, exchange *mock.Server) guard {
	const perToken, burst = time.Minute / spotLimit, 250
	var mu sync.Mutex
	var emptyAt time.Time
	return func(_, weight int) http.RoundTripper {
		return sendAt(exchange, func(deadline time.Time) time.Time {
			mu.Lock()
			defer mu.Unlock()
			if full := time.Now().Add(-burst * perToken); emptyAt.Before(full) {
				emptyAt = full
			}
			at := emptyAt.Add(time.Duration(weight) * perToken)
			if !at.After(deadline) {
				emptyAt = at
			}
			return at
		})
	}
}

// headerBackoff stops all clients until the next minute on the local clock once
// a usage header passes 90% of the limit, and obeys Retry-After.
func headerBackoff(_ *testing.T, exchange *mock.Server) guard {
	var resume atomic.Int64
	paused := sendAt(exchange, func(time.Time) time.Time { return time.Unix(0, resume.Load()) })
	watching := roundTripFunc(func(r *http.Request) (*http.Response, error) {
		response, err := paused.RoundTrip(r)
		if err != nil {
			return nil, err
		}
		until := time.Now()
		if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
			until = until.Add(time.Duration(seconds) * time.Second)
		} else if used, _ := strconv.Atoi(response.Header.Get("X-MBX-USED-WEIGHT-1M")); used > spotLimit*9/10 {
			until = until.Truncate(time.Minute).Add(time.Minute)
		}
		resume.Store(max(resume.Load(), until.UnixNano()))
		return response, nil
	})
	return func(int, int) http.RoundTripper { return watching }
}

var simulatedRuns = []struct {
	seed uint64
	skew time.Duration
}{{1, -3 * time.Second}, {6, 3 * time.Second}}

func TestAnHourDrawsNoRefusalAndUsesTheBudget(t *testing.T) {
	for _, run := range simulatedRuns {
		v := simulate(t, run.seed, run.skew, headroom)
		t.Logf("skew %3v  %-14s  %v", run.skew, "Headroom", v)
		if !v.passes() {
			t.Errorf("with a skew of %v: %v", run.skew, v)
		}
	}
}

// The same hour must be too much for the usual defences, or it proves nothing.
func TestAnHourDefeatsSimplerGuards(t *testing.T) {
	for _, simpler := range []struct {
		name  string
		guard func(*testing.T, *mock.Server) guard
	}{{"no limiter", noLimiter}, {"token bucket", tokenBucket}, {"header backoff", headerBackoff}} {
		for _, run := range simulatedRuns {
			v := simulate(t, run.seed, run.skew, simpler.guard)
			t.Logf("skew %3v  %-14s  %v", run.skew, simpler.name, v)
			if v.passes() {
				t.Errorf("%s is enough with a skew of %v: %v", simpler.name, run.skew, v)
			}
		}
	}
}
