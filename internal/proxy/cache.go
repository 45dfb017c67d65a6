package proxy

import (
	"maps"
	"math"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// maxCacheBytes has room for every market's exchangeInfo, plain and compressed.
const maxCacheBytes = 64 << 20

// cache keeps the replies of listed paths, and drops the least recently used to stay in its room.
type cache struct {
	mu        sync.Mutex
	lifetimes map[string]time.Duration // by path
	replies   *simplelru.LRU[question, *reply]
	bytes     int
	room      int
}

func newCache(room int) *cache {
	c := &cache{room: room}
	// The count is unlimited, which NewLRU accepts: size alone decides.
	c.replies, _ = simplelru.NewLRU(math.MaxInt, func(q question, r *reply) { c.bytes -= entrySize(q, r) })
	return c
}

// entrySize is the memory that an entry holds, with an allowance for its structures.
func entrySize(q question, r *reply) int {
	size := 512 + len(q.path) + len(q.query) + cap(r.body)
	for _, value := range q.variant {
		size += len(value)
	}
	for name, values := range r.header {
		for _, value := range values {
			size += 64 + len(name) + len(value)
		}
	}
	return size
}

// setLifetimes applies to what is already kept, too.
func (c *cache) setLifetimes(lifetimes map[string]time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lifetimes = maps.Clone(lifetimes)
	for _, q := range c.replies.Keys() {
		if c.lifetimes[q.path] <= 0 {
			c.replies.Remove(q)
		}
	}
}

// get returns nil unless a fresh reply is kept.
func (c *cache) get(q question) *reply {
	c.mu.Lock()
	defer c.mu.Unlock()
	r, kept := c.replies.Get(q)
	if kept && time.Since(r.at) >= c.lifetimes[q.path] {
		c.replies.Remove(q)
		return nil
	}
	return r
}

func (c *cache) put(q question, r *reply) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lifetimes[q.path] <= 0 || entrySize(q, r) > c.room {
		return
	}
	c.replies.Remove(q)
	c.replies.Add(q, r)
	for c.bytes += entrySize(q, r); c.bytes > c.room; {
		c.replies.RemoveOldest()
	}
}

func (c *cache) size() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.bytes
}
