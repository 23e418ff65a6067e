package forge

import (
	"net/http"
	"strings"
	"testing"
)

func TestVerify(t *testing.T) {
	// The example in GitHub's "Validating webhook deliveries".
	const secret, body = "It's a Secret to Everybody", "Hello, World!"
	const digest = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
	for _, c := range []struct{ kind, secret, header, value, body, cause string }{
		{"github", secret, "X-Hub-Signature-256", "sha256=" + digest, body, ""},
		{"gitea", secret, "X-Gitea-Signature", digest, body, ""},
		{"gitlab", secret, "X-Gitlab-Token", secret, body, ""},
		{"github", secret, "X-Hub-Signature-256", "sha256=" + digest, body + "\n", "doesn't match"},
		{"github", secret, "X-Hub-Signature-256", digest, body, "doesn't match"},
		{"github", secret, "X-Gitlab-Token", secret, body, "no X-Hub-Signature-256 header"},
		{"gitea", "another", "X-Gitea-Signature", digest, body, "doesn't match"},
		{"gitea", secret, "X-Gitea-Signature", digest[:32], body, "doesn't match"},
		{"gitlab", secret, "X-Gitlab-Token", strings.ToLower(secret), body, "doesn't match"},
		{"gitlab", "", "X-Gitlab-Token", "", body, "no secret"},
		{"gitea", "", "X-Gitea-Signature", signature(nil, []byte(body)), body, "no secret"},
		{"svn", secret, "X-Gitlab-Token", secret, body, "unknown forge"},
	} {
		header := http.Header{}
		header.Set(c.header, c.value)
		if err := Verify(c.kind, []byte(c.secret), header, []byte(c.body)); c.cause == "" {
			want(t, c.kind, err, nil)
		} else {
			wantError(t, err, c.cause)
		}
	}
}

func TestDeliveryID(t *testing.T) {
	header := http.Header{"X-Github-Delivery": {"hub"}, "X-Gitea-Delivery": {"tea"}, "X-Gitlab-Event-Uuid": {"event"}}
	for kind, id := range map[string]string{"github": "hub", "gitea": "tea", "gitlab": "event", "svn": ""} {
		want(t, kind, DeliveryID(kind, header), id)
	}
	header.Set("Idempotency-Key", "same on a retry")
	want(t, "gitlab", DeliveryID("gitlab", header), "same on a retry")
}
