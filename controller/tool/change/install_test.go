package change_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/charter-controller/charter/reconcile/hire/market"
)

// listMarket publishes one employee and one workflow in a git repository that the company lists, and returns their codes.
func (o *office) listMarket() (employee, workflow string) {
	shop := &office{t: o.t, dir: o.t.TempDir()}
	shop.git("init", "-q", "-b", "main")
	shop.write("clerk/AGENT.md", "---\nname: clerk\ndescription: Files.\n---\nFile the bills.\n")
	shop.write("clerk/manifest.json", `{"name": "clerk", "version": "1.0.0", "description": "Files."}`)
	shop.write("tally/workflow.json", `{"name": "tally", "version": "1.0.0", "description": "Count the bills."}`)
	publish := func(folder string) string {
		published := must(market.Publish(must(market.ReadFolder(filepath.Join(shop.dir, folder))), shop.dir, "accounting"))
		for path, content := range published.Files {
			shop.write(path, string(content))
		}
		return published.Code
	}
	employee, workflow = publish("clerk"), publish("tally")
	shop.commit()
	o.write("charter.yaml", o.git("show", "HEAD:charter.yaml")+fmt.Sprintf("\nmarketplaces: [%q]\n", "file://"+shop.dir))
	o.commit()
	return employee, workflow
}

func TestPackagesAreInstalledAndRemovedByProposal(t *testing.T) {
	o := found(t, 1)
	employee, workflow := o.listMarket()
	o.hosted()

	id := o.propose("hire_employee", `{"code": "`+employee+`"}`)
	o.says(o.waiting()[0].Text(1000), "Install the employee clerk", "clerk needs")
	o.accept(id)
	o.says(o.file("employees/clerk/AGENT.md"), "File the bills.")

	for _, slug := range []string{"ann", "bob"} {
		o.accept(o.propose("install_workflow", `{"code": "`+workflow+`", "employee": "`+slug+`"}`))
		o.says(o.live().Company.Employee(slug).Workflow("tally").Description, "Count the bills.")
	}
	o.accept(o.propose("set_workflow_enabled", `{"workflow": "tally", "enabled": false}`))
	o.accept(o.propose("uninstall_workflow", `{"id": "`+workflow+`"}`))
	o.accept(o.propose("retire_employee", `{"employee": "clerk"}`))
	if c := o.live().Company; len(c.Workflows)+len(c.Packages)+len(c.Employee("bob").Workflows) > 0 || o.file("employees/ann/agent.json") != annWiring {
		t.Fatalf("left behind: %v, %v\n%s", c.Workflows, c.Packages, o.file("employees/ann/agent.json"))
	}
}
