package console

import (
	"github.com/charter-controller/charter/reconcile/hire/market"
	"github.com/charter-controller/charter/schema"
)

const proposed = "That is proposed. It goes live once an owner accepts it here."

type marketPage struct {
	Filter  filter
	Offers  []market.Offer
	Problem string // with a marketplace that can't be read
	Paging  paging
}

func (c *Console) market(v *visit) (reply, error) {
	page := marketPage{Filter: c.filterOf(v)}
	page.Filter.Departments = schema.Choices("#Department")
	offers, err := market.Search(v.ctx, schema.Names(v.live.Company.Marketplaces), market.Query{Department: page.Filter.Department, Words: page.Filter.Words})
	if page.Offers, page.Paging = pageOf(v, offers); err != nil {
		page.Problem = c.service.Gate.Secrets.MaskText(err.Error())
	}
	return reply{page: "market", title: "Marketplace", data: page, refresh: settled}, nil
}

func (c *Console) install(v *visit) (reply, error) {
	item, err := c.service.Install(v.ctx, v.who, v.PostFormValue("code"))
	return reply{redirect: "/inbox#" + item.ID, note: proposed}, err
}
