package file_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/charter-controller/charter/controller/secret"
	"github.com/charter-controller/charter/controller/tool/calltest"
	"github.com/charter-controller/charter/controller/tool/file"
	"github.com/charter-controller/charter/schema/schematest"
)

type call = [3]string

func hire(t *testing.T) *calltest.Ada {
	ada := calltest.Hire(t, schematest.Files{"employees/ada/agent.json": `{"workflows": {"job": {"trigger": {"type": "folder", "path": "in"},
		"activities": [{"id": "do", "type": "command", "params": {"command": "true"}}]}}}`})
	secrets := secret.NewStore(nil, ada.Layout.State)
	secrets.Remember("hunter2-hunter2")
	ada.Tools = file.Tools(ada.Layout, secrets)
	return ada
}

func TestFileTools(t *testing.T) {
	ada := hire(t)
	home := ada.Layout.Workspace(ada.Desk)
	ada.Put("in/scan", "scanned")
	ada.Put("token", "hunter2-hunter2")
	ada.Put(ada.Layout.Key(), "the key")
	if err := errors.Join(os.Symlink("../..", home+"/up"), os.Symlink("in", home+"/alias"), syscall.Mkfifo(home+"/pipe", 0o600)); err != nil {
		t.Fatal(err)
	}
	ada.Want(
		call{"write_file", `{"path": "a/b.txt", "content": "one\ntwo\ntwo\n"}`, "a/b.txt was written"},
		call{"edit_file", `{"path": "a/b.txt", "old_text": "two", "new_text": "2"}`, "2 times"},
		call{"edit_file", `{"path": "a/b.txt", "old_text": "six", "new_text": "6"}`, "isn't in it"},
		call{"edit_file", `{"path": "a/b.txt", "old_text": "two", "new_text": "2", "replace_all": true}`, "was edited"},
		call{"read_file", `{"path": "a/b.txt"}`, "one\n2\n2\n"},
		call{"read_file", `{"path": "a/b.txt", "offset": 99}`, "from 0 to 8"},
		call{"list_files", `{}`, "a/\nalias (not a plain file)\nin/\n"},
		call{"list_files", `{"recursive": true, "name": "*.txt"}`, "a/b.txt (8 bytes)"},
		call{"search_files", `{"pattern": "^2$"}`, "a/b.txt:2: 2\na/b.txt:3: 2\n"},
		call{"search_files", `{"pattern": "("}`, "missing closing"},
		call{"delete_file", `{"path": "a"}`, "not empty"},
		call{"delete_file", `{"path": "a/b.txt"}`, "was deleted"},
		call{"read_file", `{"path": "a/b.txt"}`, "no such file"},

		call{"read_file", `{"path": "../../controller.key"}`, "outside"},
		call{"read_file", `{"path": "up/controller.key"}`, "escapes"},
		call{"list_files", `{"path": "up"}`, "escapes"},
		call{"search_files", `{"pattern": "the key|hunter"}`, "Nothing was found"},
		call{"edit_file", `{"path": "token", "old_text": "-", "new_text": " "}`, "secret"},
		call{"read_file", `{"path": "pipe"}`, "plain file"},
		call{"write_file", `{"path": "pipe", "content": ""}`, "plain file"},
		call{"write_file", `{"path": "in/new", "content": ""}`, "watches"},
		call{"write_file", `{"path": "alias/new", "content": ""}`, "is a link"},
		call{"delete_file", `{"path": "in/scan"}`, "watches"},
	)
}

func TestContextsShareOnlyWatchedFolders(t *testing.T) {
	ada := hire(t)
	common := ada.Layout.Common("ada")
	ada.Put("in/scan", "scanned")
	ada.Put("old", "from before")
	ada.Desk.Context = "../smith"
	ada.Put("notes", "private")
	smith := ada.Layout.Workspace(ada.Desk)
	ada.Desk.Context = "jones"
	at := func(path string) string { return fmt.Sprintf(`{"path": %q}`, path) }
	ada.Want(
		call{"read_file", at("notes"), "no such file"},
		call{"read_file", at(smith + "/notes"), "outside"},
		call{"read_file", at(common + "/old"), "outside"},
		call{"read_file", at(common + "/in/scan"), "scanned"},
		call{"list_files", `{}`, common + "/in/ (a watched folder)"},
		call{"delete_file", at(common + "/in/scan"), "watches"},
	)
	if err := errors.Join(os.RemoveAll(common+"/in"), os.Symlink(smith, common+"/in")); err != nil {
		t.Fatal(err)
	}
	ada.Want(call{"read_file", at(common + "/in/notes"), "outside"})
}

func TestEditsAtOnceAllStand(t *testing.T) {
	ada := hire(t)
	ada.Put("list", "END")
	var edits sync.WaitGroup
	for range 10 {
		edits.Go(func() { ada.Call("edit_file", `{"path": "list", "old_text": "END", "new_text": "xEND"}`) })
	}
	edits.Wait()
	ada.Want(call{"read_file", `{"path": "list"}`, strings.Repeat("x", 10) + "END"})
}
