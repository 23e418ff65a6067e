package source

import "sync"

// A cache forgets what hasn't been used lately. It fills one generation up to
// its budget, then drops the generation before that.
type cache[K comparable, V any] struct {
	budget int
	cost   func(V) int

	mu         sync.Mutex
	spent      int
	young, old map[K]V
}

func (c *cache[K, V]) get(key K) (V, bool) {
	c.mu.Lock()
	value, young := c.young[key]
	found := young
	if !found {
		value, found = c.old[key]
	}
	c.mu.Unlock()
	if found && !young {
		c.put(key, value)
	}
	return value, found
}

func (c *cache[K, V]) put(key K, value V) {
	cost := c.cost(value)
	if cost > c.budget {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.spent += cost; c.young == nil || c.spent > c.budget {
		c.young, c.old, c.spent = map[K]V{}, c.young, cost
	}
	c.young[key] = value
}

// age starts a new generation early, if this one has cost more than is needed.
func (c *cache[K, V]) age(needed int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.spent > needed {
		c.young, c.old, c.spent = nil, c.young, 0
	}
}

func (c *cache[K, V]) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.young, c.old, c.spent = nil, nil, 0
}
