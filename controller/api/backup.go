package api

import (
	"net/http"
	"time"

	"github.com/charter-controller/charter/controller/client"
)

// backup reports in a trailer what goes wrong once the reply has begun.
func (a *API) backup(w http.ResponseWriter, c call) error {
	request, err := readRequest[client.BackupRequest](w, c.Request, maxBody)
	if err != nil {
		return err
	}
	setHeaders(w, "application/gzip")
	w.Header().Set("Trailer", client.ProblemTrailer)
	reply := &download{w: w}
	err = a.Service.Backup(c.ctx, c.who, request, reply)
	if err == nil || !reply.begun {
		return err
	}
	w.Header().Set(client.ProblemTrailer, a.Service.Gate.Secrets.MaskText(err.Error()))
	return nil
}

// download gives up on a reader that has stalled, or no one else could make a backup.
type download struct {
	w     http.ResponseWriter
	begun bool
}

func (d *download) Write(data []byte) (int, error) {
	d.begun = true
	_ = http.NewResponseController(d.w).SetWriteDeadline(time.Now().Add(bodyTimeout)) // only a guard
	return d.w.Write(data)
}
