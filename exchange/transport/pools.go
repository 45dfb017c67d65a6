package transport

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/headroom/headroom/exchange/catalog"
	"github.com/headroom/headroom/limiter"
)

// A proxy's callers choose keys and paths, and the engine never forgets a pool.
// Past these bounds, newcomers share one.
const (
	maxAccounts  = 256
	maxEndpoints = 128
)

// maxCosts is the most pools that the engine takes for one call.
const maxCosts = 6

// knownPools is what has been learnt about Binance's counters.
type knownPools struct {
	// listed holds the pools that exchangeInfo has named. They may include
	// windows that the catalogue lacks.
	listed atomic.Pointer[[]*catalog.Pool]

	mu        sync.Mutex
	accounts  map[string]bool
	endpoints map[string]*endpoint
}

// An endpoint of /sapi is counted by IP until a reply shows otherwise.
type endpoint struct {
	byIP, byAccount  *catalog.Pool
	countedByAccount atomic.Bool
}

// account returns the name under which an API key's orders are counted.
func (k *knownPools) account(apiKey string) string {
	sum := sha256.Sum256([]byte(apiKey))
	name := hex.EncodeToString(sum[:4])
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.accounts == nil {
		k.accounts = map[string]bool{}
	}
	if !k.accounts[name] && len(k.accounts) >= maxAccounts {
		return "others"
	}
	k.accounts[name] = true
	return name
}

var endpointForm = regexp.MustCompile(`^/sapi/v\d/[\w/-]{1,80}$`)

func (k *knownPools) endpoint(path string) *endpoint {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.endpoints == nil {
		k.endpoints = map[string]*endpoint{}
	}
	if k.endpoints[path] == nil && (len(k.endpoints) >= maxEndpoints || !endpointForm.MatchString(path)) {
		path = "/sapi/*"
	}
	if k.endpoints[path] == nil {
		e := new(endpoint)
		e.byIP, e.byAccount = catalog.SAPIPools(path)
		k.endpoints[path] = e
	}
	return k.endpoints[path]
}

// learnLimits gives the engine the limits that exchangeInfo lists.
func (t *Transport) learnLimits(pools []*catalog.Pool) {
	k := &t.hub.pools
	k.mu.Lock()
	defer k.mu.Unlock()
	var listed []*catalog.Pool
	if known := k.listed.Load(); known != nil {
		listed = slices.Clone(*known)
	}
	for _, pool := range pools {
		t.engine.SetLimit(specOf(pool, ""))
		if !slices.ContainsFunc(listed, func(p *catalog.Pool) bool { return samePool(p, pool) }) {
			listed = append(listed, pool)
		}
	}
	k.listed.Store(&listed)
}

func samePool(a, b *catalog.Pool) bool { return a.Window == b.Window && a.Name == b.Name }

func specOf(pool *catalog.Pool, account string) limiter.PoolSpec {
	return limiter.PoolSpec{
		PoolID: limiter.PoolID{Name: pool.Name, Account: account, Window: pool.Window},
		Kind:   limiter.PoolKind(pool.Kind), Host: pool.Host, Limit: pool.Limit,
	}
}

// handles remembers the engine's pools, since asking for one takes its lock.
type handles struct {
	mu    sync.RWMutex
	known map[handleKey]*limiter.Pool
}

type handleKey struct {
	pool    *catalog.Pool
	account string
}

func (h *handles) get(engine *limiter.Engine, key handleKey) *limiter.Pool {
	h.mu.RLock()
	handle := h.known[key]
	h.mu.RUnlock()
	if handle != nil {
		return handle
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.known == nil {
		h.known = map[handleKey]*limiter.Pool{}
	}
	h.known[key] = engine.Pool(specOf(key.pool, key.account))
	return h.known[key]
}

// A bill lists what one attempt takes from each pool, its weight first.
type bill struct {
	size     int
	pools    [maxCosts]*catalog.Pool
	costs    [maxCosts]limiter.Cost
	account  string    // "" unless a pool is counted by account
	endpoint *endpoint // nil outside /sapi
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
