package console

import (
	"strconv"
	"strings"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/plan"
)

type changesPage struct {
	Pending []client.Pending
	Problem string // why what is pending can't be listed
	History []client.Revision
	Paging  paging
}

func (c *Console) changes(v *visit) (reply, error) {
	var page changesPage
	var err error
	if page.Pending, err = c.service.Pending(v.ctx); err != nil {
		page.Problem = c.service.Gate.Secrets.MaskText(err.Error())
	}
	if page.History, err = c.service.History(v.ctx, v.number("before")); err != nil {
		return reply{}, err
	} else if len(page.History) >= pageSize {
		page.Paging.Later = v.with("before", strconv.FormatInt(page.History[len(page.History)-1].Seq, 10))
	}
	return show("changes", "Changes", page)
}

type revisionPage struct {
	client.Revision
	Plan plan.Account
}

// settled marks a page that the script leaves alone: what an owner is reading mustn't change before they sign it.
const settled = -1

func (c *Console) revision(v *visit) (reply, error) {
	seq, err := strconv.ParseInt(v.PathValue("seq"), 10, 64)
	if err != nil {
		return reply{}, errNoSuchPage
	}
	var page revisionPage
	page.Revision, page.Plan, err = c.service.RevisionPlan(v.ctx, seq)
	return reply{page: "revision", title: "Commit " + reconcile.Short(page.Commit), data: page, refresh: settled}, err
}

func (c *Console) review(v *visit) (reply, error) {
	review, err := c.service.Review(v.ctx, v.FormValue("ref"))
	return reply{page: "review", title: "Review a change", data: review, refresh: settled}, err
}

func (c *Console) sign(v *visit) (reply, error) {
	proposal, err := c.service.Sign(v.ctx, v.who, v.PostFormValue("ref"), v.PostFormValue("digest"))
	return reply{redirect: "/changes", note: "Signed. " + outcomeOf(proposal)}, err
}

type diffLine struct{ Kind, Text string }

func diffLines(diff string) (lines []diffLine) {
	for text := range strings.Lines(diff) {
		line := diffLine{Text: plan.PlainLines(text)}
		switch {
		case strings.HasPrefix(text, "diff "), strings.HasPrefix(text, "@@"):
			line.Kind = "place"
		case strings.HasPrefix(text, "+"):
			line.Kind = "added"
		case strings.HasPrefix(text, "-"):
			line.Kind = "removed"
		}
		lines = append(lines, line)
	}
	return lines
}
