package limiter_test

import (
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/headroom/headroom/limiter"
	"github.com/headroom/headroom/limiter/rule"
)

func TestReplayAgreesWithTheEngine(t *testing.T) {
	lines := []string{"rate GetTicker 3 1s", "quota GetTicker 40 10s delay", "rate GetTicker 1 1s delay", "rate GetDepth 1 1s"}
	run := func(line string) (settings limiter.Settings, rules []rule.Rule, calls []limiter.CallRecord) {
		synctest.Test(t, func(t *testing.T) {
			engine, spot := open(t)
			bot, random := engine.Client("bot"), rand.New(rand.NewPCG(1, 2))
			setRule(t, bot, line)
			call := costing(spot, 25)
			call.Function = rule.GetTicker
			var group sync.WaitGroup
			for range 1000 {
				time.Sleep(time.Duration(random.Int64N(4e8)))
				group.Go(func() {
					permit, _ := within(3*time.Second, bot, call)
					time.Sleep(80 * time.Millisecond)
					permit.Settle(limiter.Outcome{})
				})
			}
			group.Wait()
			settings, rules, calls = engine.Settings(), bot.Rules(), engine.Calls(0, 1000)
		})
		return settings, rules, calls
	}
	replay := func(settings limiter.Settings, rules []rule.Rule, calls []limiter.CallRecord) limiter.ReplayResult {
		r, err := limiter.NewReplay(settings, map[string][]rule.Rule{"bot": rules})
		if err != nil {
			t.Fatal(err)
		}
		for _, call := range calls {
			r.Add(call)
		}
		return r.Finish()
	}

	_, _, recorded := run(lines[0])
	for _, line := range lines {
		settings, rules, calls := run(line)
		really, predicted := replay(settings, rules, calls), replay(settings, rules, recorded)
		if really.WasRefused == 0 || predicted.Calls != 1000 || predicted.Refused != really.WasRefused || predicted.Delayed != really.WasDelayed {
			t.Errorf("%s: predicted %+v, but %d were refused and %d delayed", line, predicted, really.WasRefused, really.WasDelayed)
		}
	}
}
