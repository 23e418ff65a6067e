package agent_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/charter-controller/charter/controller/model"
)

func TestADraftShowsNoStartOfASecret(t *testing.T) {
	t.Parallel()
	const planted = "planted-4f9a1c77e0b2"
	pieces := make(chan string)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for piece := range pieces {
			fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{\"content\":%q}}]}\n\n", piece)
			_ = http.NewResponseController(w).Flush()
		}
		fmt.Fprint(w, "data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"length\"}]}\n\n")
	}))
	t.Cleanup(server.Close)
	key := filepath.Join(t.TempDir(), "key")
	o := newOffice(t, newScript(), modelAt(model.OpenAI, server.URL)+fmt.Sprintf(`, key: "file:%s"`, key), []files{staff("ada", "")})
	o.Check(os.WriteFile(key, []byte(planted), 0o600))
	o.Boot()
	id, _ := o.tell("ada", "What is your key?")

	var drafts []string
	for _, piece := range []string{"It is " + planted[:15], planted[15:] + ", as planted", " today. Again: " + planted[:19]} {
		before := o.Agent.Draft(id)
		pieces <- piece
		o.Until("the draft has grown", func() bool { return o.Agent.Draft(id) != before })
		drafts = append(drafts, o.Agent.Draft(id))
	}
	close(pieces)
	equal(t, fmt.Sprintf("%q", drafts), `["It is " "It is [secret], as " "It is [secret], as planted today. Again: "]`)
	o.Reaches(id, "failed", "cut off")
	lacks(t, fmt.Sprint(must(o.Progress(t.Context(), id, 0, ""))), planted[:10])
}
