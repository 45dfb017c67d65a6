package limiter

import (
	"cmp"
	"maps"
	"slices"
)

// Snapshot returns the engine's whole state.
func (e *Engine) Snapshot() Snapshot {
	s := e.copyState()
	slices.SortFunc(s.Ads, func(a, b AdBucket) int { return cmp.Compare(a.Ad, b.Ad) })
	return s
}

func (e *Engine) copyState() Snapshot {
	e.lock()
	defer e.unlock()
	s := Snapshot{
		At: e.clock.local(e.clock.now), Settings: e.settings, Clock: e.clock.ClockStatus,
		InFlight: e.inFlight, Queued: e.queue.placed, Waiting: map[Gate]int{},
		Holds: e.holdValues(), Breaker: e.breakerStatus(), Refusals: maps.Clone(e.refusals),
		Pools: make([]PoolStatus, len(e.pools.all)), Clients: make([]ClientStatus, len(e.clients)),
	}
	if e.cluster.ledger != nil {
		s.Cluster = new(e.cluster.ClusterStatus)
		s.Cluster.Members = slices.Clone(s.Cluster.Members)
		for i, member := range s.Cluster.Members {
			s.Cluster.Members[i].Spent = maps.Clone(member.Spent)
		}
	}
	short := map[*Pool]int{}
	for w := e.waiters.Front(); w != nil; w = w.Next() {
		t := w.Value.(*ticket)
		s.Waiting[e.waitingFor(t)]++
		if t.lane != nil && t.urgent() {
			s.Urgent++
		}
	}
	for _, l := range e.queue.stalled {
		short[e.poolObstacle(first(&l.line)).pool] += l.line.Len()
	}
	for i, p := range e.pools.all {
		s.Pools[i] = p.status(&e.clock, short[p])
	}
	e.bucket.advance(e.clock.now)
	s.Bucket = e.bucket.status(s.Waiting[GateBucket])
	for i, c := range e.clients {
		s.Clients[i] = c.status()
		s.Totals.add(c.totals)
	}
	e.dropFullAds()
	e.ads.all.advance(&e.clock, e.zone)
	s.AllAds, s.Ads = e.ads.all.bucket.status(e.ads.all.parked.Len()), make([]AdBucket, 0, len(e.ads.each))
	for ad, g := range e.ads.each {
		s.Ads = append(s.Ads, AdBucket{ad, g.bucket.status(g.parked.Len())})
	}
	return s
}

func (t *Totals) add(other Totals) {
	t.Sent += other.Sent
	t.Delayed += other.Delayed
	t.Refused += other.Refused
	t.Abandoned += other.Abandoned
	t.Failed += other.Failed
	t.Weight += other.Weight
}

func (e *Engine) breakerStatus() BreakerStatus {
	b := &e.breaker
	b.advance(e.clock.now, &e.settings)
	status := BreakerStatus{
		State: b.state, Since: e.clock.local(b.since),
		Failures: b.failures, Probing: b.probing, ProbesPassed: b.passed, Trips: b.trips,
	}
	if b.state == Open {
		status.Cooldown = b.since + e.settings.BreakerCooldown - e.clock.now
	}
	return status
}

func (p *Pool) status(c *clock, waiting int) PoolStatus {
	p.advance(c)
	return PoolStatus{
		PoolSpec: p.spec, Used: p.used(), InFlight: p.pending, Outside: p.outside.units,
		OutsidePace: p.outside.pace(p), Kept: min(p.outside.expected(p, 0), max(p.spec.Limit-p.used(), 0)),
		ResetIn: p.left, Backoff: min(p.pause, p.left), Waiting: waiting, Drifts: p.drifts.status(),
	}
}

func (c *Client) status() ClientStatus {
	status := ClientStatus{Name: c.name, Totals: c.totals, Rules: make([]RuleStatus, len(c.rules))}
	for i, g := range c.rules {
		next := c.engine.waitAt(g)
		status.Rules[i] = RuleStatus{
			Rule: g.rule, Left: max(g.remaining()-float64(g.claims), 0), ResetIn: g.resetIn(), NextIn: next,
			Waiting: g.parked.Len(), Passed: g.passed, Refused: g.refused,
		}
	}
	return status
}
