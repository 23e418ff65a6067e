package source

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"pgregory.net/rapid"

	"github.com/charter-controller/charter/schema"
)

func packOf(d draft) []byte {
	var pack bytes.Buffer
	must(encodePack(&pack, d.added))
	return pack.Bytes()
}

// sealed makes a pack of whatever it is given, with a true checksum.
func sealed(count int, entries ...[]byte) []byte {
	pack := append(binary.BigEndian.AppendUint32([]byte(packMagic), uint32(count)), slices.Concat(entries...)...)
	sum := sha1.Sum(pack)
	return append(pack, sum[:]...)
}

func deflated(data []byte) []byte {
	var out bytes.Buffer
	z := zlib.NewWriter(&out)
	must(z.Write(data))
	check(z.Close())
	return out.Bytes()
}

// post sends a push of main that no git client would, gzipped.
func post(r *Repo, old, new string, pack []byte) string {
	var body bytes.Buffer
	z := gzip.NewWriter(&body)
	must(z.Write(slices.Concat(appendPacket(nil, old+" "+new+" refs/heads/main\x00report-status"), []byte(flushPacket), pack)))
	check(z.Close())
	req := httptest.NewRequest(http.MethodPost, "/"+receivePack, &body)
	req.Header.Set("Content-Type", "application/x-git-receive-pack-request")
	req.Header.Set("Content-Encoding", "gzip")
	answer := httptest.NewRecorder()
	r.Handler(acceptAll).ServeHTTP(answer, req)
	return answer.Body.String()
}

func TestBadPushesLeaveNothing(t *testing.T) {
	r := newRepo(t)
	old := commitTo(r, "", files{"a": "stored"})
	check(r.SetBranch("main", "", old))
	before := objectFiles(r.dir)
	stored, missing, root := quickHash("blob", []byte("stored")), schema.Hash{1}, must(r.Tree(old)).Root()

	d := newDraft()
	with := func(entry folderEntry) string { return forge(d, d.folderOf(entry), 1, old) }
	good := with(newEntry("b", modeFile, stored))
	deltaOn := func(base schema.Hash, size uint64) []byte {
		delta := append(binary.AppendUvarint([]byte{6}, size), 1, 'x', 1, 'y')
		return sealed(1, entryHeader(plumbing.REFDeltaObject, len(delta)), base[:], deflated(delta))
	}
	for _, test := range []struct {
		new  string
		pack []byte // nil is all of d
		want string
	}{
		{with(newEntry("a", modeFile, missing)), nil, "lacks " + missing.String()},
		{with(newEntry("a", modeFolder, stored)), nil, "is a blob, not a tree"},
		{with(newEntry(".git", modeFile, stored)), nil, "may not be named"},
		{forge(d, root, 1, missing.String()), nil, "lacks"},
		{forge(d, root, 1, with(newEntry("..", modeFile, stored))), nil, "may not be named"},
		{d.add(plumbing.CommitObject, []byte("tree "+root.String()+"\n\nm")).String(), nil, "malformed author"},
		{stored.String(), nil, "not a commit"},
		{good, []byte{}, "no pack"},
		{good, packOf(d)[:100], "cut short"},
		{good, sealed(MaxPushObjects + 1), "more than 500000"},
		{good, sealed(1, entryHeader(plumbing.BlobObject, MaxInflatedSize+1), deflated(nil)), "unpacks to more"},
		{good, sealed(1, entryHeader(plumbing.BlobObject, 1), deflated(make([]byte, 1<<20))), "longer than"},
		{good, deltaOn(stored, 1<<40), "unpacks to more"},
		{good, deltaOn(missing, 2), "neither in it nor here"},
	} {
		if test.pack == nil {
			test.pack = packOf(d)
		}
		if answer := post(r, old, test.new, test.pack); !strings.Contains(answer, test.want) || !strings.Contains(answer, "ng refs/heads/main") {
			t.Errorf("got %q, want a refusal with %q", answer, test.want)
		}
		equal(t, "objects", objectFiles(r.dir), before)
	}

	// The same pack with a sound tip is accepted, less what the tip doesn't need.
	equal(t, "answer", post(r, old, good, packOf(d)), "000eunpack ok\n0017ok refs/heads/main\n0000")
	equal(t, "fsck", inside(t, r).git("fsck", "--strict"), "")
}

func TestALargeFolderThatWasRefusedIsNotTakenAsStored(t *testing.T) {
	r := newRepo(t)
	old := commitTo(r, "", files{"a": "stored"})
	check(r.SetBranch("main", "", old))
	entries := make([]folderEntry, minLargeFolder)
	for i := range entries {
		entries[i] = newEntry(strconv.Itoa(i), modeFile, schema.Hash{1})
	}
	whole, bare := newDraft(), newDraft()
	root := whole.folderOf(entries...)
	for _, push := range []struct {
		draft
		lacks schema.Hash
	}{{whole, schema.Hash{1}}, {bare, root}} {
		tip := forge(push.draft, root, 1, old)
		if answer := post(r, old, tip, packOf(push.draft)); !strings.Contains(answer, "lacks "+push.lacks.String()) {
			t.Errorf("got %q, want it to lack %s", answer, push.lacks)
		}
	}
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) { return len(p), nil }

func TestAnEndlessPushIsCutOff(t *testing.T) {
	body := &cappedReader{from: io.MultiReader(bytes.NewReader(sealed(1)), zeros{}), count: MaxPackSize - 1<<20}
	_, err := unpack(body, newStore())
	equal(t, "error", err, errPackTooLarge)
}

func TestUnpackNamesWhatItReturns(t *testing.T) {
	d := newDraft()
	forge(d, d.folderOf(newEntry("a", modeFile, d.add(plumbing.BlobObject, []byte("text")))), 1)
	pack := packOf(d)
	rapid.Check(t, func(t *rapid.T) {
		entries := slices.Clone(pack[packHeaderSize : len(pack)-hashSize])
		entries[rapid.IntRange(0, len(entries)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
		objects, _ := unpack(bytes.NewReader(sealed(len(d.added), entries)), newStore())
		for hash, o := range objects {
			if hash != quickHash(o.kind.String(), o.data) {
				t.Fatalf("%s is misnamed", hash)
			}
		}
	})
}

func TestOnlyGitsRequestsAreServed(t *testing.T) {
	handler := newRepo(t).Handler(acceptAll)
	for request, want := range map[string]int{
		"GET /info/refs": http.StatusForbidden, "GET /config": http.StatusNotFound, "POST /git-receive-pack": http.StatusUnsupportedMediaType,
	} {
		method, path, _ := strings.Cut(request, " ")
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, httptest.NewRequest(method, path, nil))
		equal(t, request, answer.Code, want)
	}
}
