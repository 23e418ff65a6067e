package auth

import (
	"context"
	"time"

	"github.com/charter-controller/charter/controller/store"
)

const (
	// LinkLifetime is how long a link can be used to sign in.
	LinkLifetime    = 10 * time.Minute
	sessionLifetime = 14 * 24 * time.Hour
)

// IssueLink makes the code of a link. Its session will end no later than the identity that asked for it.
func (a *Auth) IssueLink(ctx context.Context, by Identity) (string, error) {
	by.Kind, by.Subject, by.Expires = KindLink, within(sessionLifetime, by).UTC().Format(time.RFC3339), within(LinkLifetime, by)
	code, _, err := a.issue(ctx, by)
	return code, err
}

func within(lifetime time.Duration, by Identity) time.Time {
	return time.Now().Add(min(lifetime, time.Until(by.Expires)))
}

// SignIn spends a link's code on a session. Of several who try at once, one gets it.
func (a *Auth) SignIn(ctx context.Context, code string) (token string, id Identity, err error) {
	if id, err = a.Check(ctx, code, KindLink); err != nil {
		return "", Identity{}, err
	} else if id.Expires, err = time.Parse(time.RFC3339, id.Subject); err != nil {
		return "", Identity{}, err
	}
	id.Kind, id.Subject = KindSession, ""
	err = a.db.Update(ctx, func(tx *store.Tx) error {
		spent, err := tx.Exec(`DELETE FROM tokens WHERE hash = $1`, id.hash)
		if err != nil {
			return err
		} else if spent == 0 {
			return errUnknown(KindLink)
		}
		token, err = a.insert(tx, id)
		return err
	})
	if err != nil {
		return "", Identity{}, err
	}
	id.hash = hashOf(token)
	return token, id, nil
}
