package market

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/charter-controller/charter/schema"
)

// Query picks packages. The zero Query picks all.
type Query struct {
	Department string
	Words      string // each must be in the code, the kind, the name, the department or the description
}

// Offer is the newest version of a package.
type Offer struct {
	Code        string `json:"code"`
	Kind        string `json:"kind"`
	Name        string `json:"name"`
	Version     string `json:"version"`
	Department  string `json:"department"`
	Description string `json:"description"`
	Marketplace string `json:"marketplace"`
}

// Search returns what the marketplaces offer, by department. If some can't be
// read, it returns what the others offer along with the error.
func Search(ctx context.Context, listed []string, q Query) (offers []Offer, err error) {
	if err := checkDepartment(q.Department); err != nil {
		return nil, err
	}
	sources := NewSources(listed)
	offers, seen := []Offer{}, map[string]bool{}
	for _, address := range sources.addresses {
		m, failure := sources.Market(ctx, address)
		if err = errors.Join(err, failure); failure != nil {
			continue
		}
		for _, l := range m.Packages {
			if !seen[l.Code] && q.Picks(l.Department, l.Code, kindOf(l.Code).Folder, l.Name, l.Description) {
				offers = append(offers, Offer{l.Code, kindOf(l.Code).Noun, l.Name, l.Version, l.Department, l.Description, m.Name})
			}
			seen[l.Code] = true
		}
	}
	// Those of no department come last.
	slices.SortStableFunc(offers, func(a, b Offer) int { return cmp.Compare(cmp.Or(a.Department, "~"), cmp.Or(b.Department, "~")) })
	return offers, errors.Join(err, sources.Close())
}

// Picks reports whether a package of a department fits, given the other texts in which to look for the words.
func (q Query) Picks(department string, texts ...string) bool {
	text := strings.ToLower(department + " " + strings.Join(texts, " "))
	lacks := func(word string) bool { return !strings.Contains(text, word) }
	return cmp.Or(q.Department, department) == department && !slices.ContainsFunc(strings.Fields(strings.ToLower(q.Words)), lacks)
}

func checkDepartment(name string) error {
	if known := schema.Choices("#Department"); name != "" && !slices.Contains(known, name) {
		return fmt.Errorf("there is no department %q; there are %s", name, schema.ListOf(known, "and"))
	}
	return nil
}
