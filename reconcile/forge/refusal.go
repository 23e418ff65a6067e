package forge

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

const maxDetail = 300

// refusal is a reply that says no, for any reason but a rate limit.
type refusal struct {
	code int
	text string
}

func (r *refusal) Error() string { return r.text }

// refusedWith returns the HTTP status behind err, or 0.
func refusedWith(err error) int {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.code
	}
	return 0
}

func (a *api) refused(request *http.Request, code int, body []byte) error {
	cause := "the forge refused the request"
	switch {
	case code == http.StatusUnauthorized:
		cause = "the forge doesn't accept the token; it may be wrong, expired or revoked"
	case code == http.StatusForbidden:
		cause = "the token lacks a permission on " + a.repository
	case code == http.StatusNotFound:
		cause = "there is no repository " + a.repository + " that the token may see, or no such thing in it"
	case code >= http.StatusInternalServerError:
		cause = "the forge is down or failing"
	}
	// The forges explain themselves in these fields, as a string, a list or an object.
	var said []string
	for _, field := range gjson.GetManyBytes(body, "message", "errors", "error", "error_description") {
		said = append(said, field.String())
	}
	detail := cmp.Or(oneLine(a.redact(strings.Join(said, " ")), maxDetail), http.StatusText(code))
	return &refusal{code, fmt.Sprintf("%s (%s %s: %d %s)", cause, request.Method, request.URL.EscapedPath(), code, detail)}
}
