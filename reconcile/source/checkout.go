package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charter-controller/charter/schema"
)

// ErrNotRepository means that a folder is not in a git repository.
var ErrNotRepository = errors.New("not a git repository")

// A Checkout is the user's own repository. Only Commit changes it. In a shallow
// clone, history ends where the clone does.
type Checkout struct {
	*Objects
	git program
}

// FindCheckout opens the repository whose work tree holds dir.
func FindCheckout(dir string) (*Checkout, error) {
	facts, err := describe(context.Background(), dir, 4,
		"--path-format=absolute", "--show-toplevel", "--git-path", "objects", "--git-path", "shallow", "--show-object-format")
	if err != nil {
		return nil, err
	}
	top, objectDir, shallowFile, format := facts[0], facts[1], facts[2], facts[3]
	if format != "sha1" {
		return nil, fmt.Errorf("%s names its commits with %s, and Charter reads only git's default, sha1", top, format)
	}
	dirs, err := withAlternates(objectDir)
	if err != nil {
		return nil, err
	}
	c := &Checkout{newObjects("", dirs...), userGit(top)}
	boundary, err := readLines(shallowFile)
	if err != nil {
		return nil, err
	}
	c.shallow = map[schema.Hash]bool{}
	for _, line := range boundary {
		hash, err := parseHash(line)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", shallowFile, err)
		}
		c.shallow[hash] = true
	}
	return c, nil
}

// describe returns git's answers to count questions about the repository at dir.
func describe(ctx context.Context, dir string, count int, questions ...string) ([]string, error) {
	output, err := userGit(dir).run(ctx, append([]string{"rev-parse"}, questions...)...)
	if err != nil && strings.Contains(err.Error(), "not a git repository") {
		return nil, fmt.Errorf("%s is %w", dir, ErrNotRepository)
	} else if err != nil {
		return nil, err
	}
	answers := strings.Split(output, "\n")
	if len(answers) != count {
		return nil, fmt.Errorf("can't understand what git says about %q: %q", dir, output)
	}
	return answers, nil
}

// withAlternates adds the object folders that a clone borrows from.
func withAlternates(objectDir string) ([]string, error) {
	dirs := []string{objectDir}
	for i := 0; i < len(dirs); i++ {
		lines, err := readLines(filepath.Join(dirs[i], "info", "alternates"))
		if err != nil {
			return nil, err
		}
		for _, line := range lines {
			if !filepath.IsAbs(line) {
				line = filepath.Join(dirs[i], line)
			}
			if !slices.Contains(dirs, line) {
				dirs = append(dirs, line)
			}
		}
	}
	return dirs, nil
}

// readLines takes a missing file for an empty one.
func readLines(path string) ([]string, error) {
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' }), nil
}

// InitCheckout makes dir a repository on main, with all its files in one commit.
// It needs no git configuration.
func InitCheckout(ctx context.Context, dir, message string, author Author) (*Checkout, error) {
	if err := author.check(); err != nil {
		return nil, err
	}
	gitDir := filepath.Join(dir, ".git")
	if _, err := os.Lstat(gitDir); err == nil {
		return nil, fmt.Errorf("%s is already a git repository", dir)
	}
	git := isolatedGit(dir).configured("user.name="+author.Name, "user.email="+author.Email)
	for _, args := range [][]string{
		{"init", "--quiet", "--initial-branch=main"},
		{"add", "--all"},
		{"commit", "--quiet", "--allow-empty", "--message", message},
	} {
		if _, err := git.run(ctx, args...); err != nil {
			return nil, errors.Join(err, os.RemoveAll(gitDir))
		}
	}
	return FindCheckout(dir)
}

// Dir returns the top of the work tree.
func (c *Checkout) Dir() string { return c.git.dir }

// Resolve returns the commit that a git revision names, such as "main~2" or
// "@{upstream}". If it names none, the error is [ErrNotFound].
func (c *Checkout) Resolve(revision string) (string, error) {
	commit := revision
	// In two steps, because ":/text" would take the suffix for part of its text.
	for _, suffix := range []string{"", "^{commit}"} {
		var err error
		commit, err = c.git.run(context.Background(), "rev-parse", "--verify", "--end-of-options", commit+suffix)
		switch {
		case err != nil && exitStatus(err) == 0:
			return "", err
		case strings.HasPrefix(commit, "^"), err != nil && strings.HasSuffix(err.Error(), "Needed a single revision"):
			return "", fmt.Errorf("the commit %q is %w", revision, ErrNotFound)
		case err != nil:
			return "", fmt.Errorf("the commit %q is %w (%w)", revision, ErrNotFound, err)
		}
	}
	return commit, nil
}

// Dirty reports whether the work tree or the index differs from HEAD. A new file
// counts unless it is ignored.
func (c *Checkout) Dirty() (bool, error) {
	changes, err := c.git.run(context.Background(), "status", "--porcelain", "--untracked-files=normal")
	return changes != "", err
}

// Commit commits the given paths and nothing else, as the user and with their
// hooks. A path is absolute or starts at [Checkout.Dir].
func (c *Checkout) Commit(ctx context.Context, message string, paths ...string) (string, error) {
	if len(paths) == 0 {
		return "", errors.New("a commit needs at least one path")
	}
	literal := []string{"--"}
	for _, path := range paths {
		literal = append(literal, ":(literal)"+path)
	}
	for _, args := range [][]string{{"add"}, {"commit", "--quiet", "--only", "--message", message}} {
		if _, err := c.git.run(ctx, slices.Concat(args, literal)...); err != nil {
			return "", err
		}
	}
	return c.git.run(ctx, "rev-parse", "HEAD")
}
