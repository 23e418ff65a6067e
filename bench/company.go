package main

import (
	"bytes"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// company is a generated repository, with a home folder of its own.
type company struct {
	home, dir, bin string
	size           int
}

// newCompany makes one in which no two employees have the same files, each has
// three triggers and hears one other's event, and everyone may message everyone.
func newCompany(home, bin string, size int) *company {
	c := &company{home, home, bin, size}
	check(os.MkdirAll(home, 0o700))
	c.run("charter", "init", "company", "--owner", "dana", "--minimal")
	c.dir = filepath.Join(home, "company")
	check(os.CopyFS(filepath.Join(c.dir, "plugins"), os.DirFS("../company-template/plugins")))
	c.write("connections/books.yaml", "plugin: ledger\nfor: everyone\n")
	c.write("company/laws/transfers.md", "---\nlaw: No one moves money between accounts\nceiling: [ledger.transfer.create]\n---\n")
	random := rand.New(rand.NewPCG(1, uint64(size)))
	for i := range size {
		folder := "employees/" + slug(i)
		c.write(folder+"/AGENT.md", fmt.Sprintf("---\nname: Clerk %d\ndescription: Looks after desk %[1]d.\n---\n\n%s", i,
			strings.Repeat(fmt.Sprintf("You check each entry for desk %d twice, and say what you found.\n", i), 5+random.IntN(20))))
		c.write(folder+"/agent.json", fmt.Sprintf(agent, i, random.IntN(60), random.IntN(24), random.IntN(size)))
		c.write(folder+"/controls.yaml", fmt.Sprintf(controls, 1000+random.IntN(90_000), 1+random.IntN(50)))
	}
	c.run("git", "add", "-A")
	c.run("git", "-c", "gc.auto=0", "commit", "-qm", "Hire")
	c.run("git", "gc", "-q")
	return c
}

func slug(i int) string { return fmt.Sprintf("clerk-%05d", i) }

const agent = `{
  "requires": {"interfaces": ["ledger", "calendar"]},
  "ceiling": {"ledger.refund.create": "approval"},
  "inputs": [{"key": "desk", "label": "Desk", "type": "number", "default": %[1]d}],
  "workflows": {
    "close": {
      "description": "Close the day for desk %[1]d.",
      "trigger": {"type": "schedule", "cron": "%[2]d %[3]d 1 1 *"},
      "activities": [
        {"id": "read", "type": "operation", "params": {"operation": "ledger.balance.get", "input": {"account": "expenses:desk-{{inputs.desk}}"}}},
        {"id": "keep", "type": "command", "params": {"command": "tee -a desk-%[1]d.log", "stdin": "nodes.read"}}
      ],
      "emit": "desk-%[1]d.closed"
    },
    "report": {
      "trigger": {"type": "webhook"},
      "activities": [{"id": "keep", "type": "command", "params": {"command": "tee -a reports-%[1]d.log", "stdin": "inputs._webhook_payload"}}]
    },
    "follow": {
      "description": "Record what a neighbouring desk reports.",
      "trigger": {"type": "event", "sources": ["desk-%[4]d.closed"]},
      "activities": [
        {"id": "any", "type": "condition", "params": {"expression": "inputs._event_payload.totalCents > %[1]d"}},
        {"id": "bill", "type": "operation", "params": {"operation": "ledger.bill.create", "input": {"vendor": "Desk %[4]d", "amountCents": "{{inputs._event_payload.totalCents}}"}}}
      ]
    }
  }
}
`

const controls = `department: accounting
operations:
  ledger.bill.create: {setting: always, max_cents: %d, max_per_day: %d}
  ledger.period.*: blocked
  calendar.event.create: approval
`

func (c *company) write(path, content string) {
	path = filepath.Join(c.dir, path)
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	check(os.WriteFile(path, []byte(content), 0o644))
}

func (c *company) replace(path, old, replacement string) {
	content := string(must(os.ReadFile(filepath.Join(c.dir, path))))
	if !strings.Contains(content, old) {
		log.Panicf("%s has no %q", path, old)
	}
	c.write(path, strings.Replace(content, old, replacement, 1))
}

func (c *company) command(words ...string) *exec.Cmd {
	program := words[0]
	if program == "charter" {
		program = filepath.Join(c.bin, program)
	}
	cmd := exec.Command(program, words[1:]...)
	cmd.Dir, cmd.Env = c.dir, []string{"HOME=" + c.home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	return cmd
}

// expect runs a command that must end with a code, and print a text.
func (c *company) expect(code int, text string, words ...string) *os.ProcessState {
	cmd := c.command(words...)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code || !bytes.Contains(output, []byte(text)) {
		log.Panicf("%.200q: %v\n%.2000s", words, err, output)
	}
	return cmd.ProcessState
}

func (c *company) run(words ...string) *os.ProcessState { return c.expect(0, "", words...) }
