package hook

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// admitOrigin sets the CORS headers for a site that the hook lists. Once it
// lists any, it turns away browsers that come from another.
func (h *Hook) admitOrigin(w http.ResponseWriter, r *http.Request) bool {
	w.Header().Add("Vary", "Origin")
	origin := r.Header.Get("Origin")
	if origin == "" || len(h.trigger.Origins) == 0 {
		return true
	}
	if !slices.ContainsFunc(h.trigger.Origins, func(site string) bool { return originOf(site) == origin }) {
		return false
	}
	w.Header().Set("Access-Control-Allow-Origin", origin)
	w.Header().Set("Access-Control-Expose-Headers", "Retry-After")
	if r.Method == http.MethodOptions {
		w.Header().Set("Access-Control-Allow-Methods", http.MethodPost)
		w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type, Idempotency-Key, X-Requested-With")
		w.Header().Set("Access-Control-Max-Age", "600")
	}
	return true
}

// originOf writes an address as a browser would in its Origin header.
func originOf(site string) string {
	address, err := url.Parse(strings.ToLower(site))
	if err != nil {
		return ""
	}
	defaultPort := ":443"
	if address.Scheme == "http" {
		defaultPort = ":80"
	}
	return address.Scheme + "://" + strings.TrimSuffix(address.Host, defaultPort)
}

// fromForm reports whether a person's browser waits to be sent on. A script would only fail to follow.
func fromForm(r *http.Request) bool {
	kind, _ := mediaType(r.Header)
	return (kind == formType || kind == multipartType) && !strings.Contains(r.Header.Get("Accept"), jsonType)
}
