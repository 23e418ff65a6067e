package auth

import (
	"context"
	"encoding/json"

	"github.com/charter-controller/charter/controller/store"
)

// idLength is how much of a token's hash names it. Nothing can be done with a hash.
const idLength = 16

// Issued is a token as it is listed.
type Issued struct {
	ID, Person         string
	Kind               Kind
	Subject            string // the hook's workflow, or the employee
	CreatedAt, Expires store.Time
}

// TokenID names the token that an identity came from, if one did.
func (id Identity) TokenID() string { return id.hash[:min(len(id.hash), idLength)] }

// List returns the tokens that one person made, or with no name those of all, the newest first.
func (a *Auth) List(ctx context.Context, person string) ([]Issued, error) {
	tokens, err := store.All(ctx, a.db, func(t *Issued) []any { return []any{&t.ID, &t.Person, &t.Kind, &t.Subject, &t.CreatedAt, &t.Expires} },
		`SELECT substr(hash, 1, $1), person, kind, subject, created_at, expires_at FROM tokens
		WHERE expires_at > $2 AND $3 IN ('', person) ORDER BY created_at DESC, hash`, idLength, store.Now(), person)
	for i, t := range tokens {
		var seat Seat
		if t.Kind == KindLink || t.Kind == KindEmployee && json.Unmarshal([]byte(t.Subject), &seat) == nil {
			tokens[i].Subject = seat.Employee
		}
	}
	return tokens, err
}

// RevokeID ends a token, and reports whether List had it for that person.
func (a *Auth) RevokeID(ctx context.Context, id, person string) (found bool, err error) {
	err = a.db.Update(ctx, func(tx *store.Tx) error {
		ended, err := tx.Exec(`DELETE FROM tokens WHERE substr(hash, 1, $1) = $2 AND $3 IN ('', person)`, idLength, id, person)
		found = ended > 0
		return err
	})
	return found, err
}
