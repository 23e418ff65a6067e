package console

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/charter-controller/charter/reconcile/hire/market"
	"github.com/charter-controller/charter/schema"
)

const proposed = "That is proposed. It goes live once an owner accepts it here."

const (
	// Reading a marketplace clones it, so what it offers is kept a while. An install always reads it afresh.
	stockLife, failedStockLife = 10 * time.Minute, 30 * time.Second
	maxStocking                = time.Minute
)

// stock is all that the marketplaces offered when they were last read.
type stock struct {
	mu      sync.Mutex
	listed  []string
	offers  []market.Offer
	err     error
	expires time.Time
}

func (s *stock) of(ctx context.Context, listed []string) ([]market.Offer, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Now().After(s.expires) || !slices.Equal(listed, s.listed) {
		// Others get this answer too, so one visitor's leaving mustn't cut it short.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), maxStocking)
		defer cancel()
		s.offers, s.err = market.Search(ctx, listed, market.Query{})
		if s.listed, s.expires = listed, time.Now().Add(stockLife); s.err != nil {
			s.expires = time.Now().Add(failedStockLife)
		}
	}
	return slices.Clone(s.offers), s.err
}

type marketPage struct {
	Filter  filter
	Offers  []market.Offer
	Problem string // with a marketplace that can't be read
	Paging  paging
}

func (c *Console) market(v *visit) (reply, error) {
	page := marketPage{Filter: c.filterOf(v)}
	page.Filter.Departments = schema.Choices("#Department")
	offers, err := c.stock.of(v.ctx, schema.Names(v.live.Company.Marketplaces))
	query := market.Query{Department: page.Filter.Department, Words: page.Filter.Words}
	offers = slices.DeleteFunc(offers, func(o market.Offer) bool { return !query.Picks(o.Department, o.Code, o.Kind, o.Name, o.Description) })
	if page.Offers, page.Paging = pageOf(v, offers); err != nil {
		page.Problem = c.service.Gate.Secrets.MaskText(err.Error())
	}
	return reply{page: "market", title: "Marketplace", data: page, refresh: settled}, nil
}

func (c *Console) install(v *visit) (reply, error) {
	item, err := c.service.Install(v.ctx, v.who, v.PostFormValue("code"))
	return reply{redirect: "/inbox#" + item.ID, note: proposed}, err
}
