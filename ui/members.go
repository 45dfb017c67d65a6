package ui

import "github.com/headroom/headroom/limiter"

// drawMembers shows what each machine of a cluster has spent of the busiest pool.
func (f *Frame) drawMembers(a area) {
	c, edge := f.Report.Engine.Cluster, faint
	if c.Degraded {
		edge = warn
	}
	p := a.box("Members of "+c.Group, edge)
	var busiest pool
	for _, main := range mainPools(f.Report.Engine.Pools, 1) {
		busiest = main
	}
	if c.Degraded {
		p.note((warn | bold).of("DEGRADED"))
	} else {
		p.note(muted.of(poolNoun(busiest)))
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
		row.meter(shareOf(m.Spent[busiest.Name], busiest.Limit), accent, 5, plain.of(compact(m.Spent[busiest.Name])))
	}
	if hidden := len(c.Members) - p.h; hidden > 0 {
		p.footnotes([]span{muted.f("%d more", hidden)})
	}
}
