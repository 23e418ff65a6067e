package secret_test

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"pgregory.net/rapid"

	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/secret"
	"github.com/charter-controller/charter/controller/workspace"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/schematest"
)

func TestASecretIsFoundHoweverItIsEncoded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value, before := rapid.StringMatching(`[a-z][ -~é]{8,40}[a-z]`).Draw(t, "value"), rapid.StringMatching(`[a-z:]{0,7}`).Draw(t, "before")
		store := secret.NewStore(nil, "/state")
		store.Remember(value)
		text := before + value + "!"
		inJSON, _ := json.Marshal(text)
		for _, encoded := range []string{
			text, string(inJSON), strconv.Quote(text), url.QueryEscape(text), url.PathEscape(text), hex.EncodeToString([]byte(text)),
			base64.StdEncoding.EncodeToString([]byte(text)), base64.URLEncoding.EncodeToString([]byte(text)),
		} {
			if masked := store.MaskText(encoded); !store.In([]byte(encoded)) || !strings.Contains(masked, "[secret]") || strings.Contains(masked, value) {
				t.Fatalf("%q is masked as %q", encoded, masked)
			}
		}
	})
}

func TestTextThatStreamsNeverShowsWhatWillBeMasked(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		store, text := secret.NewStore(nil, "/state"), ""
		for _, value := range rapid.SliceOfN(rapid.StringMatching(`[xy]{6,12}`), 1, 3).Draw(t, "values") {
			store.Remember(value)
			text += value + rapid.StringMatching(`[xy ]{0,6}`).Draw(t, "after")
		}
		text += "."
		shown := ""
		for end := range len(text) {
			next := store.MaskStart(text[:end+1])
			if !strings.HasPrefix(next, shown) {
				t.Fatalf("%q showed %q, and then %q", text, shown, next)
			}
			shown = next
		}
		if want := store.MaskText(text); shown != want {
			t.Fatalf("got %q, want %q", shown, want)
		}
	})
}

func TestPartsOfASecretAreMasked(t *testing.T) {
	store, line := secret.NewStore(nil, "/state"), strings.Repeat("Ab3", 20)
	store.Remember("Bearer t0ken-alone")
	store.Remember("-----BEGIN KEY-----\n" + line + "\n-----END KEY-----")
	store.Remember("short")
	if got := store.MaskText("t0ken-alone " + line + " short KEY"); got != "[secret] [secret] short KEY" {
		t.Errorf("got %q", got)
	}
}

func TestGet(t *testing.T) {
	layout, outside := workspace.Layout{State: t.TempDir()}, t.TempDir()
	key, err := auth.MakeKey(layout.Key(), "test")
	if err != nil {
		t.Fatal(err)
	}
	signer, _ := ssh.ParsePrivateKey(key)
	stranger, _, _, _, _ := ssh.ParseAuthorizedKey([]byte(schematest.Key))
	ours, errOurs := secret.Seal([]byte("the value"), signer.PublicKey())
	theirs, errTheirs := secret.Seal([]byte("the value"), stranger)
	in, errBuild := revision.Build(t.Context(), schematest.Files{
		"secrets/ours.age": string(ours), "secrets/crlf.age": strings.ReplaceAll(string(ours), "\n", "\r\n"), "secrets/theirs.age": string(theirs),
	}.Tree(), nil)
	store, errOpen := secret.Open(layout)
	if err := errors.Join(errOurs, errTheirs, errBuild, errOpen,
		os.WriteFile(filepath.Join(outside, "value"), []byte("the value\n"), 0o600), os.Symlink(layout.Key(), filepath.Join(outside, "link"))); err != nil {
		t.Fatal(err)
	}
	t.Setenv("A_SECRET", "the value")
	for reference, want := range map[string]string{
		"age:ours": "the value", "age:crlf": "the value", "env:A_SECRET": "the value", "file:" + outside + "/value": "the value",
		"age:theirs": "isn't encrypted to this controller's key", "age:none": "there is no secrets/none.age", "env:NO_SUCH_SECRET": "not set",
		"file:" + outside + "/link": "outside the controller's state", "file:" + outside: "plain file",
	} {
		got, err := store.Get(in, schema.SecretRef(reference))
		if got != want && (err == nil || want == "the value" || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s gives %q, %v; want %q", reference, got, err, want)
		}
	}
}

func TestAnyPushLearnsWhatASecretsFileNowHolds(t *testing.T) {
	path, s := filepath.Join(t.TempDir(), "token"), secret.NewStore(nil, t.TempDir())
	files := schematest.Files{"connections/c.yaml": "app: {url: 'https://app.example'}\nfor: everyone\nsecrets: {Authorization: 'file:" + path + "'}"}
	first, err := revision.Build(t.Context(), files.Tree(), nil)
	if err != nil {
		t.Fatal(err)
	}
	s.Learn(first, &schema.Company{})
	second, err := revision.Build(t.Context(), files.With(schematest.Files{"employees/ada/AGENT.md": "Work."}).Tree(), first)
	if err := errors.Join(err, os.WriteFile(path, []byte("written-since"), 0o600)); err != nil {
		t.Fatal(err)
	}
	if s.Learn(second, first.Company); !s.In([]byte("it is written-since")) {
		t.Error("the new value isn't guarded")
	}
}
