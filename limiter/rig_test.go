package limiter_test

import (
	"context"
	"testing"
	"time"

	"github.com/headroom/headroom/limiter"
)

// open returns an engine whose only limit is a Spot pool of 6000 a minute.
func open(t *testing.T) (*limiter.Engine, *limiter.Pool) {
	settings := limiter.Defaults()
	settings.GlobalRPS, settings.MaxConcurrent, settings.BackoffThreshold, settings.UrgentReserve = 0, 1000, 1, 0
	settings.AllAdsRPS = 0
	engine, err := limiter.New(settings)
	if err != nil {
		t.Fatal(err)
	}
	id := limiter.PoolID{Name: "spot", Window: time.Minute}
	return engine, engine.Pool(limiter.PoolSpec{PoolID: id, Kind: limiter.KindWeight, Host: "api", Limit: 6000})
}

func costing(pool *limiter.Pool, units int) limiter.Call {
	return limiter.Call{Route: "GET /route", Costs: []limiter.Cost{{Pool: pool, Units: units}}}
}

func header(pool *limiter.Pool, used int) limiter.Outcome {
	return limiter.Outcome{Usage: []limiter.Usage{{Pool: pool, Used: used}}}
}

func within(patience time.Duration, client *limiter.Client, call limiter.Call) (limiter.Permit, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return client.Admit(ctx, call)
}

// drain sends a call until it would have to wait, and returns how many passed.
func drain(client *limiter.Client, call limiter.Call) int {
	for passed := 0; ; passed++ {
		permit, err := within(0, client, call)
		if err != nil {
			return passed
		}
		permit.Settle(limiter.Outcome{})
	}
}
