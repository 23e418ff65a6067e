package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// modelKey is the variable that the template's model takes its key from.
const modelKey = "ANTHROPIC_API_KEY"

func (d *demo) tell(ctx context.Context) error {
	// The story spends no one's money, and is the same for everyone. What follows it may use the key.
	defer os.Setenv(modelKey, os.Getenv(modelKey))
	os.Unsetenv(modelKey)

	const controls = "employees/bookkeeper/controls.yaml"
	d.printf("A company of four is live at %s, from the repository in %s.\n", d.controller.URL, d.company)
	d.say("1. Work arrives by itself. What reaches an outsider or the books waits for you.")
	d.postForm(ctx, "ann@example.com", "What would 200 mugs cost?")
	d.await(ctx, "acknowledge", 1)
	d.dropInvoice("acme.txt", "Vendor: Acme Paper", "Number: A-1001", "Total: 42.05")
	d.await(ctx, "record-bill", 1)
	d.run(ctx, true, "charter", "inbox")
	d.approve(ctx, "ledger.bill.create")

	d.say("2. Anyone who may push can take authority away. It is live before git returns.")
	d.commit(ctx, controls, "create: approval", "create: blocked", "Block new bills")
	d.run(ctx, true, "git", "push", "--quiet")
	d.run(ctx, true, "charter", "run", "receptionist", "take-bill", "--input", "vendor=Acme", "--input", "amountCents=1300")
	d.showBill(ctx, 2)

	d.say("3. Authority grows only with an owner's sign-off.")
	d.commit(ctx, controls, "create: blocked", "create: {setting: always, max_cents: 10000}", "Record small bills unasked")
	d.run(ctx, false, "git", "push", "--quiet")
	d.run(ctx, true, "charter", "sign", "--key", "../key", "--yes")
	d.run(ctx, true, "git", "push", "--quiet")
	d.dropInvoice("birch.txt", "Vendor: Birch Couriers", "Number: 77", "Total: 18.50")
	d.showBill(ctx, 3)
	return d.failure
}

func (d *demo) suggest(leaving bool) {
	d.say("Three things to try:")
	d.printf("  export PATH=%s:$PATH; cd %s\n", shellQuote(filepath.Dir(d.self)), shellQuote(d.company))
	if leaving {
		d.printf("  charter serve --host . --state ../state --listen %s &\n", strings.TrimPrefix(d.controller.URL, "http://"))
		d.printf("  charter login %s --key ../key\n", d.controller.URL)
	}
	d.printf(`
  1. Send a bill that is past the limit, and answer it and the closer:
       charter run receptionist take-bill --input amountCents=25000; charter inbox
  2. Edit employees/bookkeeper/controls.yaml (try a typo too), and then:
       charter plan; git commit -am "Try it"; git push
  3. If the controller was started with %s set, talk to someone:
       charter chat bookkeeper "What do we owe?"
`, modelKey)
	if !leaving {
		d.say("The controller goes on running, so use another terminal. Ctrl-C stops it.")
	}
}

func (d *demo) postForm(ctx context.Context, email, message string) {
	if d.failure != nil {
		return
	}
	d.printf("# %s writes in the website's form: %s\n", email, message)
	form := strings.NewReader(url.Values{"email": {email}, "message": {message}}.Encode())
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, d.controller.URL+"/hooks/receptionist/take-form", form)
	if d.failure = err; err != nil {
		return
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := http.DefaultClient.Do(request)
	if d.failure = err; err != nil {
		return
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusAccepted {
		d.failure = fmt.Errorf("the form was answered with %s", response.Status)
	}
}

func (d *demo) dropInvoice(name string, lines ...string) {
	if d.failure != nil {
		return
	}
	d.printf("# %s lands in the invoices folder: %s\n", name, strings.Join(lines, " / "))
	folder := filepath.Join(d.state, "workspaces", "bookkeeper", "invoices")
	d.failure = errors.Join(os.MkdirAll(folder, 0o700), os.WriteFile(filepath.Join(folder, name), []byte(strings.Join(lines, "\n")+"\n"), 0o600))
}

func (d *demo) approve(ctx context.Context, operation string) {
	if d.failure != nil {
		return
	}
	items, err := d.controller.Inbox(ctx)
	for _, item := range items {
		if item.Operation == operation {
			d.run(ctx, true, "charter", "approve", item.ID)
			return
		}
	}
	d.failure = errors.Join(fmt.Errorf("no one asked about %s", operation), err)
}

// showBill says what came of the nth bill that reached the bookkeeper.
func (d *demo) showBill(ctx context.Context, nth int) {
	if r := d.await(ctx, "record-bill", nth); d.failure == nil {
		d.printOutcome(r)
	}
}
