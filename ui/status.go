package ui

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/headroom/headroom/internal/console"
	"github.com/headroom/headroom/limiter"
)

// finding is a state in one word, and a sentence that says why and for how long.
type finding struct {
	word string
	ink  ink
	text string
}

func found(word string, i ink, format string, args ...any) finding {
	return finding{word, i, fmt.Sprintf(format, args...)}
}

// drawStatus takes the rows under the header: a banner for each alarm, or else the line that says
// what is holding calls back, and then the faults that last.
func (f *Frame) drawStatus(body *area) {
	banners := alarms(&f.Report)
	if f.Lost != "" {
		lost := found("NO CONTACT", bad, "%s. Trying again.", strings.TrimSuffix(f.Lost, "."))
		if at := f.Report.Engine.At; !at.IsZero() {
			lost.text += " This is the state at " + clockTime(at, at) + "."
		}
		banners = []finding{lost}
	}
	room := body.part(0, 0, body.w, max(body.h/3, 1))
	rows := room.h
	for _, banner := range banners {
		strip := banner.draw(&room, 3, bad|bold)
		strip.mark(bad | reverse)
	}
	if len(banners) == 0 && !f.Report.Engine.At.IsZero() {
		diagnose(&f.Report, f.Calls).draw(&room, 2, plain)
	}
	for _, notice := range notices(&f.Report) {
		notice.draw(&room, 3, plain)
	}
	body.cutTop(rows - room.h)
}

// draw takes the rows that it needs from room, and returns them.
func (n finding) draw(room *area, mostRows int, textInk ink) area {
	glyph := map[ink]string{good: "●", warn: "▲", bad: "✕"}[n.ink]
	label := (n.ink | bold).f(" %s %s  ", glyph, n.word)
	rows := room.cutTop(len(wrap(n.text, room.w-widthOf(label), min(mostRows, room.h))))
	text := rows
	text.cutLeft(widthOf(label)).write(label)
	text.paragraph(textInk, n.text)
	return rows
}

// alarms are the states in which Binance has stopped traffic, or is about to.
func alarms(r *console.Report) (all []finding) {
	now := r.Engine.At
	for _, h := range r.Engine.Holds {
		all = append(all, found("HOLD", bad, "%s left, until %s. %s", countdown(h.Until.Sub(now)), clockTime(h.Until, now), DescribeHold(h)))
	}
	if until := r.Target.MockBanUntil; until.After(now) && len(all) == 0 {
		all = append(all, found("BANNED", bad, "%s left, until %s. The mock has banned this IP.", countdown(until.Sub(now)), clockTime(until, now)))
	}
	if r.Target.Unprotected {
		all = append(all, found("UNPROTECTED", bad, "Calls bypass Headroom. The mock has sent %d × 429 and %d × 418.", r.Target.RateLimited, r.Target.Banned))
	}
	return all
}

// DescribeHold says in a sentence why a hold began and what it stops.
func DescribeHold(h limiter.Hold) string {
	scope := cmp.Or(h.Pool, h.Host)
	switch h.Kind {
	case limiter.HoldOrders:
		return fmt.Sprintf("Order limit (-1015): no new %s for account %s; cancels pass.", scope, h.Account)
	case limiter.HoldBan:
		return fmt.Sprintf("IP ban (418): nothing is sent to %s.", scope)
	case limiter.HoldFirewall:
		return fmt.Sprintf("Firewall (403): nothing is sent to %s.", scope)
	}
	return fmt.Sprintf("Rate limit (429): nothing is sent to %s.", scope)
}

// notices are the faults that last until someone deals with them.
func notices(r *console.Report) (all []finding) {
	if r.File.Problem != "" {
		all = append(all, found("FILE", bad, "%s", r.File.Problem))
	}
	if r.Target.Problem != "" {
		all = append(all, found("TARGET", bad, "%s", r.Target.Problem))
	}
	if len(r.File.Conflicts) > 0 {
		all = append(all, found("CONFLICT", warn, "Changed here and in the file (w decides): %s", strings.Join(r.File.Conflicts, "; ")))
	}
	if c := r.Engine.Cluster; c != nil && c.Degraded {
		all = append(all, found("DEGRADED", warn, "Redis is out of reach, so this member keeps to its own share. %s", c.Reason))
	}
	for _, warning := range r.Warnings {
		all = append(all, found("WARNING", warn, "%s", warning))
	}
	for _, p := range r.Engine.Pools {
		for _, d := range p.Drifts {
			all = append(all, found("DRIFT", warn, "%s costs %d, not the listed %d, and is charged so.", d.Route, d.Real, d.Listed))
		}
	}
	return all
}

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
		return found("PACING", warn, "The global bucket lets %s calls a second through; %d waiting.", decimal(e.Bucket.Rate), e.Waiting[limiter.GateBucket])
	case busy(limiter.GateConcurrency):
		return found("PACING", warn, "At most %s may be in flight; %d waiting for a reply to land.", plural(e.Settings.MaxConcurrent, "call"), e.Waiting[limiter.GateConcurrency])
	case busy(limiter.GateAd):
		return found("PACING", warn, "Ad calls keep to %s/s in all and %s/s an ad; %d waiting.", decimal(e.Settings.AllAdsRPS), decimal(e.Settings.PerAdRPS), e.Waiting[limiter.GateAd])
	case r.Target.Problem != "":
		return found("WAITING", warn, "No limit is holding calls back, but the target has a problem.")
	}
	for _, p := range e.Pools {
		if outlook, runsOut := forecast(p, r.History); runsOut {
			return found("SAFE", good, "Nothing is held back, but %s.", outlook)
		}
	}
	return found("SAFE", good, "Nothing is holding calls back.")
}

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
	case fullest.Limit > 0:
		return found("LIMITING", warn, "%s is at %s: calls that don't fit wait up to %s.", capital(poolNoun(fullest)), percent(shareOf(fullest.Used, fullest.Limit)), countdown(fullest.ResetIn)), true
	case slowed.Backoff > 0:
		return found("SLOWED", warn, "%s is past %s: reads are slowed for %s. Cancels pass.", capital(poolNoun(slowed)), percent(e.Settings.BackoffThreshold), countdown(slowed.ResetIn)), true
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
	if first, _, group := strings.Cut(name, ","); group {
		name = first + ",…"
	}
	if worst.Client != console.DefaultClient {
		name = worst.Client + "'s " + name
	}
	if worst.Rule.Delay {
		return found("PACING", warn, "Rule %s %s delays calls; %d waiting.", name, worst.Rule.Limit(), worst.Waiting), true
	}
	return found("LIMITING", warn, "Rule %s %s refuses calls; the next fits in %s.", name, worst.Rule.Limit(), countdown(worst.NextIn)), worst.Rule.Names != 0
}

func capital(text string) string {
	if text == "" || text[0] < 'a' || text[0] > 'z' {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}
