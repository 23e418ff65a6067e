package schema

// IndexFile is the name of a marketplace's index.
const IndexFile = "index.json"

var (
	indexFormat      = &Format{"index", "#Index", IndexFile, syntaxJSON, false, shapeNamed("#Index")}
	collectionFormat = nebos("collection", "#Collection", "collection.json", syntaxJSON)
	connectorFormat  = nebos("connector", "#Connector", "connector.json", syntaxJSON)
)

// Index is what a marketplace offers.
type Index struct {
	Name     string    `json:"name"`
	Packages []Listing `json:"packages"`
}

// Listing is one version of a package in an index.
type Listing struct {
	Code        string `json:"code"`
	Name        string `json:"name"`
	Version     string `json:"version"`
	Description string `json:"description,omitempty"`
	Department  string `json:"department,omitempty"`
	Path        string `json:"path"`
	Hash        string `json:"hash"`
}

// ParseIndex reads a marketplace's index.json.
func ParseIndex(content []byte) (Index, Diagnostics) {
	var found Diagnostics
	n := indexFormat.parseLoose(IndexFile, content, &found)
	index := Index{Name: n.get("name").text()}
	for _, n := range n.get("packages").all() {
		index.Packages = append(index.Packages, Listing{
			n.get("code").text(), n.get("name").text(), n.get("version").text(), n.get("description").text(),
			n.get("department").text(), n.get("path").text(), n.get("hash").text(),
		})
	}
	return index, found
}
