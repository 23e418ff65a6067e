package hire

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/charter-controller/charter/reconcile/hire/market"
	"github.com/charter-controller/charter/schema"
)

// maxPackages bounds one change, and so how deep requirements can go.
const maxPackages = 2000

// resolution is one attempt at choosing packages.
type resolution struct {
	chosen  []*market.Package          // each after what it requires
	seen    map[string]*market.Package // by folder
	trail   []string                   // the folders whose requirements are being added
	adopted []*market.Package          // installed by hand, and now known by a code
	lacking map[string][]market.Need   // by the folder of the package that requires them
}

var errChooseAgain = errors.New("a version was chosen before all its ranges were known")

// resolve repeats an attempt until no range comes to light too late. It ends,
// since each attempt knows more ranges than the last.
func (j *job) resolve(ctx context.Context, attempt func() error) error {
	for ctx.Err() == nil {
		j.resolution = resolution{seen: map[string]*market.Package{}, lacking: map[string][]market.Need{}}
		if err := attempt(); !errors.Is(err, errChooseAgain) {
			return err
		}
	}
	return ctx.Err()
}

// resolveEach adds packages that the company may have already, each once.
func (j *job) resolveEach(ctx context.Context, folders []string, add func(ctx context.Context, folder string) error) error {
	if err := j.constrainByInstalled(folders); err != nil {
		return err
	}
	return j.resolve(ctx, func() error {
		for _, folder := range folders {
			if j.seen[folder] != nil {
				continue
			} else if err := add(ctx, folder); err != nil {
				return err
			}
		}
		return nil
	})
}

// add takes a package into the change, after what it requires.
func (j *job) add(ctx context.Context, p *market.Package) error {
	needs, err := p.Needs()
	switch {
	case err != nil:
		return err
	case len(j.seen) >= maxPackages:
		return fmt.Errorf("this would install more than %d packages, which is the limit", maxPackages)
	case !j.fits(p.Folder(), p.Version):
		return j.conflict(p.Folder(), "this one is "+p.Version)
	}
	j.seen[p.Folder()], j.trail = p, append(j.trail, p.Folder())
	if err := j.equip(ctx, p, needs); err != nil {
		return err
	}
	for _, need := range needs {
		if err := j.require(ctx, p, need); err != nil {
			return err
		}
	}
	j.chosen, j.trail = append(j.chosen, p), j.trail[:len(j.trail)-1]
	return nil
}

// equip adds Charter's own plugin for a capability that nothing in the company
// provides. The employee is granted the capability, and not the plugin.
func (j *job) equip(ctx context.Context, p *market.Package, needs []market.Need) error {
	for _, capability := range p.Interfaces {
		plugin := market.Reference{Kind: schema.KindPlugin, Name: capability}
		named := slices.ContainsFunc(needs, func(n market.Need) bool { return n.Kind == plugin.Kind && n.Name == capability })
		if folder := "plugins/" + capability; named || j.has(plugin.Kind, capability) || j.seen[folder] != nil || j.offered[folder] != nil || j.provided(capability) {
			continue
		}
		own, err := j.sources.Market(ctx, market.Own)
		if err != nil {
			return err
		} else if listings := own.Versions(plugin); len(listings) > 0 {
			if err := j.addListed(ctx, own, listings, "plugins/"+capability); err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *job) provided(capability string) bool {
	return pluginFor(j.Company, capability) != "" || slices.ContainsFunc(j.Company.Connections, func(c *schema.Connection) bool { return mapsTo(c, capability) })
}

func (j *job) addListed(ctx context.Context, m *market.Market, listings []schema.Listing, folder string) error {
	p, err := j.choose(m, listings, folder)
	if err != nil {
		return err
	}
	p.Name = path.Base(folder)
	return j.add(ctx, p)
}

// require meets one need: with what is in the change, what is installed, or what a marketplace has.
func (j *job) require(ctx context.Context, by *market.Package, need market.Need) (err error) {
	var m *market.Market
	name := j.nameOf(need.Reference)
	folder := need.Kind.Folder + "/" + name
	if at := j.seen[folder] != nil || j.offered[folder] != nil || j.has(need.Kind, name); !at {
		if need.Optional || j.excused(by, name) {
			return nil
		} else if m, err = j.sources.Find(ctx, need.Reference, by.Market); err != nil {
			return err
		} else if m == nil {
			return j.lack(by, need)
		}
		name = m.Versions(need.Reference)[0].Name
		folder = need.Kind.Folder + "/" + name
	}
	if i := slices.Index(j.trail, folder); i >= 0 {
		return fmt.Errorf("these packages require each other in a cycle: %s -> %s", strings.Join(j.trail[i:], " -> "), folder)
	}
	news := j.constrain(folder, by.Folder()+" wants", need.Versions)
	switch p := j.seen[folder]; {
	case p != nil && need.Code != "" && p.Code != "" && p.Code != need.Code:
		return fmt.Errorf("%s and %s are different packages, and both would be %s", p.Code, need.Code, folder)
	case p != nil && news && !j.fits(folder, p.Version):
		return errChooseAgain
	case p != nil:
		return nil
	case j.offered[folder] != nil:
		return j.add(ctx, j.offered[folder])
	case !j.has(need.Kind, name):
		return j.addListed(ctx, m, m.Versions(need.Reference), folder)
	case need.Kind == schema.KindEmployee: // of a collection
		j.notef("Kept your %s, which %s has too.", folder, by)
		return nil
	case m != nil:
		return j.adopt(m, need.Reference, folder)
	case j.fits(folder, j.lock[folder].Version):
		return nil
	case j.updating:
		return j.refresh(ctx, folder)
	}
	return j.conflict(folder, fmt.Sprintf("%s is installed; `charter update %s` may mend that", j.lock[folder].Version, folder))
}

// excused reports whether an employee's owner has said that it may run without a package.
func (j *job) excused(by *market.Package, name string) bool {
	e := j.Company.Employee(by.Name)
	return by.Kind == schema.KindEmployee && e != nil && slices.Contains(e.Without, name)
}

// nameOf is empty for a code that the company doesn't know.
func (j *job) nameOf(r market.Reference) string {
	if r.Code == "" {
		return r.Name
	}
	return j.Company.NameOfCode(r.Code)
}

// lack leaves a package degraded, unless what it names should have been there.
func (j *job) lack(by *market.Package, need market.Need) error {
	if by.Kind == schema.KindCollection || by.Market != nil && need.Code != "" {
		return fmt.Errorf("%s requires %s, which no marketplace of this company has", by, need)
	}
	j.lacking[by.Folder()] = append(j.lacking[by.Folder()], need)
	return nil
}

// adopt gives its code to a package that came some other way, as the template's
// plugins do, if it is the very package that the code stands for.
func (j *job) adopt(m *market.Market, r market.Reference, folder string) error {
	ours, err := j.blobsIn(folder)
	if err != nil {
		return err
	}
	for _, l := range m.Versions(r) {
		p, err := m.Read(l)
		if err != nil {
			return err
		}
		if maps.Equal(ours, blobsOf(p)) {
			if j.adopted = append(j.adopted, p); !j.fits(folder, p.Version) {
				return j.conflict(folder, p.Version+" is installed")
			}
			return nil
		}
	}
	return fmt.Errorf("%s is required, but %s is here already and isn't that package; rename or remove it", r.Code, folder)
}
