package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/reconcile/source"
	"github.com/charter-controller/charter/schema"
)

// companyRoot finds the folder with charter.yaml: this one, or one above it in the same repository.
func companyRoot() (string, error) {
	start, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for dir := start; ; dir = filepath.Dir(dir) {
		entries, _ := os.ReadDir(dir) // a folder that can't be listed is passed over
		has := func(match func(name string) bool) bool {
			return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return match(strings.ToLower(e.Name())) })
		}
		// A near name counts, so that the loader can say what is wrong with it.
		if has(func(name string) bool { return strings.HasPrefix(name, "charter.y") || name == ".git" }) {
			return dir, nil
		} else if dir == filepath.Dir(dir) {
			return "", fmt.Errorf("there is no charter.yaml in %s or above it; `charter init DIR` makes a company", start)
		}
	}
}

// buildWorkTree is `charter check`, for every offline command.
func buildWorkTree(ctx context.Context, previous *revision.Revision) (*revision.Revision, error) {
	root, err := companyRoot()
	if err != nil {
		return nil, err
	}
	paceCollector(ctx, commandGarbage)
	tree, err := source.Snapshot(os.DirFS(root))
	if err != nil {
		return nil, err
	}
	return revision.Build(ctx, tree, previous)
}

// loadSome reads what a company shares, and only some of its employees, so that its cost doesn't grow with the rest.
// No policy or test is run, and what names one of the rest is among the diagnostics.
func loadSome(root string, wanted func(employee string) bool) (*schema.Company, schema.Diagnostics, error) {
	tree, err := source.Snapshot(someEmployees{os.DirFS(root).(fs.ReadLinkFS), wanted})
	if err != nil {
		return nil, nil, err
	}
	return schema.Load(tree, nil)
}

func noOne(string) bool { return false }

type someEmployees struct {
	fs.ReadLinkFS
	wanted func(employee string) bool
}

func (s someEmployees) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(s.ReadLinkFS, name)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return name == "employees" && !s.wanted(e.Name()) }), err
}

func hasCompany(dir string) bool {
	_, errYAML := os.Stat(filepath.Join(dir, "charter.yaml"))
	_, errYML := os.Stat(filepath.Join(dir, "charter.yml"))
	return errYAML == nil || errYML == nil
}

// mentions tells whether a company's charter.yaml has an id, without the cost of loading it.
func mentions(root, id string) bool {
	for _, name := range []string{"/charter.yaml", "/charter.yml"} {
		content, _ := os.ReadFile(root + name) // one of the two is absent
		if text, _ := schema.PlainText(content); id != "" && strings.Contains(text, id) {
			return true
		}
	}
	return false
}

// git runs the user's own git, with their settings.
func git(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, output)
	}
	return strings.TrimSpace(string(output)), nil
}

// checkSameCompany keeps what one company's controller says out of another's files.
func checkSameCompany(root string, head client.Head) error {
	if mentions(root, head.CompanyID) {
		return nil
	}
	return fmt.Errorf("you are logged in to the controller of another company, %s", head.Company)
}
