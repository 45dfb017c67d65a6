package proxy

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/headroom/headroom/exchange/mock"
)

const tickerRoute = "GET /api/v3/ticker/price"

func TestIdenticalRequestsInFlightBecomeOneCall(t *testing.T) {
	withRig(t, func(r *rig) {
		r.slowBinance()
		before := r.binance.Stats().Requests
		answers := atOnce(384, func(i int) answer { return r.get(fmt.Sprintf("/bot%d/api/v3/exchangeInfo", i%6)) })
		marked := 0
		for _, a := range answers {
			if a.status != http.StatusOK || a.body != answers[0].body || !strings.Contains(a.body, "BTCUSDT") {
				r.Fatalf("got %d %.80s", a.status, a.body)
			}
			if a.header.Get(sharedHeader) == "merged" {
				marked++
			}
		}
		sent, status := r.binance.Stats().Requests-before, r.proxy.Status()
		if sent != 1 || marked != 383 || status.Merged != 383 || status.WeightSaved != 383*20 || status.CacheBytes != 0 {
			r.Errorf("%d sent, %d marked, %+v", sent, marked, status)
		}
		if r.get("/api/v3/exchangeInfo").header[sharedHeader] != nil {
			r.Error("a path that is not listed was cached")
		}
	})
}

func TestOnlyPublicRequestsForTheSameBytesAreShared(t *testing.T) {
	withRig(t, func(r *rig) {
		r.slowBinance()
		r.proxy.SetCache(map[string]time.Duration{"/api/v3/ticker/price": time.Hour})
		r.get(ticker)
		for name, call := range map[string]func(int) answer{
			"key":       func(int) answer { return r.get(ticker, "X-MBX-APIKEY", mock.DemoKey) },
			"signature": func(int) answer { return r.get(ticker + "&signature=00") },
			"cookie":    func(int) answer { return r.get(ticker, "Cookie", "a=b") },
			"write":     func(int) answer { return r.do(r.Context(), http.MethodPost, ticker, "") },
			"query":     func(i int) answer { return r.get(ticker + strings.Repeat("&", 1+i)) },
			"encoding":  func(i int) answer { return r.get(ticker, "Accept-Encoding", []string{"gzip", "br"}[i]) },
			"time unit": func(i int) answer {
				return r.get(ticker, "X-MBX-TIME-UNIT", []string{"MICROSECOND", "MILLISECOND"}[i])
			},
		} {
			before := r.binance.Stats().Requests
			atOnce(2, call)
			if sent := r.binance.Stats().Requests - before; sent != 2 {
				r.Errorf("%s: two requests made %d calls", name, sent)
			}
		}
	})
}

func TestMergedCallOutlivesItsFirstCaller(t *testing.T) {
	withRig(t, func(r *rig) {
		r.slowBinance()
		ctx, hangUp := context.WithCancel(r.Context())
		later(func() answer { return r.do(ctx, http.MethodGet, ticker, "") })
		second := later(func() answer { return r.get(ticker) })
		hangUp()
		r.want(<-second, http.StatusOK, "")
		r.wantSent(tickerRoute, 1)
	})
}

func TestMergingNeverPutsOneClientUnderAnothersRule(t *testing.T) {
	for line, slowGets := range map[string]int{
		"rate GetTicker 1 4s delay": http.StatusOK,
		"rate * 1 4s delay":         http.StatusOK,
		"rate GetTicker 1 4s":       http.StatusTooManyRequests,
	} {
		withRig(t, func(r *rig) {
			r.setRule("slow", line)
			r.get("/slow/fapi/v1/ticker/price?symbol=BTCUSDT")
			// The first call to a host waits for its limits, so the others find it in flight.
			const path = "/dapi/v1/ticker/price?symbol=BTCUSD_PERP"
			r.upstream = roundTripper(func(*http.Request) (*http.Response, error) {
				time.Sleep(100 * time.Millisecond)
				return replying(http.StatusOK, "{}", http.Header{}), nil
			})
			slow := later(func() answer { return r.get("/slow" + path) })
			if free := r.get("/free" + path); free.status != http.StatusOK || free.took > time.Second {
				r.Errorf("%s: the other client got %+v", line, free)
			}
			if got := <-slow; got.status != slowGets {
				r.Errorf("%s: its own client got %+v", line, got)
			}
		})
	}
}

func TestCacheKeepsGoodRepliesOfListedPathsForTheirTime(t *testing.T) {
	withRig(t, func(r *rig) {
		r.proxy.SetCache(map[string]time.Duration{"/api/v3/ticker/price": time.Minute})
		check(r.binance.Inject(mock.Fault{Kind: mock.Outage, Count: 1}))
		r.want(r.get(ticker), http.StatusServiceUnavailable, "")
		first := r.get(ticker)
		r.want(first, http.StatusOK, "")

		time.Sleep(59 * time.Second)
		hit := r.get("/other" + ticker)
		if hit.body != first.body || hit.header.Get(sharedHeader) != "hit" || hit.header.Get("Age") != "59" || first.header[sharedHeader] != nil {
			r.Errorf("%+v was followed by %+v", first, hit)
		}
		if status := r.proxy.Status(); status.CacheHits != 1 || status.WeightSaved != 2 || status.CacheBytes < len(hit.body) {
			r.Errorf("status: %+v", status)
		}
		r.wantSent(tickerRoute, 2)

		time.Sleep(time.Second)
		r.get(ticker)
		r.wantSent(tickerRoute, 3)

		r.proxy.SetCache(nil)
		if kept := r.proxy.Status().CacheBytes; kept != 0 {
			r.Errorf("%d bytes are kept with no path listed", kept)
		}
	})
}

func TestCacheDropsTheLeastRecentlyUsedToStayInItsRoom(t *testing.T) {
	const room = 100_000
	c := newCache(room)
	c.setLifetimes(map[string]time.Duration{"/p": time.Hour})
	numbered := func(i int) question { return question{path: "/p", query: fmt.Sprint(i)} }
	for i := range 1000 {
		c.put(numbered(i/2), &reply{body: make([]byte, i*37%9000), at: time.Now()})
		if c.get(numbered(0)) == nil || c.size() > room {
			t.Fatalf("after %d replies: %d bytes, the busiest entry is %v", i, c.size(), c.get(numbered(0)))
		}
	}
	c.put(numbered(-1), &reply{body: make([]byte, room), at: time.Now()})
	if c.get(numbered(-1)) != nil || c.get(numbered(1)) != nil || c.get(numbered(499)) == nil {
		t.Error("want the oversized and the old gone, and the newest kept")
	}
}

func TestReplyTooLargeToShareStillReachesEveryCaller(t *testing.T) {
	huge := strings.Repeat("x", maxSharedBytes+10)
	withRig(t, func(r *rig) {
		r.upstream = roundTripper(func(*http.Request) (*http.Response, error) {
			time.Sleep(time.Millisecond)
			return replying(http.StatusOK, huge, http.Header{}), nil
		})
		for _, got := range atOnce(2, func(int) answer { return r.get(ticker) }) {
			if got.body != huge {
				r.Errorf("got %d bytes", len(got.body))
			}
		}
	})
}

func TestReplyThatIsCutShortIsNeitherSharedNorKept(t *testing.T) {
	withRig(t, func(r *rig) {
		r.proxy.SetCache(map[string]time.Duration{"/api/v3/ticker/price": time.Minute})
		r.upstream = roundTripper(func(*http.Request) (*http.Response, error) {
			time.Sleep(time.Millisecond)
			response := replying(http.StatusOK, "", http.Header{})
			response.Body = io.NopCloser(io.MultiReader(strings.NewReader(`{"pri`), iotest.ErrReader(io.ErrUnexpectedEOF)))
			return response, nil
		})
		for _, got := range atOnce(2, func(int) answer { return r.get(ticker) }) {
			r.want(got, http.StatusBadGateway, "")
		}
		if kept := r.proxy.Status().CacheBytes; kept != 0 {
			r.Errorf("%d bytes are kept", kept)
		}
	})
}
