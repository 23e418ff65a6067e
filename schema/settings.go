package schema

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"
)

// Settings is charter.yaml.
type Settings struct {
	Name           string
	ID             Ref
	Timezone       *time.Location
	People         map[string]*Person
	SignoffsNeeded int
	ControllerKey  ssh.PublicKey
	Models         map[string]Model
	Defaults       Defaults
	Forge          *Forge
	SMTP           *SMTP
	Search         Ref   // the URL of a SearXNG server, if there is one
	Desktop        Ref   // an X display, if there is one
	Marketplaces   []Ref // their addresses, in the order in which they are searched
	Asks           Asks
	At             Pos
}

// Role is what a person may do. Each role may do all that the ones before it may.
type Role uint8

const (
	RoleMember Role = iota + 1
	RoleApprover
	RoleOwner
)

var roleNames = []string{"", "member", "approver", "owner"}

func (r Role) String() string { return roleNames[r] }

// Person is someone who may log in.
type Person struct {
	Name string
	Role Role
	Keys []ssh.PublicKey
	Contact
	At Pos
}

// HasKey reports whether key is one of the person's.
func (p *Person) HasKey(key ssh.PublicKey) bool {
	return slices.ContainsFunc(p.Keys, func(own ssh.PublicKey) bool { return bytes.Equal(own.Marshal(), key.Marshal()) })
}

// PersonWithKey returns nil if the key is no one's.
func (s *Settings) PersonWithKey(key ssh.PublicKey) *Person {
	for _, person := range s.People {
		if person.HasKey(key) {
			return person
		}
	}
	return nil
}

// Signers returns the names of the owners who have a key.
func (s *Settings) Signers() []string {
	var names []string
	for _, person := range sortedValues(s.People) {
		if person.Role == RoleOwner && len(person.Keys) > 0 {
			names = append(names, person.Name)
		}
	}
	return names
}

// The sizes of a model that doesn't give its own.
const (
	DefaultContextTokens = 128_000
	DefaultOutputTokens  = 8192
)

// Model is one entry of `models`.
type Model struct {
	Provider, Model, URL string
	// The most that it takes in, and the most that one reply may be.
	ContextTokens, OutputTokens int64
	Key                         SecretRef
	At                          Pos
}

// Forge is where pull requests are reviewed.
type Forge struct {
	Type, Repository, URL string
	Token, WebhookSecret  SecretRef
	At                    Pos
}

// Defaults holds what an employee's controls.yaml, then charter.yaml, may set.
type Defaults struct {
	Mode      Mode
	ModeAt    Pos
	Abilities []Ref
	Budget    Budget
}

// Budget is always finite.
type Budget struct {
	TokensPerRun int64 `json:"tokens_per_run"`
	TokensPerDay int64 `json:"tokens_per_day"`
}

func decodeDefaults(n *node) Defaults {
	mode, _ := ParseMode(n.get("mode").text())
	return Defaults{
		Mode:      mode,
		ModeAt:    n.get("mode").ref().At,
		Abilities: n.get("abilities").refs(),
		Budget:    Budget{n.get("budget").get("tokens_per_run").integer(0), n.get("budget").get("tokens_per_day").integer(0)},
	}
}

// over fills what d leaves unset from under.
func (d Defaults) over(under Defaults) Defaults {
	if d.Mode == 0 {
		d.Mode, d.ModeAt = under.Mode, under.ModeAt
	}
	if d.Abilities == nil {
		d.Abilities = under.Abilities
	}
	d.Budget.TokensPerRun = cmp.Or(d.Budget.TokensPerRun, under.Budget.TokensPerRun)
	d.Budget.TokensPerDay = cmp.Or(d.Budget.TokensPerDay, under.Budget.TokensPerDay)
	return d
}

func (r *reader) settings(file entry) Settings {
	n, at := r.values(file, charterFormat), file.at()
	s := Settings{
		Name:           n.get("name").text(),
		ID:             n.get("id").ref(),
		Timezone:       cmp.Or(r.zone(n.get("timezone").ref()), time.UTC),
		People:         map[string]*Person{},
		SignoffsNeeded: int(n.get("signoffs_needed").integer(1)),
		ControllerKey:  r.publicKey(n.get("controller_key")),
		Forge:          r.forge(n.get("forge")),
		SMTP:           r.smtp(n.get("smtp")),
		Search:         n.get("search").get("url").ref(),
		Desktop:        n.get("desktop").get("display").ref(),
		Marketplaces:   n.get("marketplaces").refs(),
		Asks:           r.asks(n.get("asks")),
		At:             at,
		Models: mapOf(n.get("models"), func(m *node) Model {
			return Model{m.get("provider").text(), m.get("model").text(), m.get("url").text(), m.get("context_tokens").integer(DefaultContextTokens), m.get("output_tokens").integer(DefaultOutputTokens), SecretRef(m.get("key").text()), m.keyAt}
		}),
		Defaults: decodeDefaults(n.get("defaults")).over(Defaults{
			Mode: ModeAutomatic, ModeAt: at,
			Abilities: []Ref{{"chat", at}, {"file", at}},
			Budget:    Budget{TokensPerRun: 200_000, TokensPerDay: 2_000_000},
		}),
	}
	holders := map[string]string{}
	for _, p := range n.get("people").all() {
		s.People[p.key] = r.person(p, holders)
	}
	if n == nil || r.HasErrors() {
		return s
	}
	if signers := len(s.Signers()); s.SignoffsNeeded > max(signers, 1) {
		r.Errorf(n.get("signoffs_needed").at, "signoffs_needed is %d, but the number of owners with a key is %d", s.SignoffsNeeded, signers)
	} else if err := s.Governable(); err != nil {
		r.Warnf(at, "%v", err)
	}
	return s
}

// Governable says why no one could ever sign a change to this company.
func (s *Settings) Governable() error {
	switch {
	case len(s.Signers()) == 0:
		return errors.New("no one in `people` is an owner with a key, so the company can't be served")
	case s.ID.Name == "":
		return errors.New("there is no `id`, so the company can't be served; give it 16 random letters and digits")
	}
	return nil
}

// person notes in holders whose each key is.
func (r *reader) person(n *node, holders map[string]string) *Person {
	r.checkName(n.keyRef(), "a person's name")
	person := &Person{Name: n.key, Role: Role(slices.Index(roleNames, n.get("role").text())), Contact: r.contact(n), At: n.keyAt}
	for _, line := range n.get("keys").all() {
		key := r.publicKey(line)
		if key == nil {
			continue
		}
		if other, taken := holders[string(key.Marshal())]; taken && other != n.key {
			r.Errorf(line.at, "this key is also %s's; a key must tell one person from another", other)
			continue
		}
		holders[string(key.Marshal())] = n.key
		person.Keys = append(person.Keys, key)
	}
	return person
}

func (r *reader) publicKey(n *node) ssh.PublicKey {
	if n == nil {
		return nil
	}
	key, _, options, rest, err := ssh.ParseAuthorizedKey([]byte(n.value))
	switch {
	case strings.Contains(n.value, "PRIVATE KEY"):
		r.Errorf(n.at, "this is a private key; remove it, make a new one, and put the line from its .pub file here")
	case err != nil || len(options) > 0 || len(bytes.TrimSpace(rest)) > 0:
		r.Errorf(n.at, "this isn't one public SSH key; copy the whole line from a .pub file, such as ~/.ssh/id_ed25519.pub")
	default:
		return key
	}
	return nil
}

func (r *reader) forge(n *node) *Forge {
	if n == nil {
		return nil
	}
	f := &Forge{
		Type: n.get("type").text(), Repository: n.get("repository").text(), At: n.keyAt,
		Token: SecretRef(n.get("token").text()), WebhookSecret: SecretRef(n.get("webhook_secret").text()),
	}
	f.URL = cmp.Or(strings.TrimRight(n.get("url").text(), "/"), map[string]string{"github": "https://github.com", "gitlab": "https://gitlab.com"}[f.Type])
	if f.URL == "" && !n.pruned {
		r.Errorf(n.keyAt, "a %s forge needs its \"url\"", f.Type)
	}
	return f
}

// zones lets a thousand employees in one zone share its tables.
var zones sync.Map

// zone returns nil for no name, and for user_local.
func (r *reader) zone(name Ref) *time.Location {
	if name.Name == "" || name.Name == "user_local" {
		return nil
	}
	if known, ok := zones.Load(name.Name); ok {
		return known.(*time.Location)
	}
	zone, err := time.LoadLocation(name.Name)
	if err != nil || zone == time.Local {
		r.Errorf(name.At, "unknown time zone %q; write an IANA name, such as Europe/Berlin or America/New_York", name.Name)
		return nil
	}
	known, _ := zones.LoadOrStore(name.Name, zone)
	return known.(*time.Location)
}

// ModelFor returns the model of a name, or else the default.
func (s *Settings) ModelFor(name string) (Model, bool) {
	m, found := s.Models[name]
	if !found {
		m, found = s.Models["default"]
	}
	return m, found
}
