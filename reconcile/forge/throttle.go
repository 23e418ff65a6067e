package forge

import (
	"bytes"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"
)

const (
	// GitHub asks for a minute, and more each time, where a limit states no end.
	firstBackoff = time.Minute
	lastBackoff  = time.Hour
	// maxWait keeps one absurd header from silencing the controller for good.
	maxWait = 24 * time.Hour
)

// throttle remembers until when the forge wants no requests.
type throttle struct {
	now func() time.Time

	mu      sync.Mutex
	until   time.Time
	backoff time.Duration
}

func (t *throttle) check() error {
	t.mu.Lock()
	waiting := t.now().Before(t.until)
	t.mu.Unlock()
	if waiting {
		return t.refusal()
	}
	return nil
}

func (t *throttle) refusal() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return fmt.Errorf("the forge's rate limit is reached; nothing is sent until %s", t.until.UTC().Format(time.RFC3339))
}

// observe notes the wait that a response asks for, and reports whether a rate
// limit refused the request. The last request of a quota succeeds, and starts a wait too.
func (t *throttle) observe(response *http.Response, body []byte) (limited bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := t.now()
	wait := statedWait(response.Header, now)
	limited = response.StatusCode == http.StatusTooManyRequests ||
		response.StatusCode == http.StatusForbidden && (wait > 0 || bytes.Contains(body, []byte("rate limit")))
	switch {
	case limited && wait == 0:
		t.backoff = min(max(2*t.backoff, firstBackoff), lastBackoff)
		wait = t.backoff
	case !limited && now.Sub(t.until) > t.backoff:
		// One success proves little: reads go on working while writes are limited.
		t.backoff = 0
	}
	if until := now.Add(min(wait, maxWait)); wait > 0 && until.After(t.until) {
		t.until = until
	}
	return limited
}

// statedWait is the longest wait that the headers ask for, or 0. Times are
// read against the forge's own clock, which may differ from ours.
func statedWait(header http.Header, now time.Time) time.Duration {
	if date, err := http.ParseTime(header.Get("Date")); err == nil {
		now = date
	}
	var wait time.Duration
	if seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		wait = date.Sub(now)
	}
	for _, prefix := range []string{"X-RateLimit-", "RateLimit-"} { // GitHub's, GitLab's
		reset, err := strconv.ParseInt(header.Get(prefix+"Reset"), 10, 64)
		if err == nil && header.Get(prefix+"Remaining") == "0" {
			wait = max(wait, time.Unix(reset, 0).Sub(now))
		}
	}
	return max(wait, 0)
}
