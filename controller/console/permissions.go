package console

import (
	"cmp"
	"maps"
	"slices"

	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/op"
)

// maxColumns is how many operations fit side by side. A capability can be chosen to see the rest.
const maxColumns = 24

type matrixPage struct {
	Filter       filter
	Capability   string
	Capabilities []string
	Operations   []schema.Operation
	LeftOut      int
	Columns      paging // of a capability's operations
	Rows         []matrixRow
	Paging       paging
}

type matrixRow struct {
	*schema.Employee
	Cells []permission
}

func (c *Console) matrix(v *visit) (reply, error) {
	employees, f := c.findEmployees(v)
	page := matrixPage{Filter: f, Capability: v.FormValue("capability")}
	employees, page.Paging = pageOf(v, employees)
	catalog := v.live.Company.Catalog
	shown, capabilities := map[string]schema.Operation{}, map[string]bool{}
	for _, e := range employees {
		for _, name := range v.live.Grants.Job(e.Slug) {
			if _, known := shown[name]; known || !op.Pattern(name).Exact() {
				continue
			}
			capability, o := op.Capability(name), catalog.Lookup(name)
			if capabilities[capability] = true; capability == page.Capability ||
				page.Capability == "" && (o.Mark.Gated() && c.service.Performs(v.live, e.Slug, name) || hasControl(e, name)) {
				shown[name] = o
			}
		}
	}
	page.Capabilities = slices.Sorted(maps.Keys(capabilities))
	page.Operations = slices.SortedFunc(maps.Values(shown), func(a, b schema.Operation) int {
		return cmp.Or(cmp.Compare(b.Mark, a.Mark), cmp.Compare(a.Name, b.Name))
	})
	if page.Capability != "" {
		page.Operations, page.Columns = partOf(v, "column", page.Operations)
	} else if len(page.Operations) > maxColumns {
		page.Operations, page.LeftOut = page.Operations[:maxColumns], len(page.Operations)-maxColumns
	}
	for _, e := range employees {
		row := matrixRow{Employee: e}
		for _, o := range page.Operations {
			row.Cells = append(row.Cells, permissionOf(v.live, e.Slug, o.Name))
		}
		page.Rows = append(page.Rows, row)
	}
	return show("permissions", "Permissions", page)
}
