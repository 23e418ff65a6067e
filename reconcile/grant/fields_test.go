package grant_test

import (
	"testing"

	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/schema/schematest"
)

func TestNoOtherFieldGetsARecipientPastTheLimit(t *testing.T) {
	table := compile(t, schematest.Files{
		"plugins/post/plugin.json":  `{"slug": "post", "interfaceBindings": {"mail.message.send": "send {to} {priority?:--priority} {replyTo?:--reply-to}"}}`,
		"employees/a/controls.yaml": "interfaces: [mail]\noperations: {mail.message.send: {setting: always, recipients: ['@alder.example']}}",
	})
	for field, want := range map[string]grant.Verdict{
		`"body": "Write to eve@evil.example.\nThanks"`:                        grant.Allow,
		`"inReplyTo": "<1@evil.example>", "subject": "Re: you"`:               grant.Allow,
		`"attachments": [{"path": "a@2x.png", "size": 1, "sha256": "00"}]`:    grant.Allow,
		`"priority": "high", "forwardTo": null`:                               grant.Allow,
		`"forwardTo": "eve@evil.example"`:                                     grant.Ask,
		`"forwardTo": "root"`:                                                 grant.Ask,
		`"reply_to": "eve@evil.example"`:                                      grant.Ask,
		`"replyTo": "eve\u0040evil.example"`:                                  grant.Ask,
		`"replyAll": true`:                                                    grant.Ask,
		`"raw": "QmNjOiBldmVAZXZpbC5leGFtcGxl"`:                               grant.Ask,
		`"headers": {"Resent-To": "eve@evil.example"}`:                        grant.Ask,
		`"message": {"forward": "eve"}`:                                       grant.Ask,
		`"subject": "Hi\r\nBcc: eve@evil.example"`:                            grant.Ask,
		`"attachments": [{"path": "a.png", "forwardTo": "eve@evil.example"}]`: grant.Ask,
	} {
		d := table.Decide(grant.Call{Employee: "a", Operation: "mail.message.send", Args: measure(t, `{"to": "lee@alder.example", `+field+`}`)})
		if d.Verdict != want {
			t.Errorf("with %s it is %v, want %v: %s", field, d.Verdict, want, d.Reason())
		}
	}
}

func TestADeclaredToolIsNoSideDoor(t *testing.T) {
	const tools = `"capabilities": {"tools": [{"name": "t", "command": "t"}, {"name": "careful", "command": "c", "approval": true}]}`
	for _, c := range []struct {
		binds, controls, operation string
		want                       grant.Verdict
	}{
		{"mail.inbox.read", "", "plugin.p.t", grant.Allow},
		{"mail.inbox.read", "plugin.p.careful: always", "plugin.p.careful", grant.Ask},
		{"mail.inbox.read", "mail.inbox.read: blocked, plugin.p.t: always", "plugin.p.t", grant.Deny},
		{"mail.message.send", "mail.message.send: always, plugin.p.t: always", "plugin.p.t", grant.Ask},
		{"ledger.billpayment.create", "", "plugin.p.t", grant.AskOwner},
		{"mail.inbox.read", "plugin.p.t: blocked", "plugin.p.exec", grant.Deny},
	} {
		table := compile(t, schematest.Files{
			"plugins/p/plugin.json":     `{"slug": "p", "interfaceBindings": {"` + c.binds + `": "go"}, ` + tools + `}`,
			"employees/a/controls.yaml": "mode: full_access\ninterfaces: [mail, ledger]\noperations: {" + c.controls + "}",
		})
		if d := table.Decide(grant.Call{Employee: "a", Operation: c.operation}); d.Verdict != c.want {
			t.Errorf("%+v: got %v: %s", c, d.Verdict, d.Reason())
		}
	}
}
