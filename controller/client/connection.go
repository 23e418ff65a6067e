package client

import (
	"context"
	"encoding/json"
	"net/url"
	"time"
)

// Connection is how one connection stands: starting, healthy or unhealthy.
type Connection struct {
	Name      string     `json:"name"`
	Kind      string     `json:"kind"`
	Account   string     `json:"account,omitempty"`
	State     string     `json:"state"`
	Problem   string     `json:"problem,omitempty"`
	CheckedAt time.Time  `json:"checked_at,omitzero"`
	Withheld  []Withheld `json:"withheld,omitempty"`
}

// Withheld is a server's tool that isn't the one that was pinned.
type Withheld struct {
	Tool        string   `json:"tool"`
	Reason      string   `json:"reason"`
	Differences []string `json:"differences,omitempty"`
}

// Pins is a server's tools with their whole definitions, as pins/<connection>.json holds them.
type Pins struct {
	Tools map[string]json.RawMessage `json:"tools"`
}

// Offered asks a connection's server for its tools as they are now.
func (c *Client) Offered(ctx context.Context, connection string) (Pins, error) {
	return get[Pins](ctx, c, "/connections/"+url.PathEscape(connection)+"/tools", nil)
}
