package hire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/charter-controller/charter/reconcile/hire/market"
	"github.com/charter-controller/charter/reconcile/source"
	"github.com/charter-controller/charter/schema"
)

// Import takes in all the employees, skills, plugins, workflows, teams and
// layers under the folder What. It knows each by its marker file, wherever it
// stands, so it reads Nebo's data folder and a repository of packages alike.
func Import(ctx context.Context, request Request) (Change, error) {
	if request.OnlyCodes {
		return Change{}, errors.New("only a person can import a folder")
	}
	return work(ctx, request, func(j *job) error {
		top, err := filepath.Abs(j.What)
		if err != nil {
			return err
		}
		s := &survey{job: j, top: top, loose: map[string]string{}}
		j.offered = map[string]*market.Package{}
		if err := s.walk(ctx, top, 0); err != nil {
			return err
		} else if len(j.offered)+len(s.loose) == 0 {
			return fmt.Errorf("there is no employee, skill, plugin, workflow, team or layer in %s%s", top, s.sealedNote("; "))
		} else if note := s.sealedNote(""); note != "" {
			j.notef("Passed over: %s.", note)
		}
		for _, folder := range slices.Sorted(maps.Keys(s.loose)) {
			if err := s.copy(ctx, s.loose[folder], folder); err != nil {
				return err
			}
		}
		if err := j.leaveOwn(); err != nil {
			return err
		}
		return j.resolveEach(ctx, slices.Sorted(maps.Keys(j.offered)), func(ctx context.Context, folder string) error {
			return j.add(ctx, j.offered[folder])
		})
	})
}

// leaveOwn settles each name that the company has for a package from elsewhere.
// The two have no common past to merge from, so one of them stays whole.
func (j *job) leaveOwn() error {
	for _, folder := range slices.Sorted(maps.Keys(j.offered)) {
		p := j.offered[folder]
		if !j.has(p.Kind, p.Name) || j.lock[folder].Source == p.Source {
			continue
		}
		ours, err := j.blobsIn(folder)
		switch {
		case err != nil:
			return err
		case maps.Equal(ours, blobsOf(p)):
			delete(j.offered, folder)
		case j.Prefer == source.Theirs:
			j.lock[folder] = schema.LockedPackage{Version: j.lock[folder].Version, Files: ours}
		case j.Prefer == source.Ours:
			delete(j.offered, folder)
			j.notef("Kept your %s.", folder)
		default:
			j.clashes = append(j.clashes, folder)
		}
	}
	if len(j.clashes) > 0 {
		return &Clash{j.clashes}
	}
	return nil
}

// survey finds what there is to import.
type survey struct {
	*job
	top     string
	loose   map[string]string // teams and layers: the folder in the company → where it is now
	sealed  []string
	entries int
}

func (s *survey) walk(ctx context.Context, dir string, depth int) error {
	entries, err := os.ReadDir(dir)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	} else if s.entries += len(entries); s.entries > schema.MaxFiles || depth > schema.MaxDepth {
		return fmt.Errorf("%s holds more than %d files, or folders more than %d deep; name a folder inside it", s.top, schema.MaxFiles, schema.MaxDepth)
	}
	if folder := looseFolder(dir, entries); folder != "" {
		if other, taken := s.loose[folder]; taken {
			return fmt.Errorf("%s and %s would both be %s/; join them, or move one away", other, dir, folder)
		}
		s.loose[folder] = dir
		return nil
	}
	if kind, ok := market.KindOfFolder(entries); ok && kind == schema.KindConnector {
		s.change.ToConnect = append(s.change.ToConnect, "a connector's servers: charter hire "+dir+" --for EMPLOYEE")
		return nil
	} else if ok && kind != schema.KindCollection {
		return s.offer(dir)
	}
	for _, entry := range entries {
		at := filepath.Join(dir, entry.Name())
		switch extracted, sealed := strings.CutSuffix(entry.Name(), ".napp"); {
		case strings.HasPrefix(entry.Name(), "."), entry.Name() == "node_modules", entry.Name() == "__MACOSX":
		case entry.Type()&fs.ModeSymlink != 0:
			s.notef("Passed over %s, which is a link.", at)
		case entry.IsDir():
			if err := s.walk(ctx, at, depth+1); err != nil {
				return err
			}
		case sealed && !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == extracted }):
			s.sealed = append(s.sealed, strings.TrimPrefix(at, s.top+string(filepath.Separator)))
		}
	}
	return nil
}

func (s *survey) sealedNote(lead string) string {
	if len(s.sealed) == 0 {
		return ""
	}
	return lead + schema.ListOf(s.sealed, "and") + ", since only Nebo can open a sealed archive"
}

// looseFolder returns where a team or a layer belongs, and nothing for any other folder.
func looseFolder(dir string, entries []fs.DirEntry) string {
	for _, entry := range entries {
		switch name := entry.Name(); name {
		case "TEAM.md":
			return "teams/" + cmp.Or(market.Slug(filepath.Base(dir)), "team")
		case "INDUSTRY.md", "FRANCHISE.md", "COMPANY.md":
			return strings.ToLower(strings.TrimSuffix(name, ".md"))
		}
	}
	return ""
}

// offer keeps one package of each name: the user's own copy, else the newest.
func (s *survey) offer(dir string) error {
	p, err := market.ReadFolder(dir)
	if err != nil {
		return err
	}
	// Nebo keeps what it installs in NAME/VERSION, and knows it by that name.
	named := dir
	if _, err := semver.StrictNewVersion(filepath.Base(dir)); err == nil {
		named, p.Version = filepath.Dir(dir), cmp.Or(p.Version, filepath.Base(dir))
	}
	if p.Kind == schema.KindEmployee {
		p.Name = cmp.Or(market.Slug(filepath.Base(named)), p.Name)
	}
	other := s.offered[p.Folder()]
	if other == nil {
		s.offered[p.Folder()] = p
		return nil
	}
	switch {
	case s.isUsers(p) != s.isUsers(other):
		if s.isUsers(other) {
			p, other = other, p
		}
	case isOlder(p.Version, other.Version):
		p, other = other, p
	case p.Version == other.Version && p.Hash() != other.Hash():
		return fmt.Errorf("%s and %s would both be %s; rename one", other.Source, p.Source, p.Folder())
	}
	s.offered[p.Folder()] = p
	s.notef("Passed over %s for %s.", other.Source, p.Source)
	return nil
}

func (s *survey) isUsers(p *market.Package) bool {
	return strings.HasPrefix(p.Source, filepath.Join(s.top, "user")+string(filepath.Separator))
}

// copy adds a team's or a layer's files to those that the company has there.
func (s *survey) copy(ctx context.Context, dir, folder string) error {
	files, err := market.ReadFiles(os.DirFS(dir))
	if err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	before := len(s.change.Files)
	if err := s.merge(ctx, folder, nil, files); err != nil || len(s.change.Files) == before {
		return err
	}
	kind := "layer"
	if path.Dir(folder) == "teams" {
		kind = "team"
	}
	s.change.Packages = append(s.change.Packages, Step{Kind: kind, Name: path.Base(folder), Source: dir})
	return nil
}
