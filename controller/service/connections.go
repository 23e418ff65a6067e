package service

import (
	"context"
	"fmt"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/schema"
)

func (s *Service) connections() []client.Connection {
	all := []client.Connection{}
	for _, status := range s.Connections.Statuses() {
		c := client.Connection{
			Name: status.Name, Kind: string(status.Kind), Account: status.Account,
			State: string(status.State), Problem: status.Problem, CheckedAt: status.CheckedAt,
		}
		for _, w := range status.Withheld {
			c.Withheld = append(c.Withheld, client.Withheld(w))
		}
		all = append(all, c)
	}
	return all
}

// Offered needs no role: it changes nothing, and a pin counts only once an owner has signed it.
func (s *Service) Offered(ctx context.Context, name string) (client.Pins, error) {
	for _, status := range s.Connections.Statuses() {
		if status.Name == name && status.Kind == schema.ConnectionMCP {
			tools, err := s.Connections.Offered(ctx, s.Reconciler.Current().Live.Revision, status.Connection)
			if err != nil {
				err = fmt.Errorf("the server %s: %w", name, err)
			}
			return client.Pins{Tools: tools}, err
		}
	}
	return client.Pins{}, fmt.Errorf("%w: no MCP connection named %q is live in stage %s; push its file in connections/ first", ErrInvalid, name, s.Connections.Stage)
}
