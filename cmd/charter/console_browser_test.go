//go:build servers

package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/charter-controller/charter/controller/model/modeltest"
)

var screenshots = flag.String("screenshots", "", "a folder for pictures of the console's pages")

// browser is a real Chromium. Anything on its console, such as a script's error or a breach of the content security policy, fails the test.
type browser struct {
	t   *testing.T
	ctx context.Context
	url string
}

func startBrowser(t *testing.T, address string) *browser {
	ctx, cancel := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(succeeded(exec.LookPath("chromium"))(t)), chromedp.NoSandbox, chromedp.DisableGPU, chromedp.WSURLReadTimeout(patience))...)
	ctx, _ = chromedp.NewContext(ctx)
	messages := chromedp.Console(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			} else if message.Type != chromedp.ConsoleDebug {
				t.Errorf("the browser says of %s: %s", message.URL, message)
			}
		}
	})
	t.Cleanup(func() { cancel(); listening.Wait() })
	b := &browser{t, ctx, address}
	b.resize(desktop)
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatalf("%v, on a page that says:\n%s", err, evaluate[string](b, "document.body.innerText"))
	}
}

func evaluate[T any](b *browser, expression string) T {
	b.t.Helper()
	return succeeded(chromedp.Run(b.ctx, chromedp.Evaluate[T](expression)))(b.t)
}

func (b *browser) open(path string) { b.t.Helper(); b.do(chromedp.Navigate(b.url + path)) }

// press clicks what leads to another page, and waits for that.
func (b *browser) press(selector string) {
	b.t.Helper()
	b.leave(chromedp.Click(chromedp.CSS(selector)))
}

func (b *browser) leave(by chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	b.do(func(ctx context.Context, _ *chromedp.Target) (chromedp.Void, error) {
		_, err := chromedp.RunResponse(ctx, by)
		return chromedp.Void{}, err
	})
}

func (b *browser) text() string { return evaluate[string](b, "document.body.innerText") }

func (b *browser) await(condition string) {
	b.t.Helper()
	eventually(b.t, condition, func() bool { return evaluate[bool](b, "Boolean("+condition+")") })
}

type screen struct {
	name, scheme  string
	width, height int64
}

var desktop, phone = screen{"desktop", "light", 1200, 760}, screen{"phone", "dark", 375, 760}

func (b *browser) resize(to screen) {
	b.t.Helper()
	succeeded(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: to.scheme}},
	}))(b.t)
	b.do(chromedp.EmulateViewport(to.width, to.height))
}

// look wants the page to fit each screen, and takes its picture if those are asked for.
func (b *browser) look(name string) {
	b.t.Helper()
	for _, s := range []screen{phone, desktop} {
		b.resize(s)
		if over := evaluate[int](b, "document.documentElement.scrollWidth - innerWidth"); over > 0 {
			b.t.Errorf("%s is %d pixels too wide for a %s", name, over, s.name)
		}
		if *screenshots != "" {
			picture := succeeded(chromedp.Run(b.ctx, chromedp.FullScreenshot(100)))(b.t)
			if err := os.WriteFile(filepath.Join(*screenshots, name+"-"+s.name+".png"), picture, 0o644); err != nil {
				b.t.Fatal(err)
			}
		}
	}
}

func (b *browser) signIn(p *person) {
	b.t.Helper()
	b.open("/signin?code=" + codeIn(b.t, b.url, p.must("charter", "open", "--print")))
	b.look("signin")
	b.leave(chromedp.KeyEvent("\r")) // its button has the focus
}

// heldStream keeps a model's reply from ending until it is let go.
type heldStream struct {
	http.ResponseWriter
	letGo <-chan struct{}
}

func (h heldStream) Flush() { h.ResponseWriter.(http.Flusher).Flush() }

func (h heldStream) Write(event []byte) (int, error) {
	if bytes.Contains(event, []byte("content_block_stop")) {
		h.Flush()
		<-h.letGo
	}
	return h.ResponseWriter.Write(event)
}

func TestAnOwnerRunsTheCompanyInChromium(t *testing.T) {
	t.Parallel()
	dana := foundTemplate(t)
	dana.replace("charter.yaml", `name: "company"`, "name: Alder Pottery")
	dana.commit("Name the company")
	s := dana.host()
	b := startBrowser(t, s.url)
	b.signIn(dana)

	// Asks show with no reload, and one that is answered elsewhere keeps its place.
	evaluate[bool](b, "window.sameDocument = true")
	s.deliverMail("From: bo@example.com\nSubject: Forty mugs\n\nCould you make forty mugs for our cafe by March?\n")
	letter, bill, other := dana.awaitItem("closer asks", "bo@example.com"), dana.askForBill("Birch Clay Supply", 18450), dana.askForBill("Acme Paper", 4205)
	b.await(fmt.Sprintf("document.getElementById(%q)", other.ID))
	contains(t, b.text(), "Re: Forty mugs", "184.50", "Why it asks")
	dana.must("charter", "approve", other.ID)
	b.await(fmt.Sprintf("document.getElementById(%q).inert && window.sameDocument", other.ID))
	b.look("inbox-live")

	stream, letGo := context.WithCancel(t.Context())
	defer letGo()
	script := modeltest.Handler(func(modeltest.Request) modeltest.Reply {
		return modeltest.Say("Two things today:\n\n- **Bo** asked about forty mugs, and has our first reply.\n- Birch Clay Supply's bill for 184.50 is in the books.")
	})
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { script.ServeHTTP(heldStream{w, stream.Done()}, r) }))
	t.Cleanup(model.Close)
	dana.replace("charter.yaml", `model: claude-sonnet-4-5, key: "env:ANTHROPIC_API_KEY"`, fmt.Sprintf("model: scripted, url: %q", model.URL))
	dana.deploy("Use a model of our own")
	eventually(t, "only the asks wait", func() bool { return len(succeeded(dana.api().Inbox(t.Context()))(t)) == 2 })
	b.open("/")
	b.look("inbox")
	b.do(chromedp.KeyEvent("\t"))
	contains(t, evaluate[string](b, "document.activeElement.textContent + getComputedStyle(document.activeElement).outlineStyle"), "Skip to the contentsolid")

	b.press("#" + letter.ID + " [value=approved]")
	eventually(t, "the mail is sent", func() bool { return strings.Contains(s.sentMail(), "bo@example.com") })

	b.do(chromedp.Click(chromedp.CSS("#" + bill.ID + " summary")))
	b.look("always")
	b.press("#" + bill.ID + " [value=always]")
	dana.must("git", "pull", "-q")
	contains(t, b.text(), "The change is live, in commit "+dana.head()[:7])
	contains(t, dana.must("git", "show"), "max_cents: 18450", "+signer: dana")
	eventually(t, "the bill is in the books", func() bool { return strings.Contains(s.books(), "184.50") })
	b.open("/changes")
	b.press("tbody a")
	contains(t, b.text(), dana.head()[:7], "up to 184.50")
	b.look("revision")

	b.open("/employees/closer/controls")
	b.press(`form:has([value="mail.message.send"]) [value=blocked]`)
	contains(t, b.text(), "narrows")
	b.look("control-plan")
	b.press(`[action="/controls"] button`)
	dana.must("git", "pull", "-q")
	contains(t, dana.read("employees/closer/controls.yaml"), "mail.message.send: blocked")

	b.open("/chat/coordinator")
	b.leave(chromedp.SendKeys(chromedp.CSS("textarea"), "What came in today?\r"))
	b.await(`/in the books[^]*is working/.test(document.body.innerText)`)
	letGo()
	b.await(`/in the books/.test(document.body.innerText) && !/is working/.test(document.body.innerText)`)
	b.look("chat")

	dana.visit(s.url).post("/memory", formOf("employee", "bookkeeper", "text", "Birch Clay Supply bills on the first of the month."))
	for name, path := range map[string]string{
		"employees": "/employees", "employee": "/employees/bookkeeper", "workflows": "/employees/receptionist/workflows", "controls": "/employees/bookkeeper/controls",
		"memory": "/employees/bookkeeper/memory", "permissions": "/permissions", "permission": "/permissions/bookkeeper/ledger.bill.create",
		"handoffs": "/permissions/handoffs", "neighbours": "/permissions/handoffs?employee=bookkeeper", "changes": "/changes", "runs": "/runs", "run": "/runs/" + bill.Run,
		"audit": "/audit", "chats": "/chat", "team": "/chat/office", "market": "/market", "account": "/account",
	} {
		b.open(path)
		b.look(name)
	}

	b.open("/market?q=site-monitor")
	b.press("[name=code]")
	b.look("proposal")
	b.press("[value=approved]")
	b.open("/employees/site-monitor/workflows")
	b.press(`[action="/pause"] [value="*"]`)
	contains(t, b.text(), "dana paused the company")
	b.look("paused")
}

func TestAnOwnerSignsAHeldChangeInChromium(t *testing.T) {
	t.Parallel()
	dana := found(t)
	b := startBrowser(t, dana.follow(dana.pushToBare()).url)
	b.signIn(dana)
	dana.replace(bookkeeperControls, "create: approval", "create: always")
	dana.commit("Record bills without asking")
	dana.must("git", "push", "-q")
	dana.try("charter", "sync")
	b.open("/changes")
	b.look("held")
	b.press(`[href^="/changes/review"]`)
	contains(t, b.text(), "widens", "record a bill")
	b.do(chromedp.Click(chromedp.CSS("summary")))
	b.look("review")
	b.press(`[action="/changes/sign"] button`)
	if contains(t, b.text(), "Signed. The change is live"); dana.takeBill(100).State != "succeeded" {
		t.Fatal("the grant isn't in force")
	}
}

func TestAThousandEmployeesFitInChromium(t *testing.T) {
	t.Parallel()
	dana, c := hostCrowd(t, 1000)
	b := startBrowser(t, c.URL())
	b.signIn(dana)
	for name, path := range map[string]string{"permissions": "/permissions", "handoffs": "/permissions/handoffs", "neighbours": "/permissions/handoffs?employee=Clerk+9"} {
		b.open(path)
		b.look("crowd-" + name)
		if parts := evaluate[int](b, "document.querySelectorAll('*').length"); parts > 3000 {
			t.Errorf("%s has %d elements", path, parts)
		}
	}
}
