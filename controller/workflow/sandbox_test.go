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
	accepted := o.start("send")
	ask := o.items(1)[0]
	o.cutOff()
	o.options.Sandbox = &sandbox.Sandbox{}
	o.boot()

	_, err := o.Start(t.Context(), dana, client.RunRequest{Employee: "ada", Workflow: "note"})
	if err == nil {
		t.Fatal("a command's workflow was started")
	}
	contains(t, err.Error(), "no sandbox")
	o.answer(ask, "approved", "")
	o.reaches(accepted, "failed", "no sandbox")
	equal(t, o.file("proof")+o.file("calls"), "")
}
