package ui

import (
	"cmp"
	"slices"

	"github.com/headroom/headroom/internal/console"
	"github.com/headroom/headroom/limiter"
	"github.com/headroom/headroom/limiter/rule"
)

// AdRows returns the ads that match the filter. An ad that is known only by its bucket, as those
// of bots behind the proxy may be, has no state.
func AdRows(r *console.Report, filter string) []console.Ad {
	ads := slices.Clone(r.P2P.Ads)
	known := make(map[string]bool, len(ads))
	for _, ad := range ads {
		known[ad.No] = true
	}
	for _, b := range r.Engine.Ads {
		if !known[b.Ad] {
			ads = append(ads, console.Ad{No: b.Ad})
		}
	}
	return slices.DeleteFunc(ads, func(ad console.Ad) bool { return filter != "" && !matches(filter, ad.No, ad.State, ad.Price) })
}

var adStates = map[string]struct {
	look    span
	meaning string
}{
	"":         {muted.of("· unknown"), ""},
	"online":   {good.of("● online"), ""},
	"paused":   {warn.of("◐ paused"), "resumes when online"},
	"missing":  {bad.of("○ missing"), "its 404 is cached"},
	"inactive": {bad.of("✕ inactive"), "off until revived"},
}

var retryCategories = []struct{ name, label string }{
	{"RETRY_WITH_SYNC", "clock sync"},
	{"RETRIABLE_WITH_BACKOFF", "backoff"},
	{"RETRY_WITH_VOLUME_SYNC", "volume sync"},
	{"AD_OFFLINE", "ad offline"},
	{"SPECIAL_HANDLER", "price overlap"},
}

func (f *Frame) drawP2P(a area) {
	if a.w >= 72 && a.h >= 12 {
		row := a.cutTop(len(retryCategories) + 2)
		f.drawRetries(row.cutRight(max(row.w/4, 23)))
		f.drawAdCaches(row.cutRight(row.w / 2))
		f.drawSearch(row)
	}
	e := &f.Report.Engine
	buckets := make(map[string]limiter.BucketStatus, len(e.Ads))
	for _, b := range e.Ads {
		buckets[b.Ad] = b.BucketStatus
	}
	full := max(e.Settings.PerAdRPS, 1)
	bucket := func(ad console.Ad) limiter.BucketStatus {
		return cmp.Or(buckets[ad.No], limiter.BucketStatus{Rate: e.Settings.PerAdRPS, Capacity: full, Tokens: full})
	}
	ads, whenEmpty := AdRows(&f.Report, f.Filter), "No ad has been used yet."
	if f.Report.Target.Kind == console.Mock && f.Report.Scenario != nil && !f.ReadOnly {
		whenEmpty += " Press s and pick p2p to watch a repricer."
	}
	if spare := a.h - len(ads) - 3; spare >= 6 && len(ads) > 0 {
		f.drawTail(a.cutBottom(spare).box("Recent P2P calls", faint), func(c call) bool { return c.AdCall || c.Function == rule.SearchAds })
	}
	p := f.listBox(a, "Ads", len(ads), whenEmpty)
	p.note(muted.of(plural(len(ads), "ad") + ", each " + decimal(e.Settings.PerAdRPS) + "/s"))
	numbers := max(widest(ads, func(ad console.Ad) string { return ad.No }), 4)
	drawTable(p, []column[console.Ad]{
		{title: "AD", width: min(numbers, clamp(p.w-13, 4, 20)), most: numbers, text: func(ad console.Ad) span { return plain.of(ad.No) }},
		{title: "STATE", width: 10, text: func(ad console.Ad) span { return cmp.Or(adStates[ad.State].look, plain.of(ad.State)) }},
		{title: "PRICE", width: 8, most: 12, spare: 2, right: true, text: func(ad console.Ad) span { return bold.of(ad.Price) }},
		{title: "BUCKET", width: 16, most: 44, spare: 1, draw: func(a area, ad console.Ad) { drawTokens(a, bucket(ad)) }},
		{title: "WAIT", width: 4, spare: 3, right: true, text: func(ad console.Ad) span { return tally(bucket(ad).Waiting, warn) }},
		{width: 19, spare: 4, text: func(ad console.Ad) span { return muted.of(adStates[ad.State].meaning) }},
	}, ads, f.Cursor)
}

func (f *Frame) drawSearch(a area) {
	e, state, edge := &f.Report.Engine, f.Report.P2P, faint
	search := (good | bold).of("● free")
	if state.SearchBackoff > 0 {
		edge, search = warn, (warn | bold).of("◐ backoff "+countdown(state.SearchBackoff))
	}
	p := a.box("All ads", edge)
	p.note(muted.of(decimal(e.AllAds.Rate) + "/s"))
	drawTokens(p.row(0), e.AllAds)
	p.row(1).write(muted.of("waiting")).writeRight(tally(e.AllAds.Waiting, warn))
	p.row(3).write(muted.of("search")).writeRight(search)
	drawCount(p.row(4), "empty run", state.EmptyRun, e.Settings.EmptyThreshold, warn)
}

func (f *Frame) drawAdCaches(a area) {
	state := f.Report.P2P
	p := a.box("Caches", faint)
	drawCount(p.row(0), "404s", state.MissingCached, f.Report.Engine.Settings.MissingAdMax, accent)
	p.row(1).write(muted.of("  hits")).writeRight(tally(state.MissingHits, good))
	p.row(3).write(muted.of("price ranges")).writeRight(tally(state.RangesCached, plain))
	p.row(4).write(muted.of("  hits")).writeRight(tally(state.RangeHits, good))
}

func (f *Frame) drawRetries(a area) {
	p := a.box("Retries", faint)
	p.note(muted.f("budget %d", f.Report.Engine.Settings.RetryBudget))
	for y, category := range retryCategories {
		p.row(y).write(muted.of(category.label)).writeRight(tally(f.Report.Retries[category.name], warn))
	}
}
