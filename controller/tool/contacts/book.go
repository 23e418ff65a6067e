// Package contacts is the company's address book, and its tools. An isolated
// employee reads the shared book and never writes to it: what it adds, changes
// or deletes is laid over the book in its own context alone.
package contacts

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/charter-controller/charter/controller/memory"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/workspace"
)

const (
	maxCard     = 8 << 10 // bytes, as JSON
	maxName     = 300     // bytes
	maxContacts = 50_000  // in the shared book, and in each context
	maxWords    = 16      // in a search
)

// card is one entry.
type card struct {
	ID           string   `json:"id"`
	Name         string   `json:"name"`
	Organization string   `json:"organization,omitempty"`
	Emails       []string `json:"emails,omitempty"`
	Phones       []string `json:"phones,omitempty"`
	Address      string   `json:"address,omitempty"`
	Notes        string   `json:"notes,omitempty"`
}

// folded is what a search looks through. A number is there as bare digits too, since people space them differently.
func (c card) folded() string {
	parts := append([]string{c.Name, c.Organization, c.Address, c.Notes}, c.Emails...)
	for _, phone := range c.Phones {
		parts = append(parts, phone, strings.Join(strings.FieldsFunc(phone, func(r rune) bool { return !unicode.IsDigit(r) }), ""))
	}
	return fold(strings.Join(parts, " "))
}

// fold drops case and accents.
func fold(text string) string {
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if r == 0 || '\u0300' <= r && r <= '\u036f' {
			return -1
		}
		return r
	}, norm.NFKD.String(cases.Fold().String(text))))
}

// book is the address book as it looks from one desk. The zero book is the shared one.
type book workspace.Desk

func bookAt(desk workspace.Desk) book {
	if desk.Context == "" {
		return book{}
	}
	return book(desk)
}

func (b book) cards(ctx context.Context, from store.Reader, conditions string, args ...any) ([]card, error) {
	stored, err := store.All(ctx, from, store.Column[[]byte], `SELECT card FROM (
		SELECT id, folded, card FROM contacts WHERE employee = $1 AND context = $2 AND deleted = 0
		UNION ALL
		SELECT id, folded, card FROM contacts AS shared WHERE $2 <> '' AND employee = '' AND context = ''
			AND NOT EXISTS (SELECT 1 FROM contacts WHERE employee = $1 AND context = $2 AND id = shared.id)
	) AS visible WHERE `+conditions, append([]any{b.Employee, b.Context}, args...)...)
	cards := make([]card, len(stored))
	for i := 0; i < len(stored) && err == nil; i++ {
		err = json.Unmarshal(stored[i], &cards[i])
	}
	return cards, err
}

func (b book) get(ctx context.Context, from store.Reader, id string) (card, error) {
	found, err := b.cards(ctx, from, `id = $3`, id)
	if err == nil && len(found) == 0 {
		err = memory.Refusef("there is no contact %.40q", id)
	}
	return append(found, card{})[0], err
}

// find returns, by name, the entries that hold every word of the query.
func (b book) find(ctx context.Context, from store.Reader, query string, limit int) ([]card, error) {
	words := strings.Fields(fold(query))
	if len(words) > maxWords || len(query) > maxName {
		return nil, memory.Refusef("a search may have at most %d words and %d bytes", maxWords, maxName)
	}
	conditions, args, literal := "TRUE", []any{limit}, strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)
	for _, word := range words {
		args = append(args, "%"+literal.Replace(word)+"%")
		conditions += fmt.Sprintf(` AND folded LIKE $%d ESCAPE '\'`, 2+len(args))
	}
	return b.cards(ctx, from, conditions+` ORDER BY folded, id LIMIT $3`, args...)
}

// save adds an entry, or changes the fields that are given of one.
func (b book) save(tx *store.Tx, change saveArgs) (c card, err error) {
	if change.ID != "" {
		c, err = b.get(context.Background(), tx, change.ID)
	} else {
		c.ID, err = store.NewID("con"), b.checkRoom(tx)
	}
	if err != nil {
		return c, err
	}
	change.applyTo(&c)
	encoded, _ := json.Marshal(c) // strings always encode
	if err := cmp.Or(memory.CheckText("the name", c.Name, maxName), memory.CheckText("the contact", string(encoded), maxCard)); err != nil {
		return c, err
	}
	return c, b.put(tx, c.ID, 0, c.folded(), string(encoded))
}

func (b book) checkRoom(tx *store.Tx) error {
	var count int
	err := tx.QueryRowContext(context.Background(), `SELECT count(*) FROM contacts WHERE employee = $1 AND context = $2`, b.Employee, b.Context).Scan(&count)
	if count >= maxContacts {
		return memory.Refusef("the address book is full, at %d contacts; delete one first", maxContacts)
	}
	return err
}

func (b book) put(tx *store.Tx, id string, deleted int, folded, encoded string) error {
	_, err := tx.Exec(`INSERT INTO contacts (employee, context, id, deleted, folded, card) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (employee, context, id) DO UPDATE SET deleted = $4, folded = $5, card = $6`, b.Employee, b.Context, id, deleted, folded, encoded)
	return err
}

// delete returns the entry that it deleted. A context can only hide a shared one from itself.
func (b book) delete(tx *store.Tx, id string) (card, error) {
	c, err := b.get(context.Background(), tx, id)
	if err != nil {
		return c, err
	}
	if _, err := tx.Exec(`DELETE FROM contacts WHERE employee = $1 AND context = $2 AND id = $3`, b.Employee, b.Context, id); err != nil {
		return c, err
	}
	if shared, err := b.cards(context.Background(), tx, `id = $3`, id); err != nil || len(shared) == 0 {
		return c, err
	}
	return c, b.put(tx, id, 1, "", "")
}
