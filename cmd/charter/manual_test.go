package main

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/charter-controller/charter/controller/officetest"
)

// manual returns every page for people, by its path from the top of the repository.
func manual(t *testing.T) map[string]string {
	top, pages := os.DirFS("../.."), map[string]string{}
	for _, pattern := range []string{"*.md", "docs/*.md", "*/README.md", "examples/*/README.md", "examples/*/*/README.md"} {
		for _, name := range succeeded(fs.Glob(top, pattern))(t) {
			pages[name] = string(succeeded(fs.ReadFile(top, name))(t))
		}
	}
	return pages
}

var (
	fencedBlock     = regexp.MustCompile("(?ms)^```.*?^```")
	markdownLink    = regexp.MustCompile(`\]\(([^):\s]+)\)`) // with no scheme
	markdownHeading = regexp.MustCompile(`(?m)^#+ (.*)`)
	outsideAnchor   = regexp.MustCompile(`[^\w -]`)
)

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(page string) (anchors []string) {
	for _, heading := range markdownHeading.FindAllStringSubmatch(fencedBlock.ReplaceAllString(page, ""), -1) {
		anchors = append(anchors, strings.ReplaceAll(outsideAnchor.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return anchors
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	t.Parallel()
	pages := manual(t)
	for name, page := range pages {
		for _, link := range markdownLink.FindAllStringSubmatch(fencedBlock.ReplaceAllString(page, ""), -1) {
			file, anchor, _ := strings.Cut(link[1], "#")
			target := name
			if file != "" {
				target = path.Join(path.Dir(name), file)
			}
			if !exists("../../"+target) || anchor != "" && !slices.Contains(anchorsOf(pages[target]), anchor) {
				t.Errorf("%s links to %s, which isn't there", name, link[1])
			}
		}
		if path.Dir(name) == "docs" && !strings.Contains(pages["README.md"], "("+name+")") {
			t.Errorf("the README doesn't list %s", name)
		}
	}
}

func TestTheManualNamesEveryBuiltInToolAndCapability(t *testing.T) {
	t.Parallel()
	o := officetest.New(t)
	o.Boot()
	names := slices.Collect(maps.Keys(o.Reconciler.Current().Live.Company.Catalog.Capabilities))
	for _, tool := range o.Agent.Tools.Builtin {
		names = append(names, tool.Name)
	}
	whole := strings.Join(slices.Collect(maps.Values(manual(t))), "\n")
	for _, name := range names {
		if !regexp.MustCompile("`" + name + "[`.(]").MatchString(whole) {
			t.Errorf("no page names %s", name)
		}
	}
}
