package forge

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
)

// Verify checks a webhook delivery by its sender's own scheme: kind is
// "github", "gitlab" or "gitea". None of the three signs a time, so a delivery
// can be replayed, and GitLab's proves nothing about the body.
func Verify(kind string, secret []byte, header http.Header, body []byte) error {
	if len(secret) == 0 {
		return errors.New("the webhook has no secret, so no delivery can be trusted")
	}
	var name, want string
	switch kind {
	case "github":
		name, want = "X-Hub-Signature-256", "sha256="+signature(secret, body)
	case "gitea":
		name, want = "X-Gitea-Signature", signature(secret, body)
	case "gitlab":
		name, want = "X-Gitlab-Token", string(secret)
	default:
		return unknownKind(kind)
	}
	got := header.Get(name)
	if got == "" {
		return fmt.Errorf("the delivery has no %s header; set the webhook's secret on the forge", name)
	}
	// Digests have one length, so the comparison doesn't tell the secret's.
	gotSum, wantSum := sha256.Sum256([]byte(got)), sha256.Sum256([]byte(want))
	if !hmac.Equal(gotSum[:], wantSum[:]) {
		return fmt.Errorf("the delivery's %s header doesn't match the webhook's secret", name)
	}
	return nil
}

func signature(secret, body []byte) string {
	mac := hmac.New(sha256.New, secret)
	mac.Write(body)
	return hex.EncodeToString(mac.Sum(nil))
}

// DeliveryID returns the sender's name for a delivery, or "" if it gave none.
// No signature covers it.
func DeliveryID(kind string, header http.Header) string {
	switch kind {
	case "github":
		return header.Get("X-GitHub-Delivery")
	case "gitea":
		return header.Get("X-Gitea-Delivery")
	case "gitlab":
		// The first stays the same when GitLab retries; it came with version 17.4.
		return cmp.Or(header.Get("Idempotency-Key"), header.Get("X-Gitlab-Event-UUID"))
	}
	return ""
}
