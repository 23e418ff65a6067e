package schema

import (
	"maps"
	"slices"
	"strconv"
	"strings"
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
	l.previous, l.parts = previous.parts, map[string][]part{}
	r := &reader{loader: l}

	top, rest := r.sort(r.list(entry{Entry: Entry{Kind: EntryFolder, Hash: tree.Root()}}), r.passesFor, slices.Concat(commonNames, otherNames)...)
	if top["charter.yaml"].path == "" && l.excess() == "" && l.failure == nil {
		r.Errorf(Pos{File: "charter.yaml"}, "there is no charter.yaml here, so this isn't a company; `charter init` makes one")
		return nil, r.Diagnostics, nil
	}
	company := &Company{
		sources:  readList(r, top["employees"], "", (*reader).employeePackage),
		Commons:  r.commons(top, previous.Commons),
		Teams:    readList(r, top["teams"], "", (*reader).team),
		Tests:    slices.Concat(readList(r, top["tests"], ".yaml", (*reader).tests)...),
		Policies: readList(r, top["policy"], ".cue", (*reader).file),
		Signoffs: readList(r, top["signoffs"], ".signoff", (*reader).file),
		Secrets:  readMap(r, top["secrets"], ".age", (*reader).sealed),
		parts:    l.parts,
	}
	maps.DeleteFunc(company.Secrets, func(_ string, file Hash) bool { return file == Hash{} })
	slices.SortFunc(rest, compareNames)
	readEach(r, ".", rest, (*reader).misplaced)

	if l.failure != nil {
		return nil, nil, l.failure
	}
	if excess := l.excess(); excess != "" {
		return nil, Diagnostics{{SeverityError, Pos{File: "."}, excess}}, nil
	}
	r.link(company, previous)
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
	c.Skills = readMap(r, top["skills"], "", (*reader).skill)
	c.Workflows = readMap(r, top["workflows"], "", (*reader).standalone)
	catalogStart := len(r.Diagnostics)
	own := readOne(r, top["catalog.yaml"], (*reader).ownOperations)
	c.Plugins = readMap(r, top["plugins"], "", (*reader).plugin)
	c.Connections = readList(r, top["connections"], ".yaml", (*reader).connection)
	c.Pins = readMap(r, top["pins"], ".json", (*reader).pins)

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
