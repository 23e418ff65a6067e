package auth

import (
	"context"
	"fmt"
	"net/mail"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/schema"
)

// proof is what a person showed to be theirs: a key, or else a mail address.
type proof struct{ person, key, email string }

// holder returns the person, if a company still gives them the key or the address.
func (p proof) holder(company *schema.Company) *schema.Person {
	person := company.People[p.person]
	if person == nil {
		return nil
	} else if p.email != "" && p.email == mailbox(person.Email) {
		return person
	} else if key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(p.key)); err == nil && person.HasKey(key) {
		return person
	}
	return nil
}

// mailbox is an address in the form that is compared, or nothing if it isn't one.
func mailbox(address string) string {
	parsed, err := mail.ParseAddress(address)
	if err != nil {
		return ""
	}
	return schema.FoldName(parsed.Address)
}

// identify returns who a proof stands for now. Someone whom a held tip removes
// or demotes is treated so at once, except an owner, whose removal takes a sign-off.
func (a *Auth) identify(p proof) (Identity, error) {
	state := a.current()
	person := p.holder(state.Live.Company)
	if person != nil && person.Role != schema.RoleOwner && state.Held != nil {
		if held := p.holder(state.Held.Company); held == nil || held.Role < person.Role {
			person = held
		}
	}
	if person == nil {
		return Identity{}, fmt.Errorf("%w: the key or address that proved it is no longer %s's in charter.yaml", ErrUnauthenticated, p.person)
	}
	return Identity{Person: person.Name, Role: person.Role, Kind: KindPerson, Expires: time.Now().Add(personLifetime), proof: p}, nil
}

// Holder returns the person whose key this is.
func (a *Auth) Holder(key ssh.PublicKey) (Identity, error) {
	if person := a.current().Live.Company.PersonWithKey(key); person != nil {
		if id, err := a.identify(proof{person: person.Name, key: string(ssh.MarshalAuthorizedKey(key))}); err == nil {
			return id, nil
		}
	}
	return Identity{}, fmt.Errorf("%w: the key %s is no one's in charter.yaml", ErrUnauthenticated, ssh.FingerprintSHA256(key))
}

// Addressees returns each person who has an address. That proves nothing, so
// what is issued for one of them must go to that address and nowhere else.
func (a *Auth) Addressees(address string) (found []Identity) {
	wanted := mailbox(strings.TrimSpace(address))
	for name := range a.current().Live.Company.People {
		if id, err := a.identify(proof{person: name, email: wanted}); err == nil {
			found = append(found, id)
		}
	}
	return found
}

// EndDeparted deletes each token whose person, key or address a company lacks,
// so that none works again if that comes back.
func (a *Auth) EndDeparted(ctx context.Context, company *schema.Company) error {
	return a.db.Update(ctx, func(tx *store.Tx) error {
		proofs, err := store.All(ctx, tx, func(p *proof) []any { return []any{&p.person, &p.key, &p.email} }, `SELECT DISTINCT person, public_key, email FROM tokens`)
		for _, p := range proofs {
			if err == nil && p.holder(company) == nil {
				_, err = tx.Exec(`DELETE FROM tokens WHERE person = $1 AND public_key = $2 AND email = $3`, p.person, p.key, p.email)
			}
		}
		return err
	})
}
