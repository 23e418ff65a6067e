package console

import (
	"strconv"
	"strings"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/schema"
)

// shelf is memories, with whether the visitor may change them.
type shelf struct {
	client.Shelf
	Words    string
	Notes    []client.Memory
	Editable bool
	Paging   paging
}

func (c *Console) shelf(v *visit, of client.Shelf, editable bool) (s shelf, err error) {
	s = shelf{Shelf: of, Words: v.FormValue("q"), Editable: editable}
	if s.Words != "" {
		s.Notes, err = c.service.SearchMemories(v.ctx, v.who, of, s.Words)
	} else if s.Notes, err = c.service.Memories(v.ctx, v.who, of, v.number("before")); len(s.Notes) > pageSize {
		s.Notes, s.Paging.Later = s.Notes[:pageSize], v.with("before", strconv.FormatInt(s.Notes[pageSize-1].Seq, 10))
	}
	return s, err
}

func (c *Console) memory(v *visit) (reply, error) {
	return tab(c, v, "memory", func(e standing) (shelf, error) {
		return c.shelf(v, client.Shelf{Employee: e.Slug}, v.who.Role == schema.RoleOwner)
	})
}

func (c *Console) writeMemory(v *visit) (reply, error) {
	request := client.MemoryRequest{ID: v.PostFormValue("id"), Text: strings.ReplaceAll(v.PostFormValue("text"), "\r\n", "\n")}
	if v.PostFormValue("forget") != "" {
		_, err := c.service.DeleteMemory(v.ctx, v.who, request.ID)
		return v.done("Forgotten.", err)
	} else if request.ID == "" {
		request.Shelf = client.Shelf{Employee: v.PostFormValue("employee"), Context: v.PostFormValue("context")}
	}
	_, err := c.service.WriteMemory(v.ctx, v.who, request)
	return v.done("Saved.", err)
}
