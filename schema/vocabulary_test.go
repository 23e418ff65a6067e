package schema_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/schematest"
)

// Published packages use these words, so none may go or change its meaning.
func TestTheSharedVocabulary(t *testing.T) {
	catalog := schematest.Load(t, schematest.Files{}).Catalog
	for name := range strings.FieldsSeq(`ads calendar ci cms deals deploy drive email-marketing esign helpdesk incidents kb
		ledger mail monitoring projects repo reviews sms social telephony timebilling`) {
		if capability, listed := catalog.Capabilities[name]; !listed || capability.Ability {
			t.Errorf("%s isn't a capability that a plugin can provide", name)
		}
	}
	for mark, operations := range map[schema.Mark]string{
		schema.MarkRead:     "mail.inbox.read mail.inbox.search kb.article.search ledger.balance.get",
		schema.MarkChange:   "ads.campaign.pause ci.run.cancel deploy.rollback.execute",
		schema.MarkGated:    "mail.message.send sms.message.send kb.article.create file.content.delete kiln.door.shut",
		schema.MarkCritical: "ledger.billpayment.create esign.document.send layers.company.write authority.grant.grant",
	} {
		for name := range strings.FieldsSeq(operations) {
			if got := catalog.Lookup(name); got.Mark != mark || got.Listed == strings.HasPrefix(name, "kiln.") {
				t.Errorf("%s is %+v, want the mark %s", name, got, mark)
			}
		}
	}
	for definition, want := range map[string]string{
		"#Ability":    "chat file shell web contacts desktop media system",
		"#Department": "accounting sales marketing customer-support people-hr operations executive it legal",
	} {
		if got := strings.Join(schema.Choices(definition), " "); got != want {
			t.Errorf("%s is one of %s", definition, got)
		}
	}
}

func TestAWatchOnACapabilityPrefersAnAccountAndThenGoesByName(t *testing.T) {
	files := schematest.Files{
		"connections/z.yaml": "plugin: yak\nfor: [bo, cy]",
		"connections/a.yaml": "plugin: zebra\nfor: [cy]",
		"connections/m.yaml": "plugin: mail\nfor: [di]",
		"connections/n.yaml": "plugin: ant\nfor: [di]",
	}
	for _, slug := range []string{"ada", "bo", "cy", "di"} {
		files["employees/"+slug+"/AGENT.md"] = "Work."
	}
	for slug, auth := range map[string]string{"bee": "", "cat": "", "mail": `"auth": {"type": "env"},`, "ant": `"auth": {"type": "env"},`, "yak": `"auth": {"type": "env"},`, "zebra": `"auth": {"type": "env"},`} {
		files["plugins/"+slug+"/plugin.json"] = fmt.Sprintf(`{"slug": %q, %s "interfaceBindings": {"mail.message.send": "send"}}`, slug, auth)
	}
	company := schematest.Load(t, files)
	for employee, want := range map[string]string{"ada": "bee", "bo": "yak", "cy": "yak", "di": "mail"} {
		if got := company.WatchProviders(employee, "mail", schema.StageProduction); len(got) == 0 || got[0].Plugin.Slug != want {
			t.Errorf("%s watches %v, want %s", employee, got, want)
		}
	}
	if providers := company.WatchProviders("bo", "ledger", schema.StageProduction); len(providers) > 0 {
		t.Errorf("the ledger is provided by %v", providers)
	}
}
