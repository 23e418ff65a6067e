package auth

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/schema"
)

// Seat is where an employee's token lets an outside agent work.
type Seat struct {
	Employee string `json:"employee"`
	Context  string `json:"context"`
	Scope    string `json:"scope,omitempty"`
}

// IssueSeat makes an employee's token. With no context, it gets one of its own.
func (a *Auth) IssueSeat(ctx context.Context, by Identity, seat Seat, lifetime time.Duration) (string, Identity, error) {
	if seat.Context == "" {
		seat.Context = "agent:" + strings.ToLower(rand.Text())
	}
	subject, _ := json.Marshal(seat) // strings always encode
	by.Kind, by.Subject, by.Seat, by.Expires = KindEmployee, string(subject), seat, time.Now().Add(lifetime)
	return a.issue(ctx, by)
}

// CheckSeat returns the maker and the seat of an employee's token. It holds only
// while its maker could make it again. It has none of their role.
func (a *Auth) CheckSeat(ctx context.Context, token string) (Identity, error) {
	id, err := a.Check(ctx, token, KindEmployee)
	if err != nil {
		return Identity{}, err
	} else if err := json.Unmarshal([]byte(id.Subject), &id.Seat); err != nil {
		return Identity{}, err
	}
	switch {
	case id.Role < schema.RoleOwner:
		return Identity{}, fmt.Errorf("%w: %s, who made the token, is no longer an owner", ErrUnauthenticated, id.Person)
	case a.current().Live.Company.Employee(id.Seat.Employee) == nil:
		return Identity{}, fmt.Errorf("%w: %s has been retired", ErrUnauthenticated, id.Seat.Employee)
	}
	id.Role = 0
	return id, nil
}

// EndRetired deletes the tokens of the employees that a company lacks.
func (a *Auth) EndRetired(ctx context.Context, company *schema.Company) error {
	subjects, err := store.All(ctx, a.db, store.Column[string], `SELECT DISTINCT subject FROM tokens WHERE kind = $1`, KindEmployee)
	for _, subject := range subjects {
		var seat Seat
		if json.Unmarshal([]byte(subject), &seat) != nil || company.Employee(seat.Employee) == nil {
			err = errors.Join(err, a.db.Update(ctx, func(tx *store.Tx) error {
				_, err := tx.Exec(`DELETE FROM tokens WHERE kind = $1 AND subject = $2`, KindEmployee, subject)
				return err
			}))
		}
	}
	return err
}
