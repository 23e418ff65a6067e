package schema

import (
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// Load reads a company, and reports every problem in one pass. The company is
// whole only if there is no error among the diagnostics. An error means that
// the tree could not be read.
//
// What has the same hash as in previous, which may be nil, is not read again.
// The result is the same either way.
func Load(tree Tree, previous *Company) (*Company, Diagnostics, error) {
	l := &loader{tree: tree}
	if previous == nil {
		previous = &Company{}
		go shippedCatalog() // evaluated beside the first files
	}
	l.previous, l.parts = previous.parts, make(map[string]*part, len(previous.parts))
	r := &reader{loader: l}

	top, rest := r.sort(r.list(entry{Entry: Entry{Kind: EntryFolder, Hash: tree.Root()}}), r.passesFor, slices.Concat(commonNames, otherNames)...)
	if top["charter.yaml"].path == "" && l.excess() == "" && l.failure == nil {
		r.Errorf(Pos{File: "charter.yaml"}, "there is no charter.yaml here, so this isn't a company; `charter init` makes one")
		return nil, r.Diagnostics, nil
	}
	packages := readEach(r, r.members(top["employees"], ""), (*reader).employeePackage)
	company := &Company{
		Commons:  r.commons(top, previous.Commons),
		Teams:    readEach(r, r.members(top["teams"], ""), (*reader).team),
		Tests:    slices.Concat(readEach(r, r.members(top["tests"], ".yaml"), (*reader).tests)...),
		Policies: readEach(r, r.members(top["policy"], ".cue"), (*reader).file),
		Signoffs: readEach(r, r.members(top["signoffs"], ".signoff"), (*reader).file),
		Secrets:  map[string]Hash{},
		parts:    l.parts,
	}
	secrets := r.members(top["secrets"], ".age")
	for i, isFile := range readEach(r, secrets, (*reader).sealed) {
		if isFile {
			company.Secrets[stem(secrets[i].Name)] = secrets[i].Hash
		}
	}
	readEach(r, rest, (*reader).misplaced)

	if l.failure != nil {
		return nil, nil, l.failure
	}
	if excess := l.excess(); excess != "" {
		return nil, Diagnostics{{SeverityError, Pos{File: "."}, excess}}, nil
	}
	r.link(company, packages, previous)
	return company, r.Sorted(), nil
}

// The names at the top of a repository. Employees are checked against the common ones.
var (
	commonNames = []string{"charter.yaml", "catalog.yaml", "charter.lock", "industry", "franchise", "company", "plugins", "skills", "workflows", "connections", "pins"}
	otherNames  = []string{"employees", "teams", "tests", "policy", "signoffs", "secrets"}
)

func (r *reader) commons(top contents, previous *Commons) *Commons {
	start := len(r.Diagnostics)
	c := &Commons{Settings: readOne(r, top["charter.yaml"], (*reader).settings)}
	var layers []layer
	for _, name := range layerNames {
		layers = append(layers, readOne(r, top[name], (*reader).layer))
	}
	c.Packages = readOne(r, top["charter.lock"], (*reader).lock)
	c.Skills = byFolder(r, top["skills"], (*reader).skill)
	c.Workflows = byFolder(r, top["workflows"], (*reader).standalone)
	catalogStart := len(r.Diagnostics)
	own := readOne(r, top["catalog.yaml"], (*reader).ownOperations)
	c.Plugins = byFolder(r, top["plugins"], (*reader).plugin)
	c.Connections = readEach(r, r.members(top["connections"], ".yaml"), (*reader).connection)
	pinned := r.members(top["pins"], ".json")
	c.Pins = make(map[string]Pins, len(pinned))
	for i, pins := range readEach(r, pinned, (*reader).pins) {
		c.Pins[stem(pinned[i].Name)] = pins
	}

	var hashes []string
	for _, name := range commonNames {
		hashes = append(hashes, top[name].path, strconv.Itoa(int(top[name].Kind)), top[name].Hash.String())
	}
	if c.inputs = DigestOf(hashes...); previous != nil && previous.inputs == c.inputs {
		return previous
	}
	slices.SortFunc(c.Connections, func(a, b *Connection) int { return strings.Compare(a.Name, b.Name) })
	c.Layers = mergeLayers(layers)
	c.Catalog = newCatalog(c, own, &c.diagnostics)
	c.partial, c.Catalog.partial = r.Diagnostics[start:].HasErrors(), r.Diagnostics[catalogStart:].HasErrors()
	c.link()
	c.diagnostics = c.diagnostics.capped(Pos{File: "."})
	return c
}

// part is what one file or folder gave. It depends on nothing but that path
// and hash, so a later load may use it again.
type part struct {
	entry       Entry
	value       any
	diagnostics Diagnostics
	cost        cost
}

// readEach reads the entries that changed, on every core.
func readEach[T any](r *reader, entries []entry, read func(*reader, entry) T) []T {
	parts := make([]*part, len(entries))
	var changed []int
	for i, e := range entries {
		if p := r.previous[e.path]; p != nil && p.entry == e.Entry {
			parts[i] = p
			r.loader.spend(p.cost)
		} else {
			changed = append(changed, i)
		}
	}
	inParallel(len(changed), func(n int) {
		e, own := entries[changed[n]], &reader{loader: r.loader}
		value := read(own, e)
		parts[changed[n]] = &part{e.Entry, value, own.capped(e.at()), own.cost}
	})
	values := make([]T, len(entries))
	for i, p := range parts {
		values[i] = p.value.(T)
		r.parts[entries[i].path] = p
		r.Diagnostics = append(r.Diagnostics, p.diagnostics...)
	}
	return values
}

// readOne gives the zero value for an absent entry.
func readOne[T any](r *reader, e entry, read func(*reader, entry) T) (value T) {
	if e.path != "" {
		value = readEach(r, []entry{e}, read)[0]
	}
	return value
}

func byFolder[T any](r *reader, parent entry, read func(*reader, entry) T) map[string]T {
	folders := r.members(parent, "")
	values := make(map[string]T, len(folders))
	for i, value := range readEach(r, folders, read) {
		values[folders[i].Name] = value
	}
	return values
}

func inParallel(count int, do func(i int)) {
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
			do(i)
		}
	}
	var others sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), count) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
}
