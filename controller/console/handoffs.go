package console

import (
	"slices"

	"github.com/charter-controller/charter/reconcile/plan"
)

type handoffsPage struct {
	Focus   string
	Diagram *diagram
	Partial bool // the picture leaves some employees out
	Exposed int
	Paths   [][]plan.Place
	Paging  paging
}

// maxPictured is how many employees the company's picture begins from.
const maxPictured = 12

func (c *Console) handoffs(v *visit) (reply, error) {
	x := c.indexOf(v)
	m := x.handoffs()
	page := handoffsPage{Focus: v.FormValue("employee"), Exposed: len(m.Exposed)}
	if page.Focus != "" {
		named := v.live.Company.Named(page.Focus)
		if len(named) == 0 {
			_, err := v.employee()
			return reply{}, err
		}
		page.Focus = named[0].Slug
		page.Diagram = drawNeighbours(v.live.Company, m, page.Focus)
		if path := m.Path(page.Focus); len(path) > 1 {
			page.Paths = append(page.Paths, path)
		}
		return show("handoffs", "Handoffs", page)
	}
	var exposed []string
	exposed, page.Paging = pageOf(v, m.Exposed)
	for _, slug := range exposed {
		page.Paths = append(page.Paths, m.Path(slug))
	}
	// Those whom outside input can set to act come first.
	pictured := slices.Clone(exposed[:min(len(exposed), maxPictured)])
	for i := 0; i < len(x.employees) && len(pictured) < maxPictured; i++ {
		if slug := x.employees[i].Slug; !slices.Contains(pictured, slug) {
			pictured = append(pictured, slug)
		}
	}
	page.Diagram, page.Partial = drawCompany(v.live.Company, m, pictured), len(pictured) < len(x.employees)
	return show("handoffs", "Handoffs", page)
}
