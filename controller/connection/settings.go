package connection

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
)

// settings are what a provider is given, secrets included: a program's environment, or a request's headers.
type settings map[string]string

// settings reads the secrets afresh. Nothing in it comes from the controller's
// own environment, but for what an env: reference names.
func (c *Connections) settings(in *revision.Revision, p schema.Provider) (settings, error) {
	values := settings{}
	if p.Plugin != nil {
		for _, v := range p.Plugin.Variables {
			if v.Default != "" {
				values[v.Name] = v.Default
			}
		}
	}
	if p.Connection != nil {
		maps.Copy(values, p.Connection.Env)
		for _, name := range slices.Sorted(maps.Keys(p.Connection.Secrets)) {
			var err error
			if values[name], err = c.Secrets.Get(in, p.Connection.Secrets[name]); err != nil {
				return nil, fmt.Errorf("connection %s: %w", p.Name(), err)
			}
		}
	}
	if p.Plugin == nil {
		return values, nil
	}
	maps.DeleteFunc(values, func(name, _ string) bool { return !p.Plugin.Admits(name) })
	for _, v := range p.Plugin.Variables {
		if v.Required && values[v.Name] == "" {
			return nil, fmt.Errorf("set %s in a connection to the plugin %s, which requires it", v.Name, p.Plugin.Slug)
		}
	}
	return values, nil
}

func (s settings) pairs() (pairs []string) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		pairs = append(pairs, name+"="+s[name])
	}
	return pairs
}

// httpClient sends the settings as headers. It follows no redirect, which could carry them elsewhere.
func (s settings) httpClient() *http.Client {
	headers := http.Header{}
	for name, value := range s {
		if strings.EqualFold(name, "Authorization") && !strings.Contains(value, " ") {
			value = "Bearer " + value
		}
		headers.Set(name, value)
	}
	return &http.Client{Transport: withHeaders(headers), CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

type withHeaders http.Header

func (h withHeaders) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	maps.Copy(request.Header, h)
	return http.DefaultTransport.RoundTrip(request)
}
