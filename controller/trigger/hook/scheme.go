package hook

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/tidwall/gjson"

	"github.com/charter-controller/charter/reconcile/forge"
)

// A scheme is one way for a sender to prove itself.
type scheme struct {
	// verify also names the delivery. Where there is a signature, it does so by
	// what that covers, since whoever replays a request can change the rest.
	verify    func(r *http.Request, body []byte) (delivery string, err error)
	signsBody bool // if not, verify runs before the body is read
}

// scheme reads the secret afresh, so that a rotated one counts at once.
func (h *Hook) scheme() (s scheme, err error) {
	var secret string
	if h.trigger.Secret != "" {
		if secret, err = h.Secrets.Get(h.all.Current().Live.Revision, h.trigger.Secret); err != nil {
			return s, err
		}
	}
	switch kind := h.trigger.Scheme; kind {
	case "public":
		s.verify = func(r *http.Request, _ []byte) (string, error) { return unsignedID(r.Header), nil }
	case "token":
		s.verify = func(r *http.Request, _ []byte) (string, error) {
			return unsignedID(r.Header), h.verifyBearer(r, secret)
		}
	case "gitlab":
		s.verify = func(r *http.Request, _ []byte) (string, error) {
			return forge.DeliveryID(kind, r.Header), forge.Verify(kind, []byte(secret), r.Header, nil)
		}
	case "github", "gitea":
		s.signsBody, s.verify = true, func(r *http.Request, body []byte) (string, error) {
			return digest(body), forge.Verify(kind, []byte(secret), r.Header, body)
		}
	case "stripe":
		s.signsBody, s.verify = true, func(r *http.Request, body []byte) (string, error) {
			// A retry is signed anew and its body may differ, but the event keeps its id.
			return cmp.Or(gjson.GetBytes(body, "id").Str, digest(body)), verifyStripe(secret, r.Header.Get("Stripe-Signature"), body)
		}
	case "standard":
		key, err := standard.NewWebhook(secret)
		if err != nil {
			return s, fmt.Errorf("the secret %s must be base64, with or without whsec_ before it", h.trigger.Secret)
		}
		s.signsBody, s.verify = true, func(r *http.Request, body []byte) (string, error) {
			return r.Header.Get(standard.HeaderWebhookID), key.Verify(body, r.Header)
		}
	default:
		return s, fmt.Errorf("there is no scheme %q", kind)
	}
	return s, nil
}

func unsignedID(header http.Header) string {
	return cmp.Or(header.Get("Idempotency-Key"), header.Get(standard.HeaderWebhookID),
		forge.DeliveryID("github", header), forge.DeliveryID("gitea", header), forge.DeliveryID("gitlab", header))
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

func (h *Hook) verifyBearer(r *http.Request, secret string) error {
	kind, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if token = strings.TrimSpace(token); !strings.EqualFold(kind, "Bearer") || token == "" {
		return errors.New("send this hook's token in the header Authorization: Bearer TOKEN")
	}
	// Digests have one length, so the comparison doesn't tell the secret's.
	if secret != "" && hmac.Equal([]byte(digest([]byte(token))), []byte(digest([]byte(secret)))) ||
		secret == "" && h.all.Token(r.Context(), token, h.Employee, h.Workflow) {
		return nil
	}
	return errors.New("the token is not this hook's")
}

// stripeTolerance is the default of Stripe's own libraries.
const stripeTolerance = 5 * time.Minute

// verifyStripe reads "t=TIME,v1=SIGNATURE". While a secret is being rolled there is a v1 for each.
func verifyStripe(secret, header string, body []byte) error {
	var timestamp string
	var signatures []string
	for field := range strings.SplitSeq(header, ",") {
		switch name, value, _ := strings.Cut(strings.TrimSpace(field), "="); name {
		case "t":
			timestamp = value
		case "v1":
			signatures = append(signatures, value)
		}
	}
	seconds, err := strconv.ParseInt(timestamp, 10, 64)
	if err != nil || len(signatures) == 0 {
		return errors.New("the delivery needs a Stripe-Signature header with a t and a v1")
	}
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(timestamp + "."))
	mac.Write(body)
	want := []byte(hex.EncodeToString(mac.Sum(nil)))
	if !slices.ContainsFunc(signatures, func(got string) bool { return hmac.Equal([]byte(got), want) }) {
		return errors.New("the delivery's Stripe-Signature header doesn't match the webhook's secret")
	}
	if time.Since(time.Unix(seconds, 0)).Abs() > stripeTolerance {
		return errors.New("the delivery was signed more than five minutes from now; check both clocks")
	}
	return nil
}
