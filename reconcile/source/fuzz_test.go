package source

import (
	"bytes"
	"cmp"
	"crypto/sha1"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"

	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/fuzztest"
)

func FuzzAPushRequestReadsBackAsItself(f *testing.F) {
	encode := func(updates []update, capabilities string) string {
		var packets []byte
		for _, u := range updates {
			packets = appendPacket(packets, cmp.Or(u.old, noCommit)+" "+cmp.Or(u.new, noCommit)+" "+u.ref+"\x00"+capabilities+"\n")
		}
		return string(packets) + flushPacket
	}
	commit := strings.Repeat("5a", hashSize)
	seed := encode([]update{{"refs/heads/main", commit, commit}, {"refs/tags/v1", "", commit}}, "report-status side-band-64k")
	fuzztest.Run(f, 400, []string{seed, string(appendPacket(nil, "shallow "+commit)) + seed}, func(t *testing.T, body string) {
		request, err := readPushRequest(strings.NewReader(body))
		if err != nil {
			return
		}
		if again, err := readPushRequest(strings.NewReader(encode(request.updates, ""))); err != nil || !slices.Equal(again.updates, request.updates) {
			t.Errorf("%q became %q (%v)", request.updates, again.updates, err)
		}
	})
}

var fuzzBase = object{plumbing.BlobObject, []byte(strings.Repeat("mode: automatic\n", 8))}

func packWithDelta(delta []byte) []byte {
	base := fuzzBase.hash()
	return sealed(2,
		slices.Concat(entryHeader(plumbing.REFDeltaObject, len(delta)), base[:], deflated(delta)),
		slices.Concat(entryHeader(fuzzBase.kind, len(fuzzBase.data)), deflated(fuzzBase.data)))
}

func fuzzDelta() []byte {
	return packfile.DiffDelta(fuzzBase.data, slices.Concat(fuzzBase.data, []byte("enabled: false\n"), fuzzBase.data))
}

// The input lacks a checksum, since nearly every mutation would stop at it.
func FuzzWhatIsUnpackedCanBeStored(f *testing.F) {
	seed, disk := packWithDelta(fuzzDelta()), newStore(f.TempDir())
	fuzztest.Run(f, 300, []string{string(seed[:len(seed)-hashSize])}, func(t *testing.T, pack string) {
		sum := sha1.Sum([]byte(pack))
		objects, err := unpack(strings.NewReader(pack+string(sum[:])), disk)
		if err != nil {
			return
		}
		var stored bytes.Buffer
		must(encodePack(&stored, objects))
		if again, err := unpack(&stored, disk); err != nil || len(again) != len(objects) {
			t.Errorf("%d objects became %d (%v)", len(objects), len(again), err)
		}
	})
}

// The budget is charged what a delta declares, so it may yield no more.
func FuzzADeltaYieldsWhatItPaidFor(f *testing.F) {
	disk := newStore(f.TempDir())
	fuzztest.Run(f, 100, []string{string(fuzzDelta())}, func(t *testing.T, delta string) {
		objects, _ := unpack(bytes.NewReader(packWithDelta([]byte(delta))), disk)
		delete(objects, fuzzBase.hash())
		for hash, o := range objects {
			if paid := deltaResultSize([]byte(delta)); int64(len(o.data)) != paid || o.hash() != hash {
				t.Errorf("it paid for %d bytes, and yields %d as %s", paid, len(o.data), hash)
			}
		}
	})
}

func FuzzAFolderHasOneReading(f *testing.F) {
	var seed []folderEntry
	for name, mode := range map[string]string{"a": "40000", "a.txt": "100644", "a-": "120000", ".gitx": "100755", "..a": "100644"} {
		seed = append(seed, newEntry(name, mode, schema.Hash(sha1.Sum([]byte(name)))))
	}
	fuzztest.Run(f, 400, []string{string(encodeFolder(seed))}, func(t *testing.T, data string) {
		entries, err := decodeFolder([]byte(data))
		if err != nil {
			return
		}
		seen := map[string]bool{"": true, ".": true, "..": true, ".git": true}
		for _, e := range entries {
			if seen[e.Name] || strings.Contains(e.Name, "/") {
				t.Errorf("it lists %q", e.Name)
			}
			seen[e.Name] = true
		}
		if again, err := decodeFolder(encodeFolder(slices.Clone(entries))); err != nil || !reflect.DeepEqual(again, entries) {
			t.Errorf("%v became %v (%v)", entries, again, err)
		}
	})
}
