package contacts

import (
	"context"
	"net/mail"

	"github.com/charter-controller/charter/controller/memory"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool"
)

type findArgs struct {
	Query string `json:"query,omitempty" jsonschema:"Parts of a name, organization, address or number. An entry must have them all."`
	Limit int    `json:"limit,omitempty" jsonschema:"How many to return: 10 unless given, and at most 50."`
}

type idArgs struct {
	ID string `json:"id" jsonschema:"The id of the contact."`
}

type saveArgs struct {
	ID           string    `json:"id,omitempty" jsonschema:"The contact to change. Leave it out to add one."`
	Name         *string   `json:"name,omitempty" jsonschema:"A new contact needs one."`
	Organization *string   `json:"organization,omitempty"`
	Emails       *[]string `json:"emails,omitempty" jsonschema:"All of its mail addresses."`
	Phones       *[]string `json:"phones,omitempty" jsonschema:"All of its phone numbers."`
	Address      *string   `json:"address,omitempty" jsonschema:"Its postal address."`
	Notes        *string   `json:"notes,omitempty"`
}

func (a saveArgs) applyTo(c *card) {
	set(&c.Name, a.Name)
	set(&c.Organization, a.Organization)
	set(&c.Emails, a.Emails)
	set(&c.Phones, a.Phones)
	set(&c.Address, a.Address)
	set(&c.Notes, a.Notes)
}

func set[T any](field, given *T) {
	if given != nil {
		*field = *given
	}
}

func (a saveArgs) checkEmails() error {
	var c card
	a.applyTo(&c)
	for _, email := range c.Emails {
		if parsed, err := mail.ParseAddress(email); err != nil || parsed.Address != email {
			return memory.Refusef("%.100q isn't one mail address, such as ada@example.com", email)
		}
	}
	return nil
}

type listing struct {
	Contacts []card `json:"contacts"`
	More     bool   `json:"more,omitempty"`
}

// Tools returns find_contacts, get_contact, save_contact and delete_contact.
func Tools(db *store.DB) []tool.Tool {
	return []tool.Tool{
		tool.New("find_contacts", "contacts.contact.search", "Search the company's address book.",
			func(c tool.Caller, args findArgs) tool.Call {
				return tool.Call{Run: func(ctx context.Context) ([]byte, error) { return find(ctx, db, bookAt(c.Desk), args) }}
			}),
		tool.New("get_contact", "contacts.contact.get", "Read one entry of the address book.",
			func(c tool.Caller, args idArgs) tool.Call {
				return tool.Call{Run: func(ctx context.Context) ([]byte, error) { return tool.Output(bookAt(c.Desk).get(ctx, db, args.ID)) }}
			}),
		tool.New("save_contact", "contacts.contact.upsert", "Add someone to the address book, or change an entry. Search first, to avoid a duplicate. A field that is left out stays as it is, and an empty one is cleared.",
			func(c tool.Caller, args saveArgs) tool.Call {
				if err := args.checkEmails(); err != nil {
					return tool.Call{Unusable: err}
				}
				return change(c, func(tx *store.Tx, b book) (card, error) { return b.save(tx, args) })
			}),
		tool.New("delete_contact", "contacts.contact.delete", "Delete an entry of the address book.",
			func(c tool.Caller, args idArgs) tool.Call {
				return change(c, func(tx *store.Tx, b book) (card, error) { return b.delete(tx, args.ID) })
			}),
	}
}

func find(ctx context.Context, db *store.DB, b book, args findArgs) ([]byte, error) {
	limit, err := memory.Results(args.Limit)
	if err != nil {
		return nil, err
	}
	found, err := b.find(ctx, db, args.Query, limit+1)
	if err != nil {
		return nil, err
	}
	return tool.Encode(listing{found[:min(limit, len(found))], len(found) > limit})
}

func change(c tool.Caller, do func(*store.Tx, book) (card, error)) tool.Call {
	return tool.Call{Unusable: memory.CheckDesk(c.Employee, c.Desk), Commit: func(tx *store.Tx) ([]byte, error) { return tool.Output(do(tx, bookAt(c.Desk))) }}
}
