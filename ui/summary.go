package ui

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/headroom/headroom/internal/console"
	"github.com/headroom/headroom/limiter"
)

// Summary describes an instance in lines of plain text, for when there is no screen.
func Summary(r console.Report) string {
	var out strings.Builder
	e, t := &r.Engine, r.Engine.Totals
	fmt.Fprintf(&out, "headroom on %s, up %s\n", clean(strings.TrimSpace(string(r.Target.Kind)+" "+r.Target.Address)), countdown(e.At.Sub(r.Started).Round(time.Second)))
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	line := func(label, format string, args ...any) {
		fmt.Fprintf(table, "  %s\t%s\n", label, toASCII.Replace(strings.TrimSpace(clean(fmt.Sprintf(format, args...)))))
	}
	findings := alarms(&r)
	if len(findings) == 0 {
		findings = append(findings, diagnose(&r, r.Calls))
	}
	for _, n := range append(findings, notices(&r)...) {
		line(n.word, "%s", n.text)
	}
	line("calls", "%d sent (%d delayed, %d failed), %d refused, %d weight", t.Sent, t.Delayed, t.Failed, t.Refused, t.Weight)
	if gates := counts(e.Refusals); gates != "" {
		line("refused by", "%s", gates)
	}
	if retries := counts(r.Retries); retries != "" {
		line("retries", "%s", retries)
	}
	line("from Binance", "%d x 429, %d x 418", r.Target.RateLimited, r.Target.Banned)
	line("breaker", "%s, %s", e.Breaker.State, plural(e.Breaker.Trips, "trip"))
	for _, p := range e.Pools {
		if p.Used > 0 && p.Kind != limiter.KindRequests {
			line("pool", "%s: %d of %d in %s (%d outside), resets in %s", strings.TrimSpace(p.Name+" "+p.Account), p.Used, p.Limit, poolWindow(p), p.Outside, countdown(p.ResetIn))
		}
	}
	for _, c := range e.Clients {
		if len(e.Clients) > 1 {
			line("client", "%s: %d sent, %d refused, %d weight", c.Name, c.Totals.Sent, c.Totals.Refused, c.Totals.Weight)
		}
	}
	for _, row := range RuleRows(&r, "") {
		if row.Rule.Names != 0 {
			line("rule", "%s: %s (%d left, %d passed, %d refused)", row.Client, row.Rule, int(row.Left), row.Passed, row.Refused)
		}
	}
	if p := r.Proxy; p != nil {
		line("proxy", "%s: %d requests, %d merged, %d from the cache, %d weight saved", p.Address, p.Requests, p.Merged, p.CacheHits, p.WeightSaved)
	}
	states := map[string]uint64{}
	for _, ad := range r.P2P.Ads {
		states[ad.State]++
	}
	if len(states) > 0 {
		line("ads", "%s", counts(states))
	}
	if c := e.Cluster; c != nil {
		for _, m := range c.Members {
			line("member", "%s: %s", m.Name, cmp.Or(counts(m.Spent), "nothing spent"))
		}
	}
	if s := r.Scenario; s != nil && len(s.Overrides) > 0 {
		line("scenario", "%s overrides %s", s.Name, strings.Join(s.Overrides, " "))
	}
	if r.File.Unsaved {
		line("unsaved", "edits have not been written to %s", r.File.Path)
	}
	_ = table.Flush() // a strings.Builder cannot fail
	return out.String()
}

var toASCII = strings.NewReplacer("×", "x", "…", "...")

// counts lists what is not zero, by name.
func counts[K ~string, N int | uint64](of map[K]N) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(of)) {
		if of[name] > 0 {
			parts = append(parts, fmt.Sprintf("%s %d", name, of[name]))
		}
	}
	return strings.Join(parts, ", ")
}
