package plan_test

import (
	"testing"

	"github.com/charter-controller/charter/schema/schematest"
)

// In production the watch runs on post, though its name is that of the plugin which staging has.
func TestAWatchIsJudgedOnThePluginOfEveryStage(t *testing.T) {
	plugin := func(slug, command string) string {
		return `{"slug": "` + slug + `", "auth": {"type": "env"}, "interfaceBindings": {"mail.inbox.read": "read"},
			"events": [{"name": "new", "command": "` + command + `"}, {"name": "any", "command": "all", "multiplexed": true}]}`
	}
	const requires = `"requires": {"interfaces": ["mail"], "plugins": ["mail"]}`
	base := schematest.Files{
		"plugins/mail/plugin.json":    plugin("mail", "purge"),
		"plugins/post/plugin.json":    plugin("post", "follow"),
		"connections/real.yaml":       "plugin: post\nfor: [ann]",
		"connections/trial.yaml":      "plugin: mail\nfor: [ann]\nstages: [staging]",
		"employees/ann/agent.json":    "{" + requires + "}",
		"employees/ann/controls.yaml": "accepts_from: []\noperations: {chat.*: blocked}",
		"employees/bob/agent.json":    `{"workflows": {"w": {"trigger": {"type": "event", "sources": ["post.new"]}, "description": "Text."}}}`,
		"employees/bob/controls.yaml": "accepts_from: []\ninterfaces: [sms]\noperations: {sms.message.send: always}",
	}
	for watch, needsSignoff := range map[string]bool{
		`"event": "new"`:                       true,
		`"event": "any"`:                       true,
		`"event": "other", "command": "purge"`: true,
		`"event": "other", "command": "all"`:   false,
	} {
		p := compare(t, base, schematest.Files{
			"employees/ann/agent.json": "{" + requires + `, "workflows": {"w": {"trigger": {"type": "watch", "plugin": "mail", ` + watch + `}, "description": "Read."}}}`,
		})
		if (p.Unsigned() > 0) != needsSignoff {
			t.Errorf("a watch with %s:\n%s", watch, p.Text())
		}
	}
}
