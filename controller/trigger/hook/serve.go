package hook

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/workspace"
	"github.com/charter-controller/charter/schema"
)

const (
	bodyDeadline = 30 * time.Second
	retryAfter   = 30 * time.Second // for a full queue, or a workflow that can't run
)

// refusal is an error that the caller may be told.
type refusal struct {
	status     int
	message    string
	retryAfter time.Duration
}

func (r *refusal) Error() string { return r.message }

func refuse(status int, format string, args ...any) *refusal {
	return &refusal{status: status, message: fmt.Sprintf(format, args...)}
}

func notFound() *refusal { return refuse(http.StatusNotFound, "there is no such hook") }

func unavailable() *refusal {
	return &refusal{http.StatusServiceUnavailable, "this hook can't take deliveries now; `charter status` says why", retryAfter}
}

func (r *refusal) send(w http.ResponseWriter) {
	if r.retryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(r.retryAfter.Seconds()))))
	}
	if r.status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	answer(w, r.status, map[string]string{"error": r.message})
}

// receipt is the answer to a delivery that has a run.
type receipt struct {
	ID        string `json:"id"`
	Duplicate bool   `json:"duplicate,omitempty"`
}

func answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // it fails only if the caller has gone
}

// ServeHTTP serves /hooks/<employee>/<workflow>.
func (hs *Hooks) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyDeadline)) // it fails only where there is no connection
	if r.Method != http.MethodPost && r.Method != http.MethodOptions {
		w.Header().Set("Allow", "POST, OPTIONS")
		refuse(http.StatusMethodNotAllowed, "a hook takes only POST").send(w)
	} else if h, found := hs.byPath.Load(strings.TrimSuffix(r.URL.Path, "/")); found {
		h.(*Hook).serve(w, r)
	} else {
		notFound().send(w)
	}
}

func (h *Hook) serve(w http.ResponseWriter, r *http.Request) {
	if !h.admitOrigin(w, r) {
		refuse(http.StatusForbidden, "this site is not among the hook's origins").send(w)
		return
	} else if r.Method == http.MethodOptions {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	switch accepted, err := h.accept(w, r); {
	case err != nil:
		h.explain(err).send(w)
	case h.trigger.Redirect != "" && fromForm(r):
		w.Header().Set("Location", h.trigger.Redirect)
		answer(w, http.StatusSeeOther, accepted)
	default:
		answer(w, http.StatusAccepted, accepted)
	}
}

// explain gives the caller what is theirs to mend. What is the company's makes the hook unhealthy.
func (h *Hook) explain(err error) *refusal {
	if refused, ok := errors.AsType[*refusal](err); ok {
		refused.message = h.Secrets.MaskText(refused.message)
		h.Note("the last delivery was refused: " + refused.message)
		return refused
	}
	h.Set(fmt.Errorf("the last delivery was refused: %w", err))
	switch {
	case errors.Is(err, dispatch.ErrUnknown):
		return notFound()
	case errors.Is(err, dispatch.ErrFull):
		return &refusal{http.StatusTooManyRequests, "this hook can take no more for now: " + dispatch.ErrFull.Error(), retryAfter}
	}
	return unavailable()
}

func (h *Hook) accept(w http.ResponseWriter, r *http.Request) (receipt, error) {
	body, delivery, err := h.read(w, r)
	if err != nil {
		return receipt{}, err
	}
	// Each delivery to an isolated employee is a context of its own, and its files go there.
	desk := workspace.DeskOf(h.Employee, store.NewID("delivery"), h.all.Current().Live.Company.Employee(h.Employee))
	files := newUploads(h.all.Layout.Workspace(desk))
	payload, err := h.decode(r.Header, body, files)
	if err != nil {
		return receipt{}, err
	}
	request := dispatch.Request{Employee: h.Employee, Workflow: h.Workflow, Trigger: schema.TriggerWebhook, PayloadKey: "_webhook_payload", Payload: run.DataOf(payload), Context: desk.Context}
	if delivery != "" {
		request.Claim = "delivery " + digest([]byte(delivery))
	}
	var id string
	if err = files.save(); err == nil {
		err = h.all.DB.Update(r.Context(), func(tx *store.Tx) (err error) {
			// Only a new run counts against the rate, so a replay can't use up the sender's allowance.
			if id, err = h.all.Dispatcher.Start(tx, request); err == nil && h.limiter != nil && !h.limiter.Allow() {
				return h.tooFast()
			}
			return err
		})
	}
	if err == nil {
		h.Note("")
		h.Fired(time.Now())
		return receipt{ID: id}, nil
	}
	if h.all.DB.IsPostgres() && errors.As(err, new(*store.Problem)) {
		return receipt{}, err // the run may be stored, and only the answer lost, so its files stay
	} else if err := files.discard(); err != nil {
		h.Log.Warn("the files of a refused delivery can't be removed", "employee", h.Employee, "workflow", h.Workflow, "error", err)
	}
	if errors.Is(err, dispatch.ErrDuplicate) {
		return receipt{ID: id, Duplicate: true}, nil
	} else if r.Context().Err() != nil {
		return receipt{}, refuse(http.StatusRequestTimeout, "the sender left before its delivery was stored")
	}
	return receipt{}, err
}

// read returns the body of a request that is from the hook's sender, and within
// its rate. Where the scheme allows, it refuses any other before reading.
func (h *Hook) read(w http.ResponseWriter, r *http.Request) (body []byte, delivery string, err error) {
	s, err := h.scheme()
	if err != nil {
		h.secretFailed()
		return nil, "", unavailable()
	}
	if s.signsBody {
		if body, err = readBody(w, r); err != nil {
			return nil, "", err
		}
	}
	if delivery, err = s.verify(r, body); err != nil {
		return nil, "", refuse(http.StatusUnauthorized, "%v", err)
	}
	if h.limiter != nil && h.limiter.Tokens() < 1 {
		return nil, "", h.tooFast()
	}
	if !s.signsBody {
		body, err = readBody(w, r)
	}
	return body, delivery, err
}

func (h *Hook) tooFast() *refusal {
	perMinute := h.limiter.Burst()
	return &refusal{http.StatusTooManyRequests, fmt.Sprintf("this hook takes %d deliveries in a minute", perMinute), time.Minute / time.Duration(perMinute)}
}
