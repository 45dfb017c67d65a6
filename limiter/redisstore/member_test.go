//go:build unix

package redisstore_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/headroom/headroom/limiter"
	"github.com/headroom/headroom/limiter/redisstore"
)

// window is so long that no test meets its edge, unless it moves the clock.
const window = 300 * 24 * time.Hour

// member is one bot, with a weight pool of 900 and an order pool of 90.
type member struct {
	testing.TB
	engine         *limiter.Engine
	client         *limiter.Client
	weight, orders *limiter.Pool
	store          *redisstore.Store
}

func openSettings() limiter.Settings {
	s := limiter.Defaults()
	s.GlobalRPS, s.MaxConcurrent, s.BackoffThreshold, s.UrgentReserve = 0, 1000, 1, 0
	return s
}

func newEngine(tb testing.TB, skipped *atomic.Int64) *limiter.Engine {
	engine, err := limiter.New(openSettings(), limiter.WithClock(func() time.Time { return time.Now().Add(time.Duration(skipped.Load())) }))
	if err != nil {
		tb.Fatal(err)
	}
	return engine
}

func memberOn(tb testing.TB, engine *limiter.Engine, name string) *member {
	pool := func(id limiter.PoolID, kind limiter.PoolKind, limit int) *limiter.Pool {
		return engine.Pool(limiter.PoolSpec{PoolID: id, Kind: kind, Host: "api", Limit: limit})
	}
	return &member{
		TB: tb, engine: engine, client: engine.Client(name),
		weight: pool(limiter.PoolID{Name: "spot", Window: window}, limiter.KindWeight, 900),
		orders: pool(limiter.PoolID{Name: "orders", Account: "ab12cd34", Window: window}, limiter.KindOrders, 90),
	}
}

// join starts an engine of its own on Redis.
func (s *server) join(name, group string, skipped *atomic.Int64) *member {
	m := memberOn(s, newEngine(s, skipped), name)
	var err error
	if m.store, err = redisstore.Join(s.Context(), m.engine, redisstore.Options{URL: s.url(), Target: "live", Name: name, Group: group}); err != nil {
		s.Fatal(err)
	}
	s.Cleanup(func() { _ = m.store.Close() })
	return m
}

func (m *member) read(weight int) limiter.Call {
	return limiter.Call{Costs: []limiter.Cost{{Pool: m.weight, Units: weight}}}
}

func (m *member) order() limiter.Call {
	return limiter.Call{Class: limiter.ClassOrder, Costs: []limiter.Cost{{Pool: m.weight, Units: 1}, {Pool: m.orders, Units: 1}}}
}

func (m *member) cancel() limiter.Call {
	return limiter.Call{Class: limiter.ClassCancel, Costs: []limiter.Cost{{Pool: m.weight, Units: 1}}}
}

// try has time for Redis, but not for a window to turn.
func (m *member) try(call limiter.Call) (limiter.Permit, error) {
	ctx, cancel := context.WithTimeout(m.Context(), time.Minute)
	defer cancel()
	return m.client.Admit(ctx, call)
}

func (m *member) send(call limiter.Call, outcome limiter.Outcome) {
	m.Helper()
	permit, err := m.try(call)
	if err != nil {
		m.Fatal(err)
	}
	permit.Settle(outcome)
}

func (m *member) header(used int) limiter.Outcome {
	return limiter.Outcome{Usage: []limiter.Usage{{Pool: m.weight, Used: used}}}
}

// drain sends a call until it is refused, and returns how many passed.
func (m *member) drain(call limiter.Call) int {
	for passed := 0; ; passed++ {
		permit, err := m.try(call)
		if err != nil {
			return passed
		}
		permit.Settle(limiter.Outcome{})
	}
}

// refusedAt tries a call without leaving a charge, and returns the gate that refused it, if any.
func (m *member) refusedAt(call limiter.Call) limiter.Gate {
	permit, err := m.try(call)
	permit.Settle(limiter.Outcome{Result: limiter.NotSent})
	if refusal, ok := errors.AsType[*limiter.Refusal](err); ok {
		return refusal.Gate
	}
	return ""
}

func (m *member) pool() limiter.PoolStatus        { return m.engine.Snapshot().Pools[0] }
func (m *member) cluster() *limiter.ClusterStatus { return m.engine.Snapshot().Cluster }

func (m *member) sees(used int) {
	m.Helper()
	eventually(m, m.client.Name()+" sees the count", func() bool { return m.pool().Used == used })
}

func (m *member) inStep(members int) {
	m.Helper()
	eventually(m, m.client.Name()+" is in step", func() bool { c := m.cluster(); return !c.Degraded && len(c.Members) == members })
}

// forbidden is a ledger that must not be asked.
type forbidden struct{ testing.TB }

func (f forbidden) Charge(context.Context, []limiter.Entry) (bool, error) {
	f.Error("the ledger was asked")
	return true, nil
}
