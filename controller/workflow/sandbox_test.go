package workflow_test

import (
	"testing"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/sandbox"
)

func TestNothingRunsWithoutASandbox(t *testing.T) {
	o := open(t, "operations: {mail.message.send: approval}", map[string]string{
		"note": steps(sh("write", "echo ran | tee proof")),
		"send": steps(mail("send", "hello")),
	})
	accepted := o.Launch("send")
	ask := o.Items(1)[0]
	o.Crash()
	o.Options.Sandbox = &sandbox.Sandbox{}
	o.Boot()

	_, err := o.Start(t.Context(), dana, client.RunRequest{Employee: "ada", Workflow: "note"})
	if err == nil {
		t.Fatal("a command's workflow was started")
	}
	contains(t, err.Error(), "no sandbox")
	o.Reply(ask, "approved", "")
	o.Reaches(accepted, "failed", "no sandbox")
	equal(t, o.File("proof")+o.File("calls"), "")
}
