package expr

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// A URL is an http or https address with placeholders. One that begins it gives
// the base address; any other is escaped for the part that it is in.
type URL struct {
	text *Text
}

// ParseURL reads an address with placeholders.
func ParseURL(source string) (*URL, error) {
	text, err := ParseText(strings.TrimSpace(source))
	if err != nil {
		return nil, err
	}
	u := &URL{text: text}

	// Whatever fails with harmless values is wrong with the template.
	trial := slices.Repeat([]string{"1"}, len(text.paths))
	if u.hasBase() {
		trial[0] = "https://example.com/"
	}
	if _, err := u.fill(trial); err != nil {
		return nil, fmt.Errorf("%q: %w", source, err)
	}
	return u, nil
}

func (u *URL) hasBase() bool { return len(u.text.paths) > 0 && u.text.literals[0] == "" }

// Paths returns the path of each placeholder, in order.
func (u *URL) Paths() []Path { return u.text.paths }

// Render fills the placeholders.
func (u *URL) Render(scope Scope) (string, error) {
	values, err := resolveAll(u.text.paths, scope)
	if err != nil {
		return "", err
	}
	return u.fill(values)
}

func (u *URL) fill(values []string) (string, error) {
	var address addressBuilder
	address.write(u.text.literals[0])
	for i, value := range values {
		after := u.text.literals[i+1]
		var err error
		if i == 0 && u.hasBase() {
			value, err = baseAddress(value, after)
		} else {
			value, err = address.escape(value, after)
		}
		if err != nil {
			return "", fmt.Errorf("%s: %w", u.text.paths[i], err)
		}
		address.write(value)
		address.write(after)
	}
	if err := checkAddress(address.text.String()); err != nil {
		return "", err
	}
	return KeepEscapes(address.text.String()), nil
}

var looseInPath = regexp.MustCompile(`[^\w.~!$&'()*+,;=:@/%\[\]-]`)

// KeepEscapes escapes what an address's path has left loose, such as a space or an ä. For such a path
// net/url discards the spelling that it was given, and would send a value's %2F as a slash.
func KeepEscapes(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || !looseInPath.MatchString(parsed.RawPath) {
		return address
	}
	parsed.RawPath = looseInPath.ReplaceAllStringFunc(parsed.RawPath, url.PathEscape)
	return parsed.String()
}

// checkAddress keeps the address out of its errors, as it may hold a token.
func checkAddress(address string) error {
	parsed, err := url.Parse(address)
	switch {
	case err != nil:
		return fmt.Errorf("the address is malformed: %w", errors.Unwrap(err))
	case parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "":
		return errors.New("an address must begin with http:// or https:// and a host")
	}
	return nil
}

func baseAddress(value, after string) (string, error) {
	value = strings.TrimSpace(value)
	if strings.HasPrefix(after, "/") {
		if strings.ContainsAny(value, "?#") {
			return "", errors.New(`a base address with "?" or "#" would swallow the path after it`)
		}
		value = strings.TrimSuffix(value, "/")
	}
	return value, checkAddress(value)
}

// An addressBuilder knows which part of an address it has reached.
type addressBuilder struct {
	text     strings.Builder
	slashes  int  // two begin the host, and the third ends it
	pastPath bool // in the query or the fragment
}

func (b *addressBuilder) write(text string) {
	b.text.WriteString(text)
	b.slashes += strings.Count(text, "/")
	b.pastPath = b.pastPath || strings.ContainsAny(text, "?#")
}

var (
	partOfHost = regexp.MustCompile(`^[\w.-]+$`)
	wholeHost  = regexp.MustCompile(`^([\w.-]+|\[[\da-fA-F:.]+\])(:\d+)?$`)
)

// escape returns value as it must be written next, given the text after it.
func (b *addressBuilder) escape(value, after string) (string, error) {
	escaped := strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
	sofar := b.text.String()
	last := sofar[len(sofar)-1:]
	switch {
	case b.pastPath:
		return escaped, nil
	case b.slashes < 2:
		return "", errors.New("an address must begin with http:// or https://, or with a placeholder")
	case b.slashes == 2:
		return value, checkHost(value, last)
	case value == "" && last == "/" && (after == "" || strings.ContainsAny(after[:1], "/?#")):
		return "", errors.New("it is empty, so the address would name something else")
	case strings.Trim(value, ".") == "":
		return strings.Repeat("%2E", len(value)), nil
	}
	return escaped, nil
}

// checkHost checks a value inside a host's name, where nothing can be escaped.
func checkHost(value, before string) error {
	switch {
	case !strings.ContainsAny(before, "/.-:"):
		return errors.New(`it could change the host; put a "/" before it`)
	case partOfHost.MatchString(value), before == "/" && wholeHost.MatchString(value):
		return nil
	}
	return errors.New(`as part of a host's name, it may hold only letters, digits, "." and "-"`)
}
