package source

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
)

const (
	uploadPack  = "git-upload-pack"
	receivePack = "git-receive-pack"

	maxFetchRequest = 10 << 20 // as git http-backend has it
)

// Handler serves the repository over git's smart HTTP protocol, at /info/refs,
// /git-upload-pack and /git-receive-pack. It authenticates nobody.
func (r *Repo) Handler(receive Receiver) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /info/refs", r.serveRefs)
	mux.HandleFunc("POST /"+uploadPack, service(uploadPack, r.serveFetch))
	mux.HandleFunc("POST /"+receivePack, service(receivePack, func(w http.ResponseWriter, req *http.Request, body io.Reader) {
		r.servePush(w, req, body, receive)
	}))
	return mux
}

func service(name string, serve func(http.ResponseWriter, *http.Request, io.Reader)) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		// A web page can't send this type unasked, so it can't push with a
		// browser's saved credentials.
		if want := "application/x-" + name + "-request"; req.Header.Get("Content-Type") != want {
			http.Error(w, "the request must be of type "+want, http.StatusUnsupportedMediaType)
			return
		}
		var body io.Reader = req.Body
		if req.Header.Get("Content-Encoding") == "gzip" {
			var err error
			if body, err = gzip.NewReader(&cappedReader{from: req.Body}); err != nil {
				http.Error(w, "the request is not gzip, as it claims", http.StatusBadRequest)
				return
			}
		}
		answerAs(w, name+"-result")
		serve(w, req, body)
	}
}

func answerAs(w http.ResponseWriter, kind string) {
	w.Header().Set("Content-Type", "application/x-"+kind)
	w.Header().Set("Cache-Control", "no-store")
}

func (r *Repo) serveRefs(w http.ResponseWriter, req *http.Request) {
	name := req.URL.Query().Get("service")
	answer := appendPacket(nil, "# service="+name+"\n")
	answer = append(answer, flushPacket...)
	var refs []byte
	var err error
	switch name {
	case receivePack:
		refs, err = r.advertise()
	case uploadPack:
		if wantsVersion2(req) {
			answer = nil
		}
		refs, err = r.uploader(req).command(req.Context(), "upload-pack", "--stateless-rpc", "--advertise-refs", ".").Output()
	default:
		http.Error(w, "only git's smart HTTP protocol is served here", http.StatusForbidden)
		return
	}
	if err != nil {
		http.Error(w, "can't list the repository's branches: "+err.Error(), http.StatusInternalServerError)
		return
	}
	answerAs(w, name+"-advertisement")
	_, _ = w.Write(append(answer, refs...)) // fails only if the client has gone
}

// advertise lists the refs that a push may change, and what the host can do.
func (r *Repo) advertise() ([]byte, error) {
	var lines []string
	for _, prefix := range []string{branchRefs, tagRefs} {
		refs, err := r.refs(prefix)
		if err != nil {
			return nil, err
		}
		for _, name := range slices.Sorted(maps.Keys(refs)) {
			lines = append(lines, refs[name]+" "+prefix+name)
		}
	}
	if len(lines) == 0 {
		lines = []string{noCommit + " capabilities^{}"}
	}
	lines[0] += "\x00report-status delete-refs side-band-64k quiet ofs-delta object-format=sha1"
	var packets []byte
	for _, line := range lines {
		packets = appendPacket(packets, line+"\n")
	}
	return append(packets, flushPacket...), nil
}

func wantsVersion2(req *http.Request) bool {
	return slices.Contains(strings.Split(req.Header.Get("Git-Protocol"), ":"), "version=2")
}

func (r *Repo) uploader(req *http.Request) program {
	if wantsVersion2(req) {
		return r.git.with("GIT_PROTOCOL=version=2")
	}
	return r.git
}

func (r *Repo) serveFetch(w http.ResponseWriter, req *http.Request, body io.Reader) {
	// HTTP/1 can't read a request once the answer has begun.
	request, err := io.ReadAll(http.MaxBytesReader(w, io.NopCloser(body), maxFetchRequest))
	if err != nil {
		http.Error(w, fmt.Sprintf("can't read the request, which may be at most %d MB: %v", maxFetchRequest>>20, err), http.StatusBadRequest)
		return
	}
	answer := &clientWriter{w: w}
	cmd := r.uploader(req).command(req.Context(), "upload-pack", "--stateless-rpc", ".")
	cmd.Stdin, cmd.Stdout = bytes.NewReader(request), answer
	// Once git has begun to answer, it reports its own failures.
	if err := cmd.Run(); err != nil && !answer.begun {
		http.Error(w, "git can't answer this request", http.StatusBadRequest)
	}
}
