package source

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/charter-controller/charter/schema"
)

const maxCommitSize = 4 << 20

// An Author is who a commit says wrote it. Git doesn't verify that.
type Author struct{ Name, Email string }

func (a Author) String() string { return a.Name + " <" + a.Email + ">" }

func (a Author) check() error {
	if strings.TrimSpace(a.Name) == "" || strings.ContainsAny(a.Name+a.Email, "<>\n\x00") {
		return fmt.Errorf("%q can't be a commit's author: it needs a name, and no angle brackets or line breaks", a.String())
	}
	return nil
}

// CommitInfo describes a commit. Its text and time are the committer's word.
type CommitInfo struct {
	Hash    string
	Parents []string
	Author  Author
	Subject string
	Time    time.Time // when it was committed, in UTC
}

// Info describes a commit, with control characters in its text neutralised.
func (o *Objects) Info(commit string) (CommitInfo, error) {
	found, err := o.namedCommit(commit)
	if err != nil {
		return CommitInfo{}, err
	}
	subject, _, _ := strings.Cut(strings.TrimSpace(found.message), "\n")
	info := CommitInfo{Hash: strings.ToLower(commit), Subject: oneLine(subject)}
	for _, parent := range found.parents {
		info.Parents = append(info.Parents, parent.String())
	}
	name, rest, _ := strings.Cut(found.author, "<")
	email, _, _ := strings.Cut(rest, ">")
	info.Author = Author{oneLine(name), oneLine(email)}
	_, stamp, _ := strings.Cut(found.committer, "> ")
	stamp, _, _ = strings.Cut(stamp, " ")
	if seconds, err := strconv.ParseInt(stamp, 10, 64); err == nil {
		info.Time = time.Unix(min(max(seconds, 0), lastSecondOf9999), 0).UTC()
	}
	return info, nil
}

// A later time can't be written as JSON.
const lastSecondOf9999 = 253402300799

type commitObject struct {
	root              schema.Hash
	parents           []schema.Hash
	author, committer string
	message           string
}

func (o *Objects) namedCommit(name string) (commitObject, error) {
	hash, err := parseHash(name)
	if err != nil {
		return commitObject{}, err
	}
	return o.commit(hash)
}

func (o *Objects) commit(hash schema.Hash) (commitObject, error) {
	data, err := o.read(hash, plumbing.CommitObject, maxCommitSize)
	if errors.Is(err, schema.ErrTooLarge) {
		return commitObject{}, fmt.Errorf("commit %s is larger than %d MB", hash, maxCommitSize>>20)
	} else if err != nil {
		return commitObject{}, err
	}
	var c commitObject
	text, message, _ := strings.Cut(string(data), "\n\n")
	fields := header(text)
	c.root, err = parseHash(fields.take("tree"))
	for err == nil && strings.HasPrefix(string(fields), "parent ") {
		var parent schema.Hash
		parent, err = parseHash(fields.take("parent"))
		c.parents = append(c.parents, parent)
	}
	if err != nil || strings.Contains(text, "\x00") {
		return commitObject{}, fmt.Errorf("commit %s is malformed", hash)
	}
	c.author, c.committer, c.message = fields.take("author"), fields.take("committer"), message
	if o.shallow[hash] {
		c.parents = nil
	}
	return c, nil
}

// A header is the unread "name value" lines of a commit or a tag.
type header string

// take returns the next line's value if that line has the given name.
func (h *header) take(name string) string {
	line, rest, _ := strings.Cut(string(*h), "\n")
	value, named := strings.CutPrefix(line, name+" ")
	if !named {
		return ""
	}
	*h = header(rest)
	return value
}

// signature is what git fsck accepts as an author, a committer or a tagger.
var signature = regexp.MustCompile(`^[^<>]* <[^<>]*> (0|[1-9]\d{0,17}) [+-]\d{4}$`)
