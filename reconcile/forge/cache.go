package forge

import "sync"

const maxCacheBytes = 16 << 20

// cache keeps replies by address, to ask for them again by ETag. GitHub does
// not count a "not modified" against the token's quota.
type cache struct {
	mu      sync.Mutex
	replies map[string]reply
	bytes   int
}

func (c *cache) get(address string) (reply, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	kept, ok := c.replies[address]
	return kept, ok
}

// put starts afresh when the cache has taken in its fill, which costs one
// more request for each reply that is still in use.
func (c *cache) put(address string, r reply) {
	size := len(address) + len(r.etag) + len(r.next) + cap(r.body)
	if size > maxCacheBytes {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.replies == nil || c.bytes+size > maxCacheBytes {
		c.replies, c.bytes = map[string]reply{}, 0
	}
	c.replies[address] = r
	c.bytes += size
}
