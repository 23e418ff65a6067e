package connection_test

import (
	"strings"
	"testing"

	"github.com/charter-controller/charter/controller/connection"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/schematest"
)

func TestEachSourceNamesItsToolsAndABlockedOneIsGone(t *testing.T) {
	files := schematest.Files{
		"employees/ada/agent.json":    `{"requires": {"interfaces": ["mail"]}, "tools": [{"name": "note", "path": "/notes"}]}`,
		"employees/ada/controls.yaml": "operations: {mcp.files.erase: blocked}",
		"plugins/post/plugin.json":    `{"slug": "post", "interfaceBindings": {"mail.message.send": "send"}}`,
		"connections/shop.yaml":       "app: {url: \"http://127.0.0.1\"}\nfor: [ada]",
		"connections/files.yaml":      "mcp: {url: \"http://127.0.0.1\"}\nfor: [ada]",
		"pins/files.json":             `{"tools": {"list": {"name": "list", "inputSchema": {"type": "object"}}, "erase": {"name": "erase", "inputSchema": {"type": "object"}}}}`,
	}
	built, err := revision.Build(t.Context(), files.Tree(), nil)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, tool := range connection.Tools(built, "ada", schema.StageProduction) {
		names = append(names, tool.Name)
	}
	if got := strings.Join(names, " "); got != "app__shop__note mail_message_send mcp__files__list plugin__post" {
		t.Errorf("ada is offered %s", got)
	}
}
