package limiter_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/headroom/headroom/limiter"
	"github.com/headroom/headroom/limiter/rule"
)

func setRule(t *testing.T, client *limiter.Client, line string) {
	t.Helper()
	r, err := rule.ParseLine(line)
	if err == nil {
		err = client.SetRule(r)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestRestoreTakesUpWhatStillApplies(t *testing.T) {
	for _, restart := range []struct {
		after                 time.Duration
		ruleSetLater          bool
		weight, quota, banned int
	}{
		{10 * time.Second, false, 700, 3, 1},
		{10 * time.Second, true, 700, 3, 1},
		{2 * time.Minute, false, 0, 3, 1},
		{time.Hour, false, 0, 10, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			const quota = "quota GetTicker,GetDepth 10 1h"
			engine, spot := open(t)
			setRule(t, engine.Client("bot"), quota)
			call := costing(spot, 100)
			for i := range 7 {
				call.Function = []rule.Function{rule.GetTicker, rule.GetDepth}[i%2]
				_, _ = within(0, engine.Client("bot"), call) // still in flight when the process dies
			}
			engine.Hold(limiter.Hold{Kind: limiter.HoldBan, Host: "fapi", Until: time.Now().Add(10 * time.Minute)})
			saved := engine.State()

			time.Sleep(restart.after)
			engine, _ = open(t)
			if !restart.ruleSetLater {
				setRule(t, engine.Client("bot"), quota)
			}
			engine.Restore(saved)
			engine.Restore(engine.State())
			setRule(t, engine.Client("bot"), quota)
			s := engine.Snapshot()
			left := drain(engine.Client("bot"), limiter.Call{Function: rule.GetTicker})
			if s.Pools[0].Used != restart.weight || left != restart.quota || len(s.Holds) != restart.banned {
				t.Errorf("%+v: weight %d, quota %d, holds %v", restart, s.Pools[0].Used, left, s.Holds)
			}
		})
	}
}
