package console

import (
	"strconv"
	"time"

	"github.com/charter-controller/charter/controller/client"
)

type auditPage struct {
	Filter  client.AuditFilter
	Entries []client.Entry
	Paging  paging
}

func (c *Console) audit(v *visit) (_ reply, err error) {
	page := auditPage{Filter: client.AuditFilter{
		Employee: v.slugOf("employee"), Operation: v.FormValue("operation"), Counterparty: v.FormValue("counterparty"),
		Since: v.FormValue("since"), Until: v.FormValue("until"), From: v.number("from"), Backwards: true, Limit: pageSize, NoOutcomes: true,
	}}
	if page.Entries, err = c.service.Audit(v.ctx, page.Filter); len(page.Entries) > 0 && err == nil {
		// Large calls end a page early, so a short one may not be the last.
		rest := page.Filter
		rest.From, rest.Limit = page.Entries[len(page.Entries)-1].Seq, 1
		var more []client.Entry
		if more, err = c.service.Audit(v.ctx, rest); len(more) > 0 {
			page.Paging.Later = v.with("from", strconv.FormatInt(rest.From, 10))
		}
	}
	return reply{page: "audit", title: "Audit", data: page, refresh: 10 * time.Second}, err
}
