//nolint:bodyclose // scripted replies are in memory
package transport

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/headroom/headroom/exchange/mock"
	"github.com/headroom/headroom/limiter"
	"github.com/headroom/headroom/limiter/rule"
)

var internet = mock.Latency{Min: 5 * time.Millisecond, Max: 300 * time.Millisecond}

// offer has a bot ask for 6000 weight a minute until the context ends, each call
// waiting up to 10 s, and counts the weight that it gets.
func (b bot) offer(ctx context.Context, calls *sync.WaitGroup) *atomic.Int64 {
	got := new(atomic.Int64)
	calls.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(250 * time.Millisecond) {
			calls.Go(func() {
				if b.within(10*time.Second, getTrades).status == http.StatusOK {
					got.Add(25)
				}
			})
		}
	})
	return got
}

func (r *rig) wantNoRefusalFromBinance() {
	r.Helper()
	if stats := r.exchange.Stats(); stats.Throttled+stats.Banned > 0 {
		r.Errorf("Binance answered 429 %d times and 418 %d times", stats.Throttled, stats.Banned)
	}
}

func TestSixGreedyClientsShareOneBudget(t *testing.T) {
	inRig(t, mock.Options{Latency: internet}, func(r *rig) {
		ctx, stop := context.WithTimeout(r.Context(), 10*time.Minute-2*time.Second)
		defer stop()
		var calls sync.WaitGroup
		var got []*atomic.Int64
		for i := range 6 {
			got = append(got, r.bot(fmt.Sprint("bot", i)).offer(ctx, &calls))
		}
		calls.Wait()
		r.wantNoRefusalFromBinance()
		for i, weight := range got {
			if weight.Load() < 9000 {
				t.Errorf("client %d got %d of an equal share of 10000", i, weight.Load())
			}
		}
	})
}

func TestIdleClientsLeaveTheirShare(t *testing.T) {
	inRig(t, mock.Options{Latency: internet}, func(r *rig) {
		for i := range 3 {
			r.bot(fmt.Sprint("idle", i)).ok(getPrice)
		}
		ctx, stop := context.WithCancel(r.Context())
		var calls sync.WaitGroup
		first := r.bot("first").offer(ctx, &calls)
		untilNextMinute := func() { time.Sleep(time.Until(time.Now().Truncate(time.Minute).Add(time.Minute))) }
		untilNextMinute()
		first.Store(0)
		untilNextMinute()
		if first.Load() < 5700 {
			t.Errorf("alone, the busy client got %d of 6000", first.Load())
		}
		time.Sleep(30 * time.Second)
		second := r.bot("idle0").offer(ctx, &calls)
		untilNextMinute()
		first.Store(0)
		second.Store(0)
		untilNextMinute()
		if first.Load() < 2700 || second.Load() < 2700 {
			t.Errorf("in the next window the two got %d and %d", first.Load(), second.Load())
		}
		stop()
		calls.Wait()
		r.wantNoRefusalFromBinance()
	})
}

func TestOneAccountsGridSlowsNeitherItsCancelsNorAnotherAccount(t *testing.T) {
	quick := mock.Latency{Min: 5 * time.Millisecond, Max: 20 * time.Millisecond}
	inRig(t, mock.Options{Latency: quick, Skew: 2 * time.Second, Accounts: []mock.Account{{Key: "b", Secret: "b"}}}, func(r *rig) {
		r.set(func(s *limiter.Settings) { s.MaxQueue = limiter.SameAsConcurrent })
		a, b := r.warmBot(), r.botWith(Options{Client: "b", APIKey: "b", Signer: r.signer("b")})
		a.ok(placeX)
		var grid, others sync.WaitGroup
		for range 300 {
			grid.Go(func() { a.ok(placeOrder) })
		}
		synctest.Wait()
		start := time.Now()
		for range 10 {
			others.Go(func() { b.ok(placeOrder) })
		}
		others.Wait()
		time.Sleep(time.Second)
		a.ok(cancelX)
		r.wantNear("the time for the other account and the cancel", time.Since(start), time.Second, 200*time.Millisecond)
		grid.Wait()
		r.wantNoRefusalFromBinance()
		if got := r.exchange.Stats().Orders; got != 311 {
			t.Errorf("%d orders were booked, want 311", got)
		}
	})
}

func TestACancelPassesWaitingReads(t *testing.T) {
	inRig(t, mock.Options{}, func(r *rig) {
		b := r.warmBot()
		b.ok(placeX)
		r.set(func(s *limiter.Settings) { s.GlobalRPS = 5 })
		var reads sync.WaitGroup
		for range 505 {
			reads.Go(func() { b.ok(getPrice) })
		}
		synctest.Wait()
		before := len(r.sent(""))
		b.ok(cancelX)
		if next := r.sent("")[before].route; next != "DELETE /api/v3/order" || before > 10 {
			t.Errorf("after %d calls the next was %s", before, next)
		}
		reads.Wait()
	})
}

func TestACancelLeavesNoWaitingCreateLive(t *testing.T) {
	for waitsFor, delay := range map[string]func(*rig){
		"its rule": func(r *rig) {
			b := r.warmBot()
			r.rule("bot", "rate", "CreateOrder", "1", "2s", "delay")
			b.want(http.StatusBadRequest, "POST /api/v3/order?timestamp=0")
		},
		"the global bucket": func(r *rig) {
			r.warmBot()
			r.set(func(s *limiter.Settings) { s.GlobalRPS = 1 })
			r.bot("bot").ok(getPrice)
		},
		"its reply":      func(r *rig) { r.warmBot() },
		"the first sync": func(*rig) {},
		"a retry": func(r *rig) {
			r.warmBot()
			r.script(reply(429, `{"code":-1015}`, "Retry-After", "5"))
		},
	} {
		for _, cancel := range []string{cancelX, cancelAll} {
			t.Run(waitsFor+cancel[14:20], func(t *testing.T) {
				for seed := range uint64(10) {
					inRig(t, mock.Options{Seed: seed, Latency: internet}, func(r *rig) {
						delay(r)
						b := r.bot("bot")
						var create sync.WaitGroup
						create.Go(func() { b.do(placeX) })
						synctest.Wait()
						r.must(b.do(cancel).err)
						create.Wait()
						if r.exchange.Stats().OpenOrders != 0 {
							t.Errorf("with seed %d the order is still open", seed)
						}
					})
				}
			})
		}
	}
}

func TestCancelsAreTiedToTheCreatesOfTheirMarket(t *testing.T) {
	const (
		batch       = `POST /fapi/v1/batchOrders batchOrders=[{"symbol":"A","newClientOrderId":"X"},{"symbol":"A","newClientOrderId":"Y"}]`
		conditional = "POST /fapi/v1/algoOrder?symbol=A&clientAlgoId=X"
	)
	for _, c := range []struct {
		create, cancel string
		tied           bool
	}{
		{batch, `DELETE /fapi/v1/batchOrders symbol=A&origClientOrderIdList=["Z","Y"]`, true},
		{batch, `DELETE /fapi/v1/batchOrders symbol=A&origClientOrderIdList=[Z+Y]`, true},
		{batch, "DELETE /fapi/v1/allOpenOrders?symbol=A", true},
		{batch, "DELETE /fapi/v1/order?symbol=B&origClientOrderId=X", false},
		{batch, "DELETE /api/v3/order?symbol=A&origClientOrderId=X", false},
		{conditional, "DELETE /fapi/v1/algoOrder?clientAlgoId=X", true},
		{conditional, "DELETE /fapi/v1/algoOpenOrders?symbol=A", true},
		{conditional, "DELETE /fapi/v1/algoOpenOrders?symbol=B", false},
		{conditional, "DELETE /fapi/v1/allOpenOrders?symbol=A", false},
		{"POST /sapi/v1/margin/order/oco?symbol=A", "DELETE /sapi/v1/margin/openOrders?symbol=A&isIsolated=FALSE", true},
		{"POST /sapi/v1/margin/order?symbol=A", "DELETE /sapi/v1/margin/openOrders?symbol=A&isIsolated=TRUE", false},
		{"POST /papi/v1/margin/order/oco?symbol=A", "DELETE /papi/v1/margin/allOpenOrders?symbol=A", true},
		{"POST /papi/v1/um/order?symbol=A", "DELETE /papi/v1/margin/allOpenOrders?symbol=A", false},
		{"POST /papi/v1/um/conditional/order?symbol=A", "DELETE /papi/v1/um/allOpenOrders?symbol=A", false},
		{"POST /eapi/v1/order?symbol=A&clientOrderId=X", "DELETE /eapi/v1/order?symbol=A&clientOrderId=X", true},
	} {
		inRig(t, mock.Options{Latency: mock.Latency{Min: time.Second}}, func(r *rig) {
			b, start := r.proxied(), time.Now()
			go b.do(c.create)
			synctest.Wait()
			b.do(c.cancel)
			if waited := r.sent("")[1].at.After(start); waited != c.tied {
				t.Errorf("%s waited for its create: %t", c.cancel, waited)
			}
		})
	}
}

func TestACancelOfConditionalOrdersWithdrawsThoseOfItsSymbolAlone(t *testing.T) {
	const create = "POST /fapi/v1/algoOrder?timestamp=0&algoType=CONDITIONAL&side=SELL&type=STOP_MARKET&quantity=1&triggerPrice=100&symbol="
	for waitsFor, delay := range map[string]func(*rig){
		"the first sync": func(*rig) {},
		"its rule": func(r *rig) {
			r.rule("bot", "rate", "CreateConditionOrder", "1", "1m", "delay")
			r.bot("bot").want(http.StatusBadRequest, create)
		},
	} {
		inRig(t, mock.Options{Latency: internet}, func(r *rig) {
			delay(r)
			b, start := r.bot("bot"), time.Now()
			var creates sync.WaitGroup
			creates.Go(func() { b.ok(create + "ETHUSDT") })
			creates.Go(func() {
				if err := b.do(create + "BTCUSDT").err; !errors.Is(err, ErrNotSent) {
					t.Errorf("waiting for %s, the create got %v", waitsFor, err)
				}
			})
			synctest.Wait()
			b.ok("DELETE /fapi/v1/algoOpenOrders?timestamp=0&symbol=BTCUSDT")
			r.wantNear("the cancel's time", time.Since(start), 0, time.Second)
			creates.Wait()
		})
	}
}

func TestACancelOfAnotherOrderWithdrawsNothing(t *testing.T) {
	inRig(t, mock.Options{Latency: internet}, func(r *rig) {
		b := r.bot("bot")
		var create sync.WaitGroup
		create.Go(func() { b.ok(placeX + "2") })
		synctest.Wait()
		b.want(http.StatusBadRequest, cancelX)
		create.Wait()
	})
}

func (r *rig) rule(client, mode, name, count, window, action string) {
	r.Helper()
	parsed, err := rule.Parse(mode, name, count, window, action)
	r.must(err)
	r.must(r.engine.Client(client).SetRule(parsed))
}

func TestRequestsCountUnderTheirFunction(t *testing.T) {
	inRig(t, mock.Options{}, func(r *rig) {
		b := r.warmBot()
		r.rule("bot", "quota", "GetTicker", "1", "1m", "")
		b.ok(getPrice)
		b.refused(limiter.GateRule, "GET /api/v3/ticker/24hr?symbol=BTCUSDT")
		if err, _ := errors.AsType[*Error](b.do(getPrice).err); err.Error() != "quota limit exceeded: GetTicker 1/1m" {
			t.Errorf("the refusal reads %q", err)
		}
		b.ok("GET /api/v3/ticker/price")
		r.must(b.doIn(WithFunction(r.Context(), rule.IOAPI), getPrice).err)
		r.bot("other").ok(getPrice)
	})
}

func TestAnOrderIsNamedOnlyWhereItsRouteTakesTheName(t *testing.T) {
	for path, named := range map[string]bool{
		"/api/v3/order": true, "/sapi/v1/margin/order": true, "/papi/v1/um/order": true,
		"/api/v3/order/oco": false, "/eapi/v1/order": false, "/papi/v1/um/algo/order": false,
	} {
		inRig(t, mock.Options{}, func(r *rig) {
			r.bot("bot").do("POST " + path + "?timestamp=0")
			if query := r.sent("POST " + path)[0].query; strings.Contains(query, "newClientOrderId=hr-") != named {
				t.Errorf("%s was sent with %s", path, query)
			}
		})
	}
}
