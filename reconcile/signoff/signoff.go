// Package signoff makes and verifies sign-offs. A sign-off is a file that lists
// results, not commits, so it survives a squash, a rebase and a merge button.
//
// It trusts only the keys of the live revision, and never a date in git.
package signoff

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"github.com/charter-controller/charter/reconcile/plan"
)

const (
	// Folder is where sign-offs stand in a repository.
	Folder = "signoffs"
	// Lifetime is how long a sign-off can be used.
	Lifetime = 14 * 24 * time.Hour

	firstLine      = "Charter sign-off, format 1"
	namespace      = "charter-signoff" // keeps a signature from counting for anything else
	signatureStart = "-----BEGIN SSH SIGNATURE-----"
	claimMark      = "    = "
	// A large plan is signed as several files, each well under the size that Charter reads.
	maxBody = 512 << 10
)

// Signoff is one parsed file. Its signature is checked by a Judge.
type Signoff struct {
	// ID is the digest of what was signed, so no renaming or re-encoding makes a spent one new.
	ID      string
	Company string
	Signer  string
	Expires time.Time

	text      string
	signature *sshsig.Signature
}

// claim is one signed result, or one employee's pins.
type claim struct {
	Employee string      `json:"employee,omitempty"`
	Subject  string      `json:"subject,omitempty"`
	Result   plan.Result `json:"result,omitzero"`
	Pins     []string    `json:"pins,omitempty"`
}

// Make signs each change of a plan that widens or steers, and returns the files
// by path. One that needs no sign-off today is listed too: the owner has seen
// it, and another merge may make it need one.
func Make(p *plan.Plan, company, person string, key ssh.Signer, now time.Time) (map[string][]byte, error) {
	files := map[string][]byte{}
	var body bytes.Buffer
	pinned := map[string]bool{}
	write := func(sentence string, c claim) {
		encoded, _ := json.Marshal(c) // it holds only plain values
		fmt.Fprintf(&body, "%s\n%s%s\n", sentence, claimMark, encoded)
	}
	seal := func() error {
		text := fmt.Sprintf("%s\ncompany: %s\nsigner: %s\nexpires: %s\nnonce: %s\n\n%s\n",
			firstLine, company, person, now.Add(Lifetime).UTC().Format(time.RFC3339), rand.Text(), &body)
		signature, err := sshsig.Sign(strings.NewReader(text), key, sshsig.HashSHA512, namespace)
		if err != nil {
			return fmt.Errorf("sign: %w", err)
		}
		files[fmt.Sprintf("%s/%s-%s.signoff", Folder, now.UTC().Format("20060102"), identify(text)[:12])] = append([]byte(text), sshsig.Armor(signature)...)
		body.Reset()
		clear(pinned)
		return nil
	}
	for _, ch := range p.Changes {
		if ch.Effect != plan.Widens && ch.Effect != plan.Steers {
			continue
		}
		if body.Len() > maxBody {
			if err := seal(); err != nil {
				return nil, err
			}
		}
		write(fmt.Sprintf("%s: %.2000s", ch.Effect, ch.Sentence), claim{Employee: ch.Employee, Subject: ch.Subject, Result: ch.Result})
		if ch.Pinned && !pinned[ch.Employee] {
			pinned[ch.Employee] = true
			write(fmt.Sprintf("only while: %s has no other instructions, and no one else can hand it work.", ch.Employee), claim{Employee: ch.Employee, Pins: p.Pins[ch.Employee]})
		}
	}
	return files, seal()
}

func identify(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// Parse reads a sign-off from text whose line ends are plain.
func Parse(file string) (*Signoff, error) {
	at := strings.Index(file, "\n"+signatureStart) + 1
	header, _, _ := strings.Cut(file[:at], "\n\n")
	lines := strings.Split(header, "\n")
	if lines[0] != firstLine {
		return nil, errors.New("it isn't a sign-off that this Charter can read")
	}
	fields := map[string]string{}
	for _, line := range lines[1:] {
		name, value, _ := strings.Cut(line, ": ")
		fields[name] = value
	}
	s := &Signoff{ID: identify(file[:at]), Company: fields["company"], Signer: fields["signer"], text: file[:at]}
	var err error
	if s.Expires, err = time.Parse(time.RFC3339, fields["expires"]); err != nil {
		return nil, errors.New("its expiry can't be read")
	}
	if s.signature, err = sshsig.Unarmor([]byte(file[at:])); err != nil {
		return nil, errors.New("its signature can't be read")
	}
	return s, nil
}

// claims is read only once the signature has been checked.
func (s *Signoff) claims() ([]claim, error) {
	var claims []claim
	for line := range strings.Lines(s.text) {
		if encoded, ok := strings.CutPrefix(line, claimMark); ok {
			decoder := json.NewDecoder(strings.NewReader(encoded))
			decoder.DisallowUnknownFields() // a condition that isn't understood must not be dropped
			claims = append(claims, claim{})
			if err := decoder.Decode(&claims[len(claims)-1]); err != nil {
				return nil, fmt.Errorf("a line of it can't be read: %w", err)
			}
		}
	}
	return claims, nil
}
