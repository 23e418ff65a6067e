package hook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/charter-controller/charter/controller/secret"
	"github.com/charter-controller/charter/controller/trigger/health"
	"github.com/charter-controller/charter/schema/fuzztest"
)

func FuzzABodyBecomesJSONWithNoSecret(f *testing.F) {
	const password = "kiln-at-dawn"
	h := &Hook{Status: &health.Status{Secrets: secret.NewStore(nil, f.TempDir())}}
	h.Secrets.Remember(password)
	seeds := []string{
		fuzztest.Pair(jsonType, `{"order": [1, {"note": "`+password+`"}]}`),
		fuzztest.Pair(formType, "a=1&a=%C3%A9;x&"+password+"=kiln%2Dat-dawn"),
		fuzztest.Pair("text/plain", "It is "+password),
		fuzztest.Pair(multipartType+"; boundary=b", "--b\r\nContent-Disposition: form-data; name=\"note\"\r\n\r\n"+password+
			"\r\n--b\r\nContent-Disposition: form-data; name=\"bill\"; filename=\"../..\\\\.a b.pdf\"\r\n\r\n%PDF\r\n--b--\r\n"),
	}
	fuzztest.Run(f, 600, seeds, func(t *testing.T, input string) {
		kind, body := fuzztest.Unpair(input)
		files := newUploads("/home")
		payload, err := h.decode(http.Header{"Content-Type": {kind}}, []byte(body), files)
		if err == nil && (!json.Valid(payload) || !utf8.Valid(payload) || strings.Contains(string(payload), password)) {
			t.Errorf("the payload is %q", payload)
		}
		for _, file := range files.files {
			if filepath.Dir(file.Path) != filepath.Join(files.home, files.folder) || strings.HasPrefix(file.Name, ".") {
				t.Errorf("a file goes to %q", file.Path)
			}
		}
	})
}

// The other schemes compare a whole header, or are read by their own library.
func FuzzStripeTakesOnlyWhatWasSigned(f *testing.F) {
	const key, event = "whsec_kiln", `{"id": "evt_1"}`
	fuzztest.Run(f, 300, []string{fuzztest.Pair("t=TIME,v1=00,v1=MAC,v0=11", event)}, func(t *testing.T, input string) {
		now, mac := fmt.Sprint(time.Now().Unix()), hmac.New(sha256.New, []byte(key))
		mac.Write([]byte(now + "." + event))
		signature := fmt.Sprintf("%x", mac.Sum(nil))
		header, body := fuzztest.Unpair(input)
		header = strings.NewReplacer("TIME", now, "MAC", signature).Replace(header)
		if verifyStripe(key, header, []byte(body)) == nil && (body != event || !strings.Contains(header, "t="+now) || !strings.Contains(header, "v1="+signature)) {
			t.Error("it was taken")
		}
	})
}
