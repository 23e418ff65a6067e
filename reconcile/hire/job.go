package hire

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/charter-controller/charter/reconcile/hire/market"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/reconcile/source"
	"github.com/charter-controller/charter/schema"
)

// job is the work on one Request.
type job struct {
	Request
	resolution
	sources *market.Sources
	ranges  map[string][]demand // by folder
	lock    map[string]schema.LockedPackage
	change  Change

	updating bool                       // so an installed package may move to fit a range
	offered  map[string]*market.Package // by folder: those that an import brings, which go before any marketplace's
	clashes  []string
}

// work lets choose pick the packages, and turns them into a change that loads.
func work(ctx context.Context, request Request, choose func(*job) error) (_ Change, err error) {
	j := &job{
		Request: request, sources: market.NewSources(schema.Names(request.Company.Marketplaces)),
		ranges: map[string][]demand{}, lock: map[string]schema.LockedPackage{}, change: newChange(),
	}
	defer func() { err = errors.Join(err, j.sources.Close()) }()
	maps.Copy(j.lock, j.Company.Packages)
	if err := choose(j); err != nil {
		return Change{}, err
	}
	for _, p := range j.chosen {
		if err := j.place(ctx, p); err != nil {
			return Change{}, err
		}
	}
	if len(j.clashes) > 0 {
		return Change{}, &Clash{j.clashes}
	} else if err := j.answer(); err != nil {
		return Change{}, err
	}
	for _, p := range j.adopted {
		j.record(p)
	}
	if len(j.change.Packages)+len(j.adopted) > 0 {
		if j.change.Files[schema.LockFile], err = schema.EncodeLock(j.lock); err != nil {
			return Change{}, err
		}
	}
	after, err := load(j.Tree, j.Company, j.change.Files)
	if err != nil {
		return Change{}, err
	}
	j.report(after)
	return j.change, nil
}

func newChange() Change {
	return Change{
		Files: map[string][]byte{}, Connectors: map[string][]byte{},
		Packages: []Step{}, Missing: []Input{}, Lacking: []string{}, ToConnect: []string{}, Notes: []string{},
	}
}

// load returns the company as files would leave it.
func load(tree schema.Tree, before *schema.Company, files map[string][]byte) (*schema.Company, error) {
	tree, err := source.Overlay(tree, files)
	if err != nil {
		return nil, err
	}
	after, found, err := schema.Load(tree, before)
	if err == nil && found.HasErrors() {
		return nil, &revision.Invalid{Diagnostics: found}
	}
	return after, err
}

func (j *job) notef(format string, args ...any) {
	j.change.Notes = append(j.change.Notes, fmt.Sprintf(format, args...))
}

// has reports whether the company has a package already.
func (j *job) has(kind schema.Kind, name string) bool {
	switch kind {
	case schema.KindEmployee:
		return j.Company.Employee(name) != nil
	case schema.KindPlugin:
		return j.Company.Plugins[name] != nil
	case schema.KindSkill:
		return j.Company.Skills[name] != nil
	case schema.KindWorkflow:
		return j.Company.Workflows[name] != nil
	}
	return false
}

// place puts a package's files in the change.
func (j *job) place(ctx context.Context, p *market.Package) error {
	step := Step{Kind: p.Kind.Noun, Name: p.Name, Version: p.Version, Code: p.Code, Source: p.Source}
	switch locked := j.lock[p.Folder()]; {
	case p.Kind == schema.KindCollection:
		return nil
	case p.Kind == schema.KindConnector && j.OnlyCodes:
		return fmt.Errorf("%s connects servers, so a person must say who may use them: charter hire CODE --for EMPLOYEE", p)
	case p.Kind == schema.KindConnector:
		j.change.Connectors[p.Name] = p.Files[p.Kind.Marker]
		return nil
	case !j.has(p.Kind, p.Name):
		for name, content := range p.Files {
			j.change.Files[p.Folder()+"/"+name] = content
		}
	case locked.Hash == p.Hash() && locked.Version == p.Version:
		return nil
	default:
		step.Was = locked.Version
		if err := j.merge(ctx, p.Folder(), locked.Files, p.Files); err != nil {
			return err
		}
	}
	if len(p.LeftOut) > 0 {
		j.notef("%s", p.LeftOutNote())
	}
	j.record(p)
	j.change.Packages = append(j.change.Packages, step)
	return nil
}

func (j *job) record(p *market.Package) {
	j.lock[p.Folder()] = schema.LockedPackage{Source: p.Source, Hash: p.Hash(), Version: p.Version, Code: p.Code, Files: blobsOf(p)}
}

// blobsOf returns the git id of each of a package's files.
func blobsOf(p *market.Package) map[string]string {
	blobs := map[string]string{}
	for name, content := range p.Files {
		blobs[name] = source.BlobHash(content).String()
	}
	return blobs
}

// blobsIn is blobsOf for a package as the company has it now.
func (j *job) blobsIn(folder string) (map[string]string, error) {
	leaves, err := source.Leaves(j.Tree, folder)
	delete(leaves, controlsFile)
	blobs := map[string]string{}
	for name, entry := range leaves {
		blobs[name] = entry.Hash.String()
	}
	return blobs, err
}
