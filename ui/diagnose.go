package ui

import (
	"fmt"
	"strings"
	"time"

	"github.com/headroom/headroom/internal/console"
	"github.com/headroom/headroom/limiter"
)

// diagnose names what holds calls back most, from the gates that all share to one client's rule.
func diagnose(r *console.Report, calls []limiter.CallRecord) finding {
	e := &r.Engine
	switch b := e.Breaker; b.State {
	case limiter.Open:
		return found("STOPPED", bad, "The breaker is open: every call is refused for %s.", countdown(b.Cooldown))
	case limiter.HalfOpen:
		return found("PROBING", warn, "The breaker is testing Binance; other calls are refused meanwhile.")
	}
	if n := e.Breaker.Failures; n > 1 {
		return found("FAILING", warn, "%d calls in a row have failed. The breaker opens after %d more.", n, max(e.Settings.BreakerThreshold+1-n, 1))
	}
	// A refusal is over in an instant, so the last moments count as the present.
	recent := map[limiter.Gate]limiter.CallRecord{}
	for i := len(calls) - 1; i >= 0 && e.At.Sub(calls[i].At.Add(calls[i].Latency)) < 1500*time.Millisecond; i-- {
		if _, seen := recent[calls[i].Gate]; !seen && calls[i].Verdict != limiter.VerdictSent {
			recent[calls[i].Gate] = calls[i]
		}
	}
	busy := func(gate limiter.Gate) bool { return e.Waiting[gate] > 0 || recent[gate].Seq > 0 }
	if n, ok := diagnosePools(e, busy); ok {
		return n
	}
	if r.P2P.SearchBackoff > 0 {
		return found("SLOWED", warn, "Ad searches come back empty: searching pauses for %s.", countdown(r.P2P.SearchBackoff))
	}
	switch {
	case busy(limiter.GateQueue):
		return found("LIMITING", warn, "The queue of %d is full: more reads are refused. The pace is %s/s.", e.Settings.QueueSize(), decimal(e.Bucket.Rate))
	case busy(limiter.GateRule):
		if n, ok := diagnoseRules(e, recent[limiter.GateRule]); ok {
			return n
		}
	}
	switch {
	case busy(limiter.GateBucket):
		return found("PACING", warn, "The global bucket lets %s calls a second through%s.", decimal(e.Bucket.Rate), waiting(e.Waiting[limiter.GateBucket]))
	case busy(limiter.GateConcurrency):
		return found("PACING", warn, "At most %s may be in flight at once%s.", plural(e.Settings.MaxConcurrent, "call"), waiting(e.Waiting[limiter.GateConcurrency]))
	case busy(limiter.GateAd):
		return found("PACING", warn, "Ad calls keep to %s/s in all and %s/s an ad%s.", decimal(e.Settings.AllAdsRPS), decimal(e.Settings.PerAdRPS), waiting(e.Waiting[limiter.GateAd]))
	case r.Target.Problem != "":
		return found("WAITING", warn, "No limit is holding calls back, but the target has a problem.")
	}
	for _, p := range e.Pools {
		if outlook, runsOut := forecast(p, r.History); runsOut {
			return found("TIGHT", warn, "%s. Nothing waits yet.", capital(outlook))
		}
	}
	return found("SAFE", good, "Nothing is holding calls back.")
}

// roomForAnyCall is a share of a pool that leaves room for a heavy call, so that one which still
// waits is leaving the rest to other clients.
const roomForAnyCall = 0.9

func diagnosePools(e *limiter.Snapshot, busy func(limiter.Gate) bool) (finding, bool) {
	var fullest, slowed limiter.PoolStatus
	for _, p := range e.Pools {
		gate := limiter.GateWeight
		if p.Kind == limiter.KindOrders {
			gate = limiter.GateOrders
		}
		if (busy(gate) || p.Used >= p.Limit) && shareOf(p.Used, p.Limit) > shareOf(fullest.Used, fullest.Limit) {
			fullest = p
		}
		if p.Backoff > slowed.Backoff {
			slowed = p
		}
	}
	switch {
	case fullest.Kind == limiter.KindOrders:
		return found("LIMITING", warn, "%s are at %d of %d: new ones wait up to %s.", capital(fullest.Name), fullest.Used, fullest.Limit, countdown(fullest.ResetIn)), true
	case fullest.Kept > 0 && 2*fullest.Kept >= fullest.Limit-fullest.Used:
		return found("LIMITING", warn, "%s is at %s, and other programs need the rest for %s.", capital(poolNoun(fullest)), percent(shareOf(fullest.Used, fullest.Limit)), countdown(fullest.ResetIn)), true
	case fullest.Waiting > 0 && shareOf(fullest.Used+fullest.Kept, fullest.Limit) < roomForAnyCall-e.Settings.UrgentReserve && e.Cluster == nil:
		return found("LIMITING", warn, "%s is at %s: a bot past its fair share waits up to %s.", capital(poolNoun(fullest)), percent(shareOf(fullest.Used, fullest.Limit)), countdown(fullest.ResetIn)), true
	case fullest.Limit > 0:
		return found("LIMITING", warn, "%s is at %s: calls that don't fit wait up to %s.", capital(poolNoun(fullest)), percent(shareOf(fullest.Used, fullest.Limit)), countdown(fullest.ResetIn)), true
	case slowed.Backoff > 0:
		fate := "are slowed for"
		if slowed.Backoff >= slowed.ResetIn { // the pause has grown to the window's end
			fate = "stop for up to"
		}
		return found("SLOWED", warn, "%s is past %s: reads %s %s. Orders pass.", capital(poolNoun(slowed)), percent(e.Settings.BackoffThreshold), fate, countdown(slowed.ResetIn)), true
	}
	return finding{}, false
}

// diagnoseRules names the rule that stopped the given call, or else the one with most waiting.
func diagnoseRules(e *limiter.Snapshot, last limiter.CallRecord) (finding, bool) {
	var worst RuleRow
	for _, c := range e.Clients {
		own := ruleFor(c.Rules, last.Function)
		for i, r := range c.Rules {
			if r.Waiting > worst.Waiting || worst.Waiting == 0 && last.Seq > 0 && c.Name == last.Client && i == own {
				worst = RuleRow{c.Name, r}
			}
		}
	}
	name := worst.Rule.Names.String()
	switch first, _, group := strings.Cut(name, ","); {
	case group && !worst.Rule.Delay:
		name = last.Function.String() // as the caller's error has it
	case len(name) > 26 && group:
		name = first + ",…"
	}
	if worst.Client != console.DefaultClient {
		name = worst.Client + "'s " + name
	}
	if worst.Rule.Delay {
		return found("PACING", warn, "Rule %s %s delays calls%s.", name, worst.Rule.Limit(), waiting(worst.Waiting)), true
	}
	return found("LIMITING", warn, "Rule %s %s refuses calls; the next fits in %s.", name, worst.Rule.Limit(), countdown(worst.NextIn)), worst.Rule.Names != 0
}

func waiting(calls int) string {
	if calls == 0 {
		return ""
	}
	return fmt.Sprintf("; %d waiting", calls)
}

func capital(text string) string {
	if text == "" || text[0] < 'a' || text[0] > 'z' {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}
