package ui

import (
	"cmp"
	"maps"
	"slices"

	"github.com/headroom/headroom/limiter"
)

// drawMembers shows what each machine of a cluster has spent of the busiest pool.
func (f *Frame) drawMembers(a area) {
	c, edge := f.Report.Engine.Cluster, faint
	if c.Degraded {
		edge = warn
	}
	p := a.box("Members of "+c.Group, edge)
	var poolName, title string
	var fullBar int
	if own := mainPools(f.Report.Engine.Pools, 1); len(own) > 0 {
		poolName, fullBar, title = own[0].Name, own[0].Limit, poolNoun(own[0])
	} else { // with no pool of its own, this member knows no limit
		poolName, fullBar = mostSpent(c.Members)
		title = "share of " + cmp.Or(poolName, "weight")
	}
	if c.Degraded {
		p.note((warn | bold).of("DEGRADED"))
	} else {
		p.note(muted.of(title))
	}
	name := func(m limiter.Member) string {
		if m.Self {
			return m.Name + " (this)"
		}
		return m.Name
	}
	names := min(widest(c.Members, name), p.w/2)
	for y, m := range c.Members {
		row := p.row(y)
		row.cutLeft(names + 1).write(plain.of(name(m)))
		row.meter(shareOf(m.Spent[poolName], fullBar), accent, 5, plain.of(compact(m.Spent[poolName])))
	}
	if hidden := len(c.Members) - p.h; hidden > 0 {
		p.footnotes([]span{muted.f("%d more", hidden)})
	}
}

// mostSpent returns the pool from which the members have spent most, and their sum.
func mostSpent(members []limiter.Member) (poolName string, sum int) {
	sums := map[string]int{}
	for _, m := range members {
		for name, weight := range m.Spent {
			sums[name] += weight
		}
	}
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		if sums[name] > sum {
			poolName, sum = name, sums[name]
		}
	}
	return poolName, sum
}
