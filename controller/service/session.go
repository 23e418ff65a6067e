package service

import (
	"context"
	"fmt"
	"net/mail"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/client"
)

const (
	// A person gets so many links by mail at once, and then one in each interval.
	// That is within a link's life, so whoever uses up another's share leaves them a good one.
	mailBurst    = 3
	mailInterval = auth.LinkLifetime / 2
	maxAddress   = 254
)

// NewLink makes a link that signs the caller in to the console.
func (s *Service) NewLink(ctx context.Context, who auth.Identity) (client.Link, error) {
	code, err := s.Auth.IssueLink(ctx, who)
	if err != nil {
		return client.Link{}, err
	}
	return client.Link{URL: s.URL + "/signin?code=" + code}, nil
}

// CanMailLinks reports whether the company has a server to send them through.
func (s *Service) CanMailLinks() bool { return s.Reconciler.Current().Live.Company.SMTP != nil }

// MailLink mails a link to each person who has the address. It answers before it
// looks the address up, so neither the answer nor its time tells who is known.
func (s *Service) MailLink(ctx context.Context, address string) error {
	if !s.CanMailLinks() {
		return fmt.Errorf("%w: charter.yaml has no smtp, so no link can be mailed; run charter open", ErrInvalid)
	} else if _, err := mail.ParseAddress(address); err != nil || len(address) > maxAddress {
		return fmt.Errorf("%w: that is not a mail address", ErrInvalid)
	}
	go func() {
		for _, who := range s.Auth.Addressees(address) {
			if !s.mailed.allow(who.Person) {
				continue
			}
			if err := s.mailLink(context.WithoutCancel(ctx), who); err != nil {
				s.Reconciler.Log.Warn("a link to sign in can't be mailed", "person", who.Person, "error", s.Gate.Secrets.MaskText(err.Error()))
			}
		}
	}()
	return nil
}

func (s *Service) mailLink(ctx context.Context, who auth.Identity) error {
	link, err := s.NewLink(ctx, who)
	if err != nil {
		return err
	}
	return s.Notifier.MailLink(ctx, who.Person, link.URL, auth.LinkLifetime)
}

// mailQuota is kept by person, so strangers' addresses take no memory and use up no one's share.
type mailQuota struct{ limiters sync.Map }

func (q *mailQuota) allow(person string) bool {
	limiter, _ := q.limiters.LoadOrStore(person, rate.NewLimiter(rate.Every(mailInterval), mailBurst))
	return limiter.(*rate.Limiter).Allow()
}

// PeekLink says whom a code would sign in. It spends nothing, since a mail scanner follows links.
func (s *Service) PeekLink(ctx context.Context, code string) (person string, err error) {
	who, err := s.Auth.Check(ctx, code, auth.KindLink)
	return who.Person, err
}

// SignIn spends a code on a token of the kind auth.KindSession.
func (s *Service) SignIn(ctx context.Context, code string) (token string, expires time.Time, err error) {
	token, who, err := s.Auth.SignIn(ctx, code)
	return token, who.Expires, err
}
