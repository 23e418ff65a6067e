package schema

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// No message here repeats the value that it is about.
const keepOut = "keep it with `charter secret set`, and name it under `secrets` in a connection"

// A credentialShape is how one issuer's credentials look. The expression is
// compiled and tried only for text that has a hint, which is far cheaper to look for.
type credentialShape struct {
	what    string
	hints   []string
	pattern func() *regexp.Regexp
}

func credential(what, hints, pattern string) credentialShape {
	return credentialShape{what, strings.Split(hints, "|"), sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })}
}

var credentialShapes = []credentialShape{
	credential("a private key", "PRIVATE KEY", `-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----(\s|\\[nr]|[\w-]+: .*\n)*[A-Za-z0-9+/]{40,}`),
	credential("an age key", "AGE-SECRET-KEY-", `AGE-SECRET-KEY-(PQ-)?1[0-9A-Z]{58}`),
	credential("a GitHub token", "ghp_|gho_|ghu_|ghs_|ghr_|github_pat_", `\b(gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{60,})`),
	credential("a GitLab token", "glpat-", `\bglpat-[\w-]{20,}`),
	credential("a Slack token", "xox", `\bxox[abprs]-[0-9]{8,}-[A-Za-z0-9-]{20,}`),
	credential("a Slack webhook's address", "hooks.slack.com/", `hooks\.slack\.com/services/T\w{8,}/B\w{8,}/\w{24}`),
	credential("an Anthropic or OpenAI key", "sk-", `\bsk-((ant-[a-z]+[0-9]+|proj|svcacct|admin)-[\w-]{40,}|[A-Za-z0-9]{48}\b)`),
	credential("a Stripe key", "k_live_", `\b[sr]k_live_[A-Za-z0-9]{24,}`),
	credential("an AWS access key", "AKIA|ASIA", `\b(AKIA|ASIA)[A-Z2-7]{16}\b`),
	credential("a Google API key", "AIza", `\bAIza[\w-]{35}`),
	credential("an npm token", "npm_", `\bnpm_[A-Za-z0-9]{36}\b`),
	credential("a SendGrid key", "SG.", `\bSG\.[\w-]{22}\.[\w-]{43}`),
}

// findCredential says what kind of credential text holds, if any, and where.
func findCredential(text string) (what string, offset int) {
	for _, shape := range credentialShapes {
		if !slices.ContainsFunc(shape.hints, func(hint string) bool { return strings.Contains(text, hint) }) {
			continue
		}
		for _, at := range shape.pattern().FindAllStringIndex(text, -1) {
			match := strings.ToUpper(text[at[0]:at[1]])
			if !strings.Contains(match, "EXAMPLE") && !strings.Contains(match, "XXXXXXXX") && !strings.Contains(match, "00000000") {
				return shape.what, at[0]
			}
		}
	}
	return "", 0
}

// leaks reports a credential in a file's text.
func (r *reader) leaks(file entry, text string) bool {
	what, offset := findCredential(text)
	if what != "" {
		c := newCursor(file.path, text)
		r.Errorf(c.seek(offset), "this looks like %s, and the repository may hold no secret's value; %s. If it was ever pushed, replace it", what, keepOut)
	}
	return what != ""
}

var (
	secretName  = regexp.MustCompile(`(?i)(pass(word|wd|phrase)|secret|token|authorization|cookie|(^|[_-])(pass|pwd|pat)|(api|secret|access|private|signing|license)[_-]?key)$`)
	urlPassword = regexp.MustCompile(`://[^/\s:@]*:([^/\s@]+)@`)
	namedValue  = regexp.MustCompile(`([\w-]+)(?:=|: +)["']?(?:Bearer +|Basic +)?([^\s&"']+)`)
	noSecret    = regexp.MustCompile(`(?i)^(|true|false|yes|no|on|off|none|null|[0-9]|[$<{].*|[.~]?/.*)$`)
)

// NamesSecret reports whether a variable, a header or a flag is named as one that holds a secret.
func NamesSecret(name string) bool { return secretName.MatchString(name) }

// HoldsSecret reports whether a value, given under a name that may be empty, seems to be or to contain a secret.
func HoldsSecret(name, value string) bool {
	if what, _ := findCredential(value); what != "" || NamesSecret(name) && !noSecret.MatchString(value) {
		return true
	}
	if match := urlPassword.FindStringSubmatch(value); match != nil && !noSecret.MatchString(match[1]) {
		return true
	}
	// Each piece on its own, or the first pair of a URL would swallow the rest.
	for piece := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == '?' || r == '&' || r == ';' }) {
		for _, match := range namedValue.FindAllStringSubmatch(piece, -1) {
			if NamesSecret(match[1]) && !noSecret.MatchString(match[2]) {
				return true
			}
		}
	}
	return false
}

// SecretWord returns the index of a word of a command line that seems to hold a secret, or -1.
func SecretWord(words []string) int {
	for i, word := range words {
		flag := ""
		if i > 0 && strings.HasPrefix(words[i-1], "-") && !strings.Contains(words[i-1], "=") && !strings.HasPrefix(word, "-") {
			flag = words[i-1]
		}
		if HoldsSecret(flag, word) {
			return i
		}
	}
	return -1
}

func (r *reader) refuseSecrets(connection *node) {
	for _, n := range connection.get("env").all() {
		if HoldsSecret(n.key, n.value) {
			r.Errorf(n.keyAt, "%s looks like a secret, and `env` is for plain values; %s", n.key, keepOut)
		}
	}
	server := connection.get("mcp", "app")
	if i := SecretWord(server.get("command").texts()); i >= 0 {
		r.Errorf(server.get("command").refs()[i].At, "this word looks like a secret, and anyone on the machine can read a command line; %s", keepOut)
	}
	if url := server.get("url"); HoldsSecret("", url.text()) {
		r.Errorf(url.at, "this address seems to hold a secret; %s, which sends it as a header", keepOut)
	}
}

// sealed checks that secrets/<name>.age is what its name says.
func (r *reader) sealed(file entry) Hash {
	if !r.is(file, EntryFile) {
		return Hash{}
	}
	text, _ := r.decoded(file) // what can't be read has no header
	if !strings.HasPrefix(text, "age-encryption.org/v1\n") && !strings.HasPrefix(strings.TrimSpace(text), "-----BEGIN AGE ENCRYPTED FILE-----") {
		r.Errorf(file.at(), "this isn't encrypted with age; `charter secret set %s` writes it. If it was ever pushed, replace the secret", stem(file.Name))
	}
	return file.Hash
}
