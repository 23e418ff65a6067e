// Package hook takes webhook deliveries: it checks each by its sender's own
// scheme, and stores its run before it answers.
//
// It tells a caller nothing about the company: reasons go to a hook's health.
package hook

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/trigger/health"
	"github.com/charter-controller/charter/controller/workspace"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/schema"
)

const (
	publicRate = 60 // deliveries in a minute, unless the trigger says otherwise
	// How long a secret that could be read is taken to be readable, for the sake of health alone.
	secretCheckLasts = time.Minute
)

// Hooks is every open hook, and their HTTP handler.
type Hooks struct {
	DB         *store.DB
	Dispatcher *dispatch.Dispatcher
	Layout     workspace.Layout
	Current    func() *reconcile.State
	// Token checks a Bearer for a hook of the token scheme that has no secret of its own.
	Token func(ctx context.Context, token, employee, workflow string) bool

	byPath sync.Map // → *Hook
}

// Hook is one open hook.
type Hook struct {
	*health.Status
	all     *Hooks
	trigger *schema.Webhook
	limiter *rate.Limiter // nil for no limit

	mu           sync.Mutex
	secretReadAt time.Time
}

// Start opens a hook.
func (hs *Hooks) Start(status *health.Status, trigger *schema.Webhook) *Hook {
	h := &Hook{Status: status, all: hs, trigger: trigger}
	perMinute := trigger.RatePerMinute
	if perMinute == 0 && trigger.Scheme == "public" {
		perMinute = publicRate
	}
	if perMinute > 0 {
		h.limiter = rate.NewLimiter(rate.Limit(perMinute)/60, perMinute)
	}
	hs.byPath.Store(h.path(), h)
	return h
}

// Stop closes the hook to new requests.
func (h *Hook) Stop() { h.all.byPath.CompareAndDelete(h.path(), h) }

func (h *Hook) path() string { return "/hooks/" + h.Name() }

// Health looks at the secret too, so that a missing one shows before a delivery is refused for it.
func (h *Hook) Health() health.Report {
	h.checkSecret()
	return h.Status.Health()
}

func (h *Hook) checkSecret() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Since(h.secretReadAt) > secretCheckLasts {
		_, err := h.scheme()
		if h.Lack(err); err == nil {
			h.secretReadAt = time.Now()
		}
	}
}

// CheckSecrets finds the hooks that have lost their secret, or have it again,
// when no one asks for their health. It returns when ctx ends.
func (hs *Hooks) CheckSecrets(ctx context.Context) {
	for health.Sleep(ctx, health.Gathered(secretCheckLasts)) {
		for _, h := range hs.byPath.Range {
			h.(*Hook).checkSecret()
		}
	}
}

// secretFailed makes the next Health look at the secret again.
func (h *Hook) secretFailed() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.secretReadAt = time.Time{}
}
