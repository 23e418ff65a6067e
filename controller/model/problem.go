package model

import (
	"bufio"
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// problem is a failure that a provider reported, with a status or inside a stream.
type problem struct {
	status        int
	kind, message string
	after         time.Duration
}

func (p *problem) Error() string { return p.message }

// Servers agree on no code for these, so they are known by their words.
var (
	contextFull = regexp.MustCompile(`(?i)prompt is too long|context[ _](length|size|window|limit)|maximum model length`)
	quotaSpent  = regexp.MustCompile(`insufficient_quota|billing_error|spend_limit_reached`)
	ourFault    = regexp.MustCompile(`invalid_request|authentication|permission|not_found`)
)

// problemOf reads an error's body. A status of zero means that it came inside a stream.
func problemOf(status int, header http.Header, body []byte) *problem {
	details := gjson.GetBytes(body, "error")
	if !details.Exists() { // vLLM has put the fields at the top
		details = gjson.ParseBytes(body)
	}
	p := &problem{
		status:  status,
		kind:    details.Get("type").Str + " " + details.Get("code").Str + " " + details.Get("details.error_code").Str,
		message: cmp.Or(details.Get("message").Str, details.Get("detail").Str, details.Str, http.StatusText(status), "no reason was given"),
		after:   retryAfter(header),
	}
	if status == 0 {
		p.status = http.StatusInternalServerError
		if code := int(details.Get("code").Int()); code >= 400 && code < 600 {
			p.status = code
		} else if ourFault.MatchString(p.kind) {
			p.status = http.StatusBadRequest
		}
	}
	return p
}

func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 24*60*60) * float64(time.Second))
	}
	if when, err := http.ParseTime(value); err == nil {
		return min(max(time.Until(when), 0), 24*time.Hour)
	}
	return 0
}

// explain puts a failure in a person's words, and marks it if another attempt may get past it.
func (c Client) explain(err error) error {
	if p, ok := errors.AsType[*problem](err); ok {
		return c.explainProblem(p)
	}
	if unsent, ok := errors.AsType[*url.Error](err); ok {
		err = fmt.Errorf("the model %s can't be reached: %w", c.Settings.Model, unsent.Err)
		if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted || unsent.Op == "parse" {
			return err
		}
		return &Transient{Err: err}
	}
	switch {
	case errors.Is(err, ErrContextFull):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = errCut
	case errors.Is(err, bufio.ErrTooLong):
		err = errTooLarge
	}
	err = fmt.Errorf("the model %s failed: %w", c.Settings.Model, err)
	if _, lasts := errors.AsType[lasting](err); lasts {
		return err
	}
	return &Transient{Err: err}
}

// lasting is a fault in a request or a response that another attempt would meet again.
type lasting struct{ error }

func (c Client) explainProblem(p *problem) error {
	name, said := c.Settings.Model, p.message
	if c.Key != "" {
		said = strings.ReplaceAll(said, c.Key, "[key]")
	}
	said = fmt.Sprintf("%.500s", strings.Join(strings.Fields(said), " "))

	switch {
	case p.status < http.StatusBadRequest:
		return fmt.Errorf("the url of the model %s redirects, and a key is never sent on; set url to the final address", name)
	case p.status == http.StatusUnauthorized && c.Key == "":
		return fmt.Errorf("the model %s needs a key, and has none in charter.yaml", name)
	case p.status == http.StatusUnauthorized:
		return fmt.Errorf("the key of the model %s was refused: %s", name, said)
	case p.status == http.StatusPaymentRequired || quotaSpent.MatchString(p.kind):
		return fmt.Errorf("the account of the model %s has used up its credit or quota: %s", name, said)
	case p.status == http.StatusTooManyRequests:
		return &Transient{Err: fmt.Errorf("the model %s is at its rate limit: %s", name, said), After: p.after}
	case p.status == http.StatusRequestEntityTooLarge || contextFull.MatchString(p.kind+" "+p.message):
		return fmt.Errorf("%w %s: %s", ErrContextFull, name, said)
	case p.status == http.StatusRequestTimeout || p.status == http.StatusConflict || p.status >= http.StatusInternalServerError:
		return &Transient{Err: fmt.Errorf("the model %s is unavailable: %s", name, said), After: p.after}
	case p.status == http.StatusNotFound:
		return fmt.Errorf("the model %s wasn't found; check its name and url: %s", name, said)
	default:
		return fmt.Errorf("the model %s refused the request: %s", name, said)
	}
}
