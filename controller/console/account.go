package console

import (
	"github.com/charter-controller/charter/controller/client"
)

type accountPage struct {
	Tokens      []client.TokenInfo
	Paging      paging
	Preferences shelf
}

func (c *Console) account(v *visit) (reply, error) {
	tokens, err := c.service.Tokens(v.ctx, v.who)
	if err != nil {
		return reply{}, err
	}
	var page accountPage
	page.Tokens, page.Paging = pageOf(v, tokens)
	if page.Preferences, err = c.shelf(v, client.Shelf{Person: v.who.Person}, true); err != nil {
		return reply{}, err
	}
	return show("account", "Your account", page)
}

func (c *Console) revoke(v *visit) (reply, error) {
	return v.done("The token has ended.", c.service.RevokeToken(v.ctx, v.who, v.PathValue("id")))
}
