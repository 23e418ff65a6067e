package source

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
)

// The protocol is in gitprotocol-pack(5).
const (
	flushPacket = "0000"
	noCommit    = "0000000000000000000000000000000000000000"

	reportBand   = "\x01"
	messageBand  = "\x02"
	maxBandBytes = 65515

	maxReasonLength = 1000
	maxWriteStall   = time.Minute
)

func appendPacket(packets []byte, payload string) []byte {
	return fmt.Appendf(packets, "%04x%s", len(payload)+4, payload)
}

// An update is one ref that a push asks to change. "" stands for no commit.
type update struct{ ref, old, new string }

type pushRequest struct {
	updates      []update
	capabilities []string
}

// readPushRequest reads what comes before the pack.
func readPushRequest(body io.Reader) (pushRequest, error) {
	var request pushRequest
	packets := pktline.NewScanner(body)
	for packets.Scan() {
		line, capabilities, _ := strings.Cut(strings.TrimSuffix(string(packets.Bytes()), "\n"), "\x00")
		if line == "" {
			return request, nil
		}
		if strings.HasPrefix(line, "shallow ") {
			continue // the history that the client lacks has to be here already
		}
		fields := strings.Split(line, " ")
		if len(fields) != 3 || len(fields[2]) > maxReasonLength {
			return request, errors.New("a command is malformed")
		}
		for i, name := range fields[:2] {
			hash, err := parseHash(name)
			if err != nil {
				return request, err
			}
			fields[i] = strings.TrimPrefix(hash.String(), noCommit)
		}
		if len(request.updates) == 0 {
			request.capabilities = strings.Fields(capabilities)
		}
		if request.updates = append(request.updates, update{fields[2], fields[0], fields[1]}); len(request.updates) > MaxPushRefs {
			return request, fmt.Errorf("a push may change at most %d branches and tags", MaxPushRefs)
		}
	}
	return request, cmp.Or(packets.Err(), io.ErrUnexpectedEOF)
}

// A clientWriter sends each write at once, and gives up on a client that stops
// reading.
type clientWriter struct {
	w     http.ResponseWriter
	begun bool
}

func (c *clientWriter) Write(p []byte) (int, error) {
	c.begun = true
	// Behind a wrapper that can do neither, the answer is only later.
	control := http.NewResponseController(c.w)
	_ = control.SetWriteDeadline(time.Now().Add(maxWriteStall))
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }()
	n, err := c.w.Write(p)
	_ = control.Flush()
	return n, err
}

// A reply is the answer to a push: messages as they come, then a verdict for
// each ref. It hides write errors, since a client that has gone mustn't stop an
// accepted push from going live.
type reply struct {
	banded, reported bool // what the client asked for

	mu       sync.Mutex
	client   io.Writer // nil once the answer is complete
	unended  []byte    // held back so that no character is split
	verdicts []byte
}

func newReply(w http.ResponseWriter, request pushRequest, unpacking error) *reply {
	status := "ok"
	if unpacking != nil {
		status = reason(unpacking)
	}
	return &reply{
		banded:   slices.Contains(request.capabilities, "side-band-64k"),
		reported: slices.Contains(request.capabilities, "report-status"),
		client:   &clientWriter{w: w},
		verdicts: appendPacket(nil, "unpack "+status+"\n"),
	}
}

// Write shows text to the pusher, a line at a time.
func (r *reply) Write(text []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	whole := bytes.LastIndexByte(text, '\n') + 1
	if whole > 0 {
		r.say(string(r.unended) + string(text[:whole]))
		r.unended = nil
	}
	r.unended = append(r.unended, text[whole:]...)
	return len(text), nil
}

// decide records the verdict on a ref, and ends any unfinished message about it.
func (r *reply) decide(ref string, refusal error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.unended) > 0 {
		r.say(string(r.unended) + "\n")
		r.unended = nil
	}
	line := "ok " + ref
	if refusal != nil {
		line = "ng " + ref + " " + reason(refusal)
	}
	r.verdicts = appendPacket(r.verdicts, line+"\n")
}

func (r *reply) finish() {
	r.mu.Lock()
	defer r.mu.Unlock()
	var report []byte
	if r.reported {
		report = slices.Concat(r.verdicts, []byte(flushPacket))
	}
	if r.banded {
		report = append(appendBand(nil, reportBand, report), flushPacket...)
	}
	_, _ = r.client.Write(report)
	r.client = nil
}

func (r *reply) say(text string) {
	if r.banded && r.client != nil {
		_, _ = r.client.Write(appendBand(nil, messageBand, []byte(printable(text))))
	}
}

func appendBand(packets []byte, band string, data []byte) []byte {
	for chunk := range slices.Chunk(data, maxBandBytes) {
		packets = appendPacket(packets, band+string(chunk))
	}
	return packets
}

// reason is an error as the one line that git prints beside a ref.
func reason(err error) string {
	text := cmp.Or(oneLine(err.Error()), "refused")
	if len(text) > maxReasonLength {
		return strings.ToValidUTF8(text[:maxReasonLength], "") + "…"
	}
	return text
}

// printable replaces what could move a terminal's cursor or reorder its text.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func oneLine(text string) string { return printable(strings.Join(strings.Fields(text), " ")) }
