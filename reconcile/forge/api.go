package forge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"
)

const (
	requestTimeout = 30 * time.Second
	maxReplyBytes  = 32 << 20 // a page of GitHub's longest comments fits
	maxPages       = 50
	maxRedirects   = 5
)

// api sends JSON to a forge with the token, within its rate limits.
type api struct {
	repository, token string
	http              *http.Client
	throttle          throttle
	cache             cache
}

type reply struct {
	body       []byte
	etag, next string
}

func newAPI(repository, token string) *api {
	return &api{
		repository: repository,
		token:      token,
		http:       &http.Client{Timeout: requestTimeout, CheckRedirect: checkRedirect},
		throttle:   throttle{now: time.Now},
	}
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	switch first := via[0]; {
	case !sameOrigin(first.URL, next.URL):
		return errors.New("it redirects to another host, where the token may not go; check the forge's url")
	case next.Method != first.Method:
		// The write would turn into a read, and seem to succeed.
		return errors.New("the repository has moved; check the forge's url and repository")
	case len(via) > maxRedirects:
		return errors.New("it redirects too many times")
	}
	return nil
}

func sameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host)
}

// call sends in and decodes the reply into out. Either may be nil.
func (a *api) call(ctx context.Context, method, address string, in, out any) error {
	_, err := a.page(ctx, method, address, in, out)
	return err
}

// page is call, and also returns the address of the next page if there is one.
func (a *api) page(ctx context.Context, method, address string, in, out any) (next string, err error) {
	got, err := a.exchange(ctx, method, address, in)
	if err == nil && out != nil {
		if err = json.Unmarshal(got.body, out); err != nil {
			err = fmt.Errorf("the reply is not what this forge's API gives; check the forge's type and url: %w", err)
		}
	}
	if err != nil && strings.Contains(err.Error(), a.token) {
		err = errors.New(a.redact(err.Error()))
	}
	return got.next, err
}

// redact is for what a forge, or a proxy before it, may echo.
func (a *api) redact(text string) string { return strings.ReplaceAll(text, a.token, "[token]") }

func (a *api) exchange(ctx context.Context, method, address string, in any) (reply, error) {
	if err := a.throttle.check(); err != nil {
		return reply{}, err
	}
	request, err := a.newRequest(ctx, method, address, in)
	if err != nil {
		return reply{}, err
	}
	cached, isCached := a.cache.get(address)
	if isCached && method == http.MethodGet {
		request.Header.Set("If-None-Match", cached.etag)
	}
	response, err := a.http.Do(request)
	if err != nil {
		return reply{}, fmt.Errorf("can't reach the forge: %w", err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	if a.throttle.observe(response, body) {
		return reply{}, a.throttle.refusal()
	}
	switch {
	case err != nil:
		return reply{}, fmt.Errorf("the forge's reply broke off: %w", err)
	case len(body) > maxReplyBytes:
		return reply{}, fmt.Errorf("the forge's reply is over the limit of %d MiB", maxReplyBytes>>20)
	case response.StatusCode == http.StatusNotModified && isCached:
		return cached, nil
	case response.StatusCode >= http.StatusMultipleChoices:
		return reply{}, a.refused(request, response.StatusCode, body)
	}
	got := reply{body: body, etag: response.Header.Get("ETag")}
	if got.next, err = nextPage(request.URL, response.Header); err != nil {
		return reply{}, err
	}
	// A full last page keeps its ETag when a page is added after it, so only
	// a reply whose paging can't change unseen is kept.
	if method == http.MethodGet && got.etag != "" && (got.next != "" || !isFullPage(body)) {
		a.cache.put(address, got)
	}
	return got, nil
}

func (a *api) newRequest(ctx context.Context, method, address string, in any) (*http.Request, error) {
	var body bytes.Buffer
	if in != nil {
		if err := json.NewEncoder(&body).Encode(in); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, address, &body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+a.token)
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "charter")
	if in != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	return request, nil
}

// pageSize is the most that GitHub and GitLab give. Gitea gives fewer.
const pageSize = 100

func isFullPage(body []byte) bool {
	var items []struct{}
	return json.Unmarshal(body, &items) == nil && len(items) >= pageSize
}

var nextLink = regexp.MustCompile(`<([^>]*)>\s*;\s*rel="?next\b`)

func nextPage(current *url.URL, header http.Header) (string, error) {
	link := nextLink.FindStringSubmatch(strings.Join(header.Values("Link"), ","))
	if link == nil {
		return "", nil
	}
	next, err := current.Parse(link[1])
	if err != nil || !sameOrigin(current, next) {
		return "", fmt.Errorf("the next page is at %q, on another host, where the token may not go; the forge's url must be the address that it gives itself", link[1])
	}
	return next.String(), nil
}

// list yields the items of every page, converted. An error is the last thing it yields.
func list[Wire, T any](ctx context.Context, a *api, first string, convert func(Wire) T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		address := first
		for range maxPages {
			var items []Wire
			next, err := a.page(ctx, http.MethodGet, address, nil, &items)
			if err != nil {
				yield(none, err)
				return
			}
			for _, item := range items {
				if !yield(convert(item), nil) {
					return
				}
			}
			if address = next; address == "" {
				return
			}
		}
		yield(none, fmt.Errorf("the list is over the limit of %d pages", maxPages))
	}
}

func collect[T any](items iter.Seq2[T, error]) ([]T, error) {
	var all []T
	for item, err := range items {
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, nil
}
