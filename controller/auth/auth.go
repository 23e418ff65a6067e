// Package auth proves who is calling. A person proves an SSH key or a mail address
// once, and gets a token. Only a token's hash is stored, and a token ends for good
// when its key or address leaves the live revision.
//
// It doesn't say what a caller may do; the service does that.
package auth

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/hiddeco/sshsig"

	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/schema"
)

// Kind is what a token is good for.
type Kind string

const (
	KindPerson Kind = "person" // the API and git
	KindHook   Kind = "hook"   // one workflow's webhook
	// KindEmployee is for an outside agent, at /mcp.
	KindEmployee Kind = "employee"
	KindSession  Kind = "session" // the console
	KindLink     Kind = "link"    // to be spent on a session
)

const (
	// Namespace keeps a login's signature from counting for anything else.
	Namespace = "charter-login"

	challengeLifetime = 2 * time.Minute
	personLifetime    = 90 * 24 * time.Hour
	hookLifetime      = 10 * 365 * 24 * time.Hour // a hook's sender can't log in again
)

// ErrUnauthenticated is for a token or a proof that doesn't hold.
var ErrUnauthenticated = errors.New("not logged in")

// Identity is who a token stands for, as the live revision has them now.
type Identity struct {
	Person  string
	Role    schema.Role
	Kind    Kind
	Subject string // for a hook, employee/workflow
	Seat    Seat   // for an employee's token
	Expires time.Time

	proof proof
	hash  string
}

// Auth issues and checks tokens.
type Auth struct {
	db      *store.DB
	current func() *reconcile.State
	// A challenge carries its own proof of origin, so asking for one stores nothing.
	challengeKey []byte
}

// New returns an Auth that takes people and keys from the live revision.
// The secret is one that every node has, and no one else.
func New(db *store.DB, current func() *reconcile.State, secret []byte) *Auth {
	key := sha256.Sum256(append([]byte(Namespace), secret...))
	return &Auth{db: db, current: current, challengeKey: key[:]}
}

// Challenge returns text for a person to sign.
func (a *Auth) Challenge() string {
	return a.seal(fmt.Sprintf("%d.%s", time.Now().Add(challengeLifetime).Unix(), rand.Text()))
}

func (a *Auth) seal(text string) string {
	mac := hmac.New(sha256.New, a.challengeKey)
	mac.Write([]byte(text))
	return text + "." + hex.EncodeToString(mac.Sum(nil))
}

// Prove checks a signed challenge, which is good once.
func (a *Auth) Prove(ctx context.Context, challenge, armored string) (Identity, error) {
	parts := strings.Split(challenge, ".")
	seconds, _ := strconv.ParseInt(parts[0], 10, 64)
	expires := time.Unix(seconds, 0)
	if len(parts) != 3 || !hmac.Equal([]byte(a.seal(parts[0]+"."+parts[1])), []byte(challenge)) || time.Now().After(expires) {
		return Identity{}, fmt.Errorf("%w: the challenge is not this controller's, or has expired", ErrUnauthenticated)
	}
	signature, err := sshsig.Unarmor([]byte(armored))
	if err != nil || sshsig.Verify(strings.NewReader(challenge), signature, signature.PublicKey, signature.HashAlgorithm, Namespace) != nil {
		return Identity{}, fmt.Errorf("%w: the signature doesn't hold", ErrUnauthenticated)
	}
	id, err := a.Holder(signature.PublicKey)
	if err != nil {
		return id, err
	}
	return id, a.db.Update(ctx, func(tx *store.Tx) error {
		if _, err := tx.Exec(`DELETE FROM challenges WHERE expires_at < $1`, store.Time{Time: time.Now().Add(-time.Hour)}); err != nil {
			return err
		}
		fresh, err := tx.Exec(`INSERT INTO challenges (hash, expires_at) VALUES ($1, $2) ON CONFLICT DO NOTHING`, hashOf(challenge), store.Time{Time: expires})
		if err == nil && fresh == 0 {
			return fmt.Errorf("%w: the challenge has been used", ErrUnauthenticated)
		}
		return err
	})
}

// Issue makes a token for a person, which lasts no longer than the proof behind
// it, or with a subject, for a hook.
func (a *Auth) Issue(ctx context.Context, by Identity, hook string) (string, Identity, error) {
	if hook != "" {
		by.Kind, by.Subject, by.Expires = KindHook, hook, time.Now().Add(hookLifetime)
	}
	return a.issue(ctx, by)
}

func (a *Auth) issue(ctx context.Context, id Identity) (token string, _ Identity, err error) {
	err = a.db.Update(ctx, func(tx *store.Tx) (err error) {
		token, err = a.insert(tx, id)
		return err
	})
	return token, id, err
}

func (a *Auth) insert(tx *store.Tx, id Identity) (string, error) {
	// Asked again in the transaction, so that no token is stored behind EndDeparted.
	if _, err := a.identify(id.proof); err != nil {
		return "", err
	} else if _, err := tx.Exec(`DELETE FROM tokens WHERE expires_at < $1`, store.Now()); err != nil {
		return "", err
	}
	token := "charter_" + strings.ToLower(rand.Text()+rand.Text())
	_, err := tx.Exec(`INSERT INTO tokens (hash, kind, subject, person, public_key, email, created_at, expires_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		hashOf(token), id.Kind, id.Subject, id.Person, id.proof.key, id.proof.email, store.Now(), store.Time{Time: id.Expires})
	return token, err
}

// Check returns who a token of the given kind stands for.
func (a *Auth) Check(ctx context.Context, token string, kind Kind) (Identity, error) {
	type row struct {
		proof
		subject string
		expires store.Time
	}
	rows, err := store.All(ctx, a.db, func(r *row) []any { return []any{&r.subject, &r.person, &r.key, &r.email, &r.expires} },
		`SELECT subject, person, public_key, email, expires_at FROM tokens WHERE hash = $1 AND kind = $2 AND expires_at > $3`, hashOf(token), kind, store.Now())
	if err != nil {
		return Identity{}, err
	} else if len(rows) == 0 {
		return Identity{}, errUnknown(kind)
	}
	id, err := a.identify(rows[0].proof)
	if err != nil {
		return Identity{}, err
	}
	id.Kind, id.Subject, id.Expires, id.hash = kind, rows[0].subject, rows[0].expires.Time, hashOf(token)
	return id, nil
}

func errUnknown(kind Kind) error {
	why := "the token is missing, unknown, expired or revoked; run charter login"
	switch kind {
	case KindEmployee:
		why = "the token is missing, expired or not an employee's; an owner can run charter token --employee NAME"
	case KindSession:
		why = "there is no session, or it has ended; sign in again"
	case KindLink:
		why = "the link has been used, has expired, or is cut short; ask for a new one"
	}
	return fmt.Errorf("%w: %s", ErrUnauthenticated, why)
}

// Revoke ends the token that an identity came from.
func (a *Auth) Revoke(ctx context.Context, id Identity) error {
	return a.db.Update(ctx, func(tx *store.Tx) error {
		_, err := tx.Exec(`DELETE FROM tokens WHERE hash = $1`, id.hash)
		return err
	})
}

func hashOf(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}
