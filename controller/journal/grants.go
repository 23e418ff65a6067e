package journal

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/schema"
)

// Origin is where a standing grant came from: the last commit that widened it.
type Origin struct {
	Employee, Operation string
	GrantedBy           string
	Since               store.Time

	authority string
}

// Origins knows who signed each standing grant, so that a call made under one
// can be put on record with a person's name.
type Origins struct {
	mu         sync.RWMutex
	byEmployee map[string][]Origin
	followed   *schema.Company // nil until what is stored has been held against one
}

// LoadOrigins reads what is stored.
func LoadOrigins(ctx context.Context, from store.Reader) (*Origins, error) {
	all := &Origins{}
	return all, all.Reload(ctx, from)
}

// Reload takes in what other nodes have stored.
func (all *Origins) Reload(ctx context.Context, from store.Reader) error {
	stored, err := store.All(ctx, from, func(o *Origin) []any { return []any{&o.Employee, &o.Operation, &o.GrantedBy, &o.Since, &o.authority} },
		`SELECT employee, operation, granted_by, since, authority FROM grant_origins ORDER BY employee, operation`)
	if err != nil {
		return err
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	all.byEmployee, all.followed = map[string][]Origin{}, nil
	for _, o := range stored {
		all.byEmployee[o.Employee] = append(all.byEmployee[o.Employee], o)
	}
	return nil
}

// Of returns the zero Origin for a grant that isn't known.
func (all *Origins) Of(employee, operation string) Origin {
	all.mu.RLock()
	defer all.mu.RUnlock()
	return find(all.byEmployee[employee], operation)
}

func find(origins []Origin, operation string) Origin {
	if i := slices.IndexFunc(origins, func(o Origin) bool { return o.Operation == operation }); i >= 0 {
		return origins[i]
	}
	return Origin{}
}

// Follow brings the origins up to a revision that has gone live, given those of
// its employees that changed, and how it came to be live. It compares with what
// is stored, so it also catches up after a crash.
func (all *Origins) Follow(ctx context.Context, db *store.DB, live reconcile.Version, changed []*schema.Employee, cause string) error {
	updated := all.replace(live, changed, reconcile.Short(live.Commit)+", "+cause)
	if len(updated) == 0 {
		return nil
	}
	return db.Update(ctx, func(tx *store.Tx) error {
		for employee, origins := range updated {
			if _, err := tx.Exec(`DELETE FROM grant_origins WHERE employee = $1`, employee); err != nil {
				return err
			}
			for _, o := range origins {
				if _, err := tx.Exec(`INSERT INTO grant_origins (employee, operation, granted_by, since, authority) VALUES ($1, $2, $3, $4, $5)`,
					o.Employee, o.Operation, o.GrantedBy, o.Since, o.authority); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// replace returns the employees whose origins it changed.
func (all *Origins) replace(live reconcile.Version, changed []*schema.Employee, grantedBy string) map[string][]Origin {
	all.mu.Lock()
	defer all.mu.Unlock()
	updated := map[string][]Origin{}
	for _, employee := range all.retired(live.Company) {
		updated[employee] = nil
		delete(all.byEmployee, employee)
	}
	all.followed = live.Company
	for _, e := range changed {
		var origins []Origin
		for _, control := range e.Controls {
			operation := string(control.Pattern)
			is := live.Grants.Grant(e.Slug, operation).Authority()
			if control.Setting != schema.SettingAlways || is.Within != grant.Allow {
				continue
			}
			origin, was := find(all.byEmployee[e.Slug], operation), grant.Authority{}
			if json.Unmarshal([]byte(origin.authority), &was) != nil || !was.Covers(is) {
				origin = Origin{Employee: e.Slug, Operation: operation, GrantedBy: grantedBy, Since: store.Now()}
			}
			encoded, _ := json.Marshal(is) // it holds only plain values
			origin.authority = string(encoded)
			origins = append(origins, origin)
		}
		slices.SortFunc(origins, func(a, b Origin) int { return strings.Compare(a.Operation, b.Operation) })
		if !slices.Equal(origins, all.byEmployee[e.Slug]) {
			updated[e.Slug], all.byEmployee[e.Slug] = origins, origins
		}
	}
	return updated
}

func (all *Origins) retired(live *schema.Company) (slugs []string) {
	if all.followed == nil {
		return slices.DeleteFunc(slices.Collect(maps.Keys(all.byEmployee)), func(slug string) bool { return live.Employee(slug) != nil })
	}
	for before, after := range live.Changes(all.followed) {
		if after == nil && all.byEmployee[before.Slug] != nil {
			slugs = append(slugs, before.Slug)
		}
	}
	return slugs
}
