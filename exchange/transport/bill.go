package transport

import (
	"slices"

	"github.com/headroom/headroom/exchange/catalog"
	"github.com/headroom/headroom/limiter"
)

// maxCosts is the most pools that the engine takes for one call.
const maxCosts = 6

// A bill lists what one attempt takes from each pool, its weight first.
type bill struct {
	size     int
	pools    [maxCosts]*catalog.Pool
	costs    [maxCosts]limiter.Cost
	account  string    // "" unless a pool is counted by account
	endpoint *endpoint // nil where the catalogue gives the pool
}

// writeBill sets the costs of the call's next attempt.
func (t *Transport) writeBill(c *call) {
	b := &c.bill
	*b = bill{}
	add := func(pool *catalog.Pool, units int) {
		if b.size == maxCosts || slices.ContainsFunc(b.pools[:b.size], func(p *catalog.Pool) bool { return samePool(p, pool) }) {
			return
		}
		key := handleKey{pool: pool}
		if pool.PerAccount {
			if b.account == "" {
				b.account = t.hub.pools.account(c.apiKey)
			}
			key.account = b.account
		}
		b.pools[b.size], b.costs[b.size] = pool, limiter.Cost{Pool: t.handles.get(t.engine, key), Units: units}
		b.size++
	}

	weight := c.price.Pool
	if weight == nil {
		b.endpoint = t.hub.pools.endpoint(c.path)
		if weight = b.endpoint.byIP; b.endpoint.countedByAccount.Load() {
			weight = b.endpoint.byAccount
		}
	}
	add(weight, c.price.Weight)
	for _, cost := range c.price.Also {
		add(cost.Pool, cost.Units)
	}
	if listed := t.hub.pools.listed.Load(); listed != nil {
		for _, pool := range *listed {
			if i := slices.IndexFunc(b.pools[:b.size], func(p *catalog.Pool) bool { return p.Name == pool.Name }); i >= 0 {
				add(pool, b.costs[i].Units)
			}
		}
	}
	c.ticket.Costs = b.costs[:b.size]
}
