package signoff

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"github.com/charter-controller/charter/reconcile/plan"
	"github.com/charter-controller/charter/schema"
)

// Judge decides which sign-offs count.
type Judge struct {
	Live  *schema.Company
	Spent func(id string) bool
	Now   time.Time
	// ControllerKey may attest for an owner, as may the one that Live names.
	ControllerKey ssh.PublicKey
	// Present is an owner who vouches for the whole plan in person, through the controller.
	Present string
}

// voucher is one counted sign-off's word on one subject.
type voucher struct {
	*counted
	result plan.Result
}

// counted is a sign-off that passed every check.
type counted struct {
	*Signoff
	path     string
	attested bool
	pins     map[string][]string
}

// Mark fills in who has signed each change of a plan, given the sign-offs in
// the head revision, and notes why any that is new doesn't count.
func (j Judge) Mark(p *plan.Plan, files []schema.File) {
	if !slices.ContainsFunc(p.Changes, func(ch plan.Change) bool { return ch.NeedsSignoff }) {
		return
	}
	type subject struct{ employee, name string }
	vouchers := map[subject][]voucher{}
	var notes []string
	live := make(map[schema.Hash]bool, len(j.Live.Signoffs))
	for _, file := range j.Live.Signoffs {
		live[file.Hash] = true
	}
	for _, file := range files {
		if live[file.Hash] {
			continue // long spent, and no news
		}
		s, claims, err := j.verify(file)
		if err != nil {
			notes = append(notes, fmt.Sprintf("%s doesn't count: %v.", file.Path, err))
		}
		for _, c := range claims {
			if c.Pins != nil {
				s.pins[c.Employee] = c.Pins
			} else {
				vouchers[subject{c.Employee, c.Subject}] = append(vouchers[subject{c.Employee, c.Subject}], voucher{s, c.Result})
			}
		}
	}
	for i := range p.Changes {
		if ch := &p.Changes[i]; ch.NeedsSignoff {
			doubts := j.count(ch, p, vouchers[subject{ch.Employee, ch.Subject}])
			ch.Signed = len(ch.SignedBy) >= p.Quorum
			if !ch.Signed {
				notes = append(notes, doubts...)
			}
		}
	}
	if p.Unsigned() > 0 {
		slices.Sort(notes)
		p.Notes = slices.Compact(notes)
	}
}

// count finds the different owners whose word covers a change. All that the
// controller attests counts as one, so that its key alone is never a quorum.
func (j Judge) count(ch *plan.Change, p *plan.Plan, vouchers []voucher) (doubts []string) {
	var signers, attested []string
	if j.isOwner(j.Present) {
		attested = append(attested, j.Present)
	}
	for _, v := range vouchers {
		switch {
		case !v.result.Covers(ch.Result):
			doubts = append(doubts, fmt.Sprintf("%s doesn't cover what has changed since it was signed: %s.", v.path, strings.TrimSpace(ch.Employee+" "+ch.Subject)))
		case ch.Pinned && !plan.PinsHold(v.pins[ch.Employee], p.Pins[ch.Employee]):
			doubts = append(doubts, fmt.Sprintf("%s was signed before %s's instructions, or who can hand it work, changed.", v.path, ch.Employee))
		case v.attested:
			attested = append(attested, v.Signer)
		default:
			signers = append(signers, v.Signer)
		}
	}
	if i := slices.IndexFunc(attested, func(name string) bool { return !slices.Contains(signers, name) }); i >= 0 {
		signers = append(signers, attested[i])
	}
	slices.Sort(signers)
	ch.SignedBy = slices.Compact(signers)
	return doubts
}

func (j Judge) isOwner(name string) bool {
	person := j.Live.People[name]
	return person != nil && person.Role == schema.RoleOwner
}

func (j Judge) verify(file schema.File) (*counted, []claim, error) {
	s, err := Parse(file.Text)
	if err != nil {
		return nil, nil, err
	}
	key, person := s.signature.PublicKey, j.Live.People[s.Signer]
	attested := slices.ContainsFunc([]ssh.PublicKey{j.ControllerKey, j.Live.ControllerKey}, func(controllers ssh.PublicKey) bool {
		return controllers != nil && bytes.Equal(controllers.Marshal(), key.Marshal())
	})
	switch {
	case sshsig.Verify(strings.NewReader(s.text), s.signature, key, s.signature.HashAlgorithm, namespace) != nil:
		return nil, nil, errors.New("it was changed after it was signed")
	case s.Company != j.Live.ID.Name:
		return nil, nil, errors.New("it is for another company")
	case !j.isOwner(s.Signer):
		return nil, nil, fmt.Errorf("%.100q is not an owner in the live revision", s.Signer)
	case !attested && !person.HasKey(key):
		return nil, nil, fmt.Errorf("its key is not one of %s's in the live revision", s.Signer)
	case j.Spent(s.ID):
		return nil, nil, errors.New("it has been used or withdrawn, and is spent")
	case !j.Now.Before(s.Expires):
		return nil, nil, fmt.Errorf("it expired on %s", s.Expires.Format(time.DateOnly))
	}
	claims, err := s.claims()
	return &counted{s, file.Path, attested, map[string][]string{}}, claims, err
}
