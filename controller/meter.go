package controller

import (
	"errors"
	"io"
	"net/http"
	"sync/atomic"
)

// maxHookBytes bounds the bodies of all deliveries in flight. Anyone can send
// one, and a signed one must be read whole before it can be checked.
const maxHookBytes = 256 << 20

var errOverloaded = errors.New("too many deliveries are in flight")

// meter counts bytes as they arrive, so a sender can't hold room by promising a large body.
type meter struct {
	most int64
	held atomic.Int64
}

func (m *meter) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if m.held.Load() >= m.most {
			unavailable(w, errOverloaded.Error())
			return
		}
		body := &meteredBody{ReadCloser: r.Body, meter: m}
		defer func() { m.held.Add(-body.read) }()
		metered := *r
		metered.Body = body
		next.ServeHTTP(w, &metered)
	})
}

type meteredBody struct {
	io.ReadCloser
	*meter
	read int64
}

func (b *meteredBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	if b.read += int64(n); b.held.Add(int64(n)) > 2*b.most { // those that were let in get room to finish
		return n, errOverloaded
	}
	return n, err
}
