package transport

import (
	"fmt"
	"maps"
	"net/http"
	"runtime"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/headroom/headroom/exchange/catalog"
	"github.com/headroom/headroom/limiter"
)

// Hub is what all the transports of one engine share. It lives as long as the
// engine does.
type Hub struct {
	// Nothing here may point at the engine, its clients or its pools: hubs would
	// then keep the engine alive.

	overrides atomic.Pointer[catalog.Overrides]
	pools     knownPools
	clock     chore
	limits    [catalog.P2P + 1]chore // by family
	creates   openCreates
	p2p       p2pGuard

	rateLimited, banned atomic.Uint64
	problem             atomic.Pointer[problem]

	mu      sync.Mutex
	retries map[string]uint64
}

var hubs sync.Map // weak.Pointer[limiter.Engine] -> *Hub

// HubOf returns the engine's hub, the same one every time.
func HubOf(engine *limiter.Engine) *Hub {
	key := weak.Make(engine)
	hub, known := hubs.LoadOrStore(key, &Hub{retries: map[string]uint64{}})
	if !known {
		runtime.AddCleanup(engine, func(key weak.Pointer[limiter.Engine]) { hubs.Delete(key) }, key)
	}
	return hub.(*Hub)
}

// SetWeights replaces the overrides of the catalogue, such as
// {"GET /api/v3/trades": 25}. Calls that have begun keep their weight.
func (h *Hub) SetWeights(weights map[string]int) {
	overrides := catalog.Overrides(maps.Clone(weights))
	h.overrides.Store(&overrides)
}

// Quote is [catalog.Quote] with the hub's overrides.
func (h *Hub) Quote(method, path string, params catalog.Params) catalog.Price {
	if overrides := h.overrides.Load(); overrides != nil {
		return overrides.Quote(method, path, params)
	}
	return catalog.Quote(method, path, params)
}

// Stats are what the transports have seen since the start.
type Stats struct {
	RateLimited uint64            // replies with status 429
	Banned      uint64            // replies with status 418
	Retries     map[string]uint64 // by catalog.Category
	// Problem says in plain words why Binance cannot be used just now, or is "".
	Problem string
}

// Stats returns the present counts.
func (h *Hub) Stats() Stats {
	h.mu.Lock()
	defer h.mu.Unlock()
	stats := Stats{RateLimited: h.rateLimited.Load(), Banned: h.banned.Load(), Retries: maps.Clone(h.retries)}
	if p := h.problem.Load(); p != nil {
		stats.Problem = p.text
	}
	return stats
}

func (h *Hub) countRetry(category catalog.Category) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.retries[string(category)]++
}

// A problem lasts until the next reply, and a region block until the next reply
// from the family that was blocked: futures may be closed where Spot is open.
type problem struct {
	text    string
	blocked bool
	family  catalog.Family
}

func (h *Hub) noteReply(c *call, status int) {
	switch status {
	case http.StatusTooManyRequests:
		h.rateLimited.Add(1)
	case http.StatusTeapot:
		h.banned.Add(1)
	case http.StatusUnavailableForLegalReasons:
		h.problem.Store(&problem{blocked: true, family: c.price.Family, text: fmt.Sprintf(
			"%s does not serve the region of this IP address (HTTP 451). Waiting will not help.", c.request.URL.Host)})
		return
	}
	if p := h.problem.Load(); p != nil && (!p.blocked || p.family == c.price.Family) {
		h.problem.CompareAndSwap(p, nil)
	}
}

func (h *Hub) noteNoReply(c *call, err error) {
	h.problem.Store(&problem{text: fmt.Sprintf(
		"Cannot reach %s: %s. Check the network and the address.", c.request.URL.Host, plainCause(err))})
}
