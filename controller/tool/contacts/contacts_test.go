package contacts_test

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/charter-controller/charter/controller/memory/memorytest"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/controller/tool/contacts"
	"github.com/charter-controller/charter/schema"
)

var (
	isolated = schema.Memory{ContextIsolated: true}
	ada      = memorytest.Caller("ada", "any", schema.Memory{})
)

func save(o *memorytest.Office, c tool.Caller, args ...any) string {
	return gjson.Get(o.Must(c, "save_contact", args...), "id").Str
}

func finds(o *memorytest.Office, c tool.Caller, query, want string) {
	o.Helper()
	if got := gjson.Get(o.Must(c, "find_contacts", "query", query), "contacts.#.name").Raw; got != want {
		o.Errorf("%+v finds %s for %q, want %s", c.Desk, got, query, want)
	}
}

func TestFindingAndChanging(t *testing.T) {
	o := memorytest.Open(t, contacts.Tools)
	id := save(o, ada, "name", "Zoë Straße", "organization", "Acme", "emails", []string{"zoe@acme.example"}, "phones", []string{"+44 (113) 496-0000"})
	save(o, ada, "name", "王小明", "notes", "100% Acme")
	for query, want := range map[string]string{
		"ZOE strasse": `["Zoë Straße"]`, "@acme.ex": `["Zoë Straße"]`, "1134960000": `["Zoë Straße"]`, "小明": `["王小明"]`,
		"acme": `["Zoë Straße","王小明"]`, "%": `["王小明"]`, "_": `[]`, `\`: `[]`, "acme nobody": `[]`,
	} {
		finds(o, ada, query, want)
	}
	if page := o.Must(ada, "find_contacts", "limit", 1); !gjson.Get(page, "more").Bool() || gjson.Get(page, "contacts.#").Int() != 1 {
		t.Error(page)
	}
	save(o, ada, "id", id, "organization", "", "phones", []string{}, "notes", nil)
	o.Refuses("the name is empty", ada, "save_contact", "id", id, "name", "")
	o.Refuses("isn't one mail address", ada, "save_contact", "id", id, "emails", []string{"a@b.example\r\nBcc: c@d.example"})
	o.Refuses("the limit is 8192", ada, "save_contact", "id", id, "notes", strings.Repeat("a", 9000))
	if got, want := o.Must(ada, "get_contact", "id", id), `{"id":"`+id+`","name":"Zoë Straße","emails":["zoe@acme.example"]}`; got != want {
		t.Error(got)
	}
	o.Must(ada, "delete_contact", "id", id)
	o.Refuses("there is no contact", ada, "get_contact", "id", id)
}

func TestAnIsolatedEmployeesWritesStayInItsContext(t *testing.T) {
	o, here := memorytest.Open(t, contacts.Tools), memorytest.Caller("bob", "here", isolated)
	changed, hidden := save(o, ada, "name", "Changed"), save(o, ada, "name", "Hidden")
	save(o, ada, "name", "Shared")

	private := save(o, here, "name", "Witness")
	save(o, here, "id", changed, "name", "Renamed")
	o.Must(here, "delete_contact", "id", hidden)
	finds(o, here, "", `["Renamed","Shared","Witness"]`)
	for _, other := range []tool.Caller{ada, memorytest.Caller("bob", "there", isolated), memorytest.Caller("eve", "here", isolated)} {
		for _, name := range []string{"get_contact", "save_contact", "delete_contact"} {
			o.Refuses("there is no contact", other, name, "id", private)
		}
		finds(o, other, "", `["Changed","Hidden","Shared"]`)
	}
	o.Must(here, "delete_contact", "id", changed)
	o.Must(here, "delete_contact", "id", private)
	finds(o, here, "", `["Shared"]`)
	o.Refuses("no memory to write to", memorytest.Caller("bob", "", isolated), "save_contact", "name", "Leak")
}
