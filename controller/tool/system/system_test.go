package system_test

import (
	"runtime"
	"testing"

	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/controller/sandbox"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool/calltest"
	"github.com/charter-controller/charter/controller/tool/system"
	"github.com/charter-controller/charter/schema/schematest"
)

func TestSystemTools(t *testing.T) {
	ada := calltest.Hire(t, schematest.Files{"charter.yaml": schematest.Charter + "timezone: Asia/Tokyo\n"})
	ada.Tools = system.Tools(new(sandbox.Sandbox))
	ada.Want([3]string{"get_time", `{}`, "+09:00"}, [3]string{"system_info", `{}`, runtime.GOOS}, [3]string{"show_notification", `{"message": " "}`, "from 1 to 1000"})

	db, err := store.Open(t.Context(), ada.Layout.State)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	for i := range 21 {
		if err := db.Update(t.Context(), func(tx *store.Tx) error {
			_, err := ada.Bind("show_notification", `{"message": "all\ndone"}`).Commit(tx)
			return err
		}); (err == nil) != (i < 20) {
			t.Fatalf("notice %d: %v", i+1, err)
		}
	}
	if items, err := inbox.Waiting(t.Context(), db, "", 50); len(items) != 20 || items[0].Summary != "ada says: all done" {
		t.Errorf("the inbox has %+v (%v)", items, err)
	}
}
