package marketplace_test

import (
	"bytes"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/charter-controller/charter/examples/marketplace"
	"github.com/charter-controller/charter/reconcile/hire"
	"github.com/charter-controller/charter/reconcile/hire/market"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/schematest"
)

var update = flag.Bool("update", false, "rewrite index.json")

// TestIndexIsUpToDate publishes each package again, and expects the same index.
func TestIndexIsUpToDate(t *testing.T) {
	written, err := os.ReadFile(schema.IndexFile)
	if err != nil {
		t.Fatal(err)
	}
	empty := filepath.Join(t.TempDir(), market.Own)
	if err := os.Mkdir(empty, 0o700); err != nil {
		t.Fatal(err)
	}
	plugins, _ := filepath.Glob("../../company-template/plugins/*")
	others, _ := filepath.Glob("packages/*/*")
	want := schema.Index{Name: market.Own}
	for _, dir := range slices.Concat(plugins, others) {
		p, err := market.ReadFolder(dir)
		if err != nil {
			t.Fatal(err)
		}
		into := "."
		if slices.Contains(plugins, dir) { // it is outside this folder, where a version may not change
			into = empty
		}
		published, err := market.Publish(p, into, "")
		if err != nil {
			t.Fatal(err)
		}
		published.Path = strings.TrimPrefix(dir, "../../company-template/")
		want.Packages = append(want.Packages, published.Listing)
	}
	content, err := market.EncodeIndex(want)
	if err == nil && *update {
		err = os.WriteFile(schema.IndexFile, content, 0o644)
	} else if !bytes.Equal(content, written) {
		t.Error("index.json is out of date; run go test ./examples/marketplace -update")
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryPackageCanBeHired(t *testing.T) {
	if *update {
		t.Skip("the embedded index is the old one")
	}
	content, err := fs.ReadFile(marketplace.Files{}, schema.IndexFile)
	if err != nil {
		t.Fatal(err)
	}
	index, _ := schema.ParseIndex(content)
	tree := schematest.Files{}.Tree()
	company, _, err := schema.Load(tree, nil)
	if err != nil || len(index.Packages) == 0 {
		t.Fatalf("%d packages, %v", len(index.Packages), err)
	}
	for _, l := range index.Packages {
		change, err := hire.Install(t.Context(), hire.Request{Tree: tree, Company: company, What: l.Code, OnlyCodes: true})
		if err != nil || len(change.Packages) == 0 || len(change.Lacking) > 0 {
			t.Errorf("%s installs %v and lacks %v: %v", l.Name, change.Packages, change.Lacking, err)
		}
	}
}
