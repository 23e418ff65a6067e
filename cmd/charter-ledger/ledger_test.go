package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"
)

// The test binary doubles as the program, for tests that need real processes.
func TestMain(m *testing.M) {
	if os.Getenv("BE_CHARTER_LEDGER") != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// A folder is one LEDGER_DIR.
type folder string

func newFolder(t testing.TB, journal string) folder {
	dir := t.TempDir()
	if journal != "" {
		if err := os.WriteFile(filepath.Join(dir, journalName), []byte(journal), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return folder(dir)
}

func (f folder) text() string {
	content, _ := os.ReadFile(filepath.Join(string(f), journalName))
	return string(content)
}

func (f folder) try(command string, more ...string) (string, error) {
	var out strings.Builder
	err := run(append(strings.Fields(command), more...), []string{"LEDGER_DIR=" + string(f), "LEDGER_FILE=/elsewhere", "LEDGER_BIN=/bin/charter-ledger"}, &out)
	return out.String(), err
}

func call[T any](t failer, f folder, command string, more ...string) (result T) {
	t.Helper()
	out, err := f.try(command, more...)
	if err == nil {
		err = json.Unmarshal([]byte(out), &result)
	}
	if err != nil {
		t.Fatalf("%s %q: %v", command, more, err)
	}
	return result
}

func byHand(t testing.TB) string {
	content, err := os.ReadFile("testdata/by-hand.journal")
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestAMonthOfBooks(t *testing.T) {
	f := newFolder(t, "")
	const first = `{"id":"bill-1","vendor":"Acme","amountCents":5000,"currency":"USD","date":"2027-01-05","number":"A-1","due":"2027-02-05","category":"paper"}`
	const create = "bill create --vendor Acme --amountCents 5000 --number A-1 --date 2027-01-05 --due 2027-02-05 --category paper --key k1"
	for _, step := range []struct{ command, want, refusal string }{
		{command: "bill search", want: `{"results":[],"total":0}`},
		{command: "balance get --account assets:bank", want: `"balanceCents":0`},
		{command: create, want: first},
		{command: "bill create --vendor Acme --amountCents 1 --key k1", refusal: "other arguments"},
		{command: "bill create --vendor ACME --amountCents 1 --number a-1", refusal: `books.journal:1: bill "a-1" of "Acme" is already recorded`},
		{command: "bill create --vendor Birch --amountCents 700 --number A-1 --date 2027-01-06", want: `"id":"bill-2"`},
		{command: "bill create --vendor ACME --amountCents 3000 --date 2027-01-07 --memo=-toner", want: `"vendor":"ACME"`},
		{command: "billpayment create --vendor Acme --amountCents 8001", refusal: "80.01 USD is more than the 80.00 USD owed"},
		{command: "billpayment create --vendor Acme --amountCents 3001 --bill bill-3", refusal: "more than the 30.00 USD owed"},
		{command: "billpayment create --vendor Acme --amountCents 1 --bill bill-2", refusal: "has no bill"},
		{command: "billpayment create --vendor Nobody --amountCents 1", refusal: "more than the 0.00 USD owed"},
		{command: "billpayment create --vendor Acme --amountCents 1000 --bill bill-3 --date 2027-01-10", want: `"bill":"bill-3"`},
		{command: "billpayment create --vendor acme --amountCents 5500 --date 2027-01-11", want: `"id":"billpayment-2"`},
		{command: "billpayment create --vendor Acme --amountCents 1 --bill A-1", refusal: "more than the 0.00 USD owed"},
		{command: create, want: first},
		{command: "bill search --vendor acme --status open", want: `"memo":"-toner","status":"open","owedCents":1500}],"total":1}`},
		{command: "bill search --limit 1 --since 2027-01-06", want: `"owedCents":1500}],"total":2}`},
		{command: "invoice create --customer Cedar --amountCents 90000 --number 1001 --date 2027-01-12", want: `"id":"invoice-1","customer":"Cedar"`},
		{command: "payment apply --customer Cedar --amountCents 90001", refusal: "more than the 900.00 USD owed"},
		{command: "payment apply --customer Cedar --amountCents 90000 --invoice 1001 --date 2027-01-20", want: `"invoice":"invoice-1"`},
		{command: "invoice search --number 1001", want: `"status":"paid","owedCents":0}],"total":1}`},
		{command: "balance get --account assets:bank", want: `"account":"assets:bank","balanceCents":83500,"currency"`},
		{command: "balance get --account assets --asOf 2027-01-10", want: `"account":"assets","balanceCents":-1000,`},
		{command: "balance get --account asset", refusal: `no account "asset"`},
		{command: "account list --account liabilities", want: `[{"account":"liabilities:payable:Acme","balanceCents":-1500},{"account":"liabilities:payable:Birch","balanceCents":-700}]`},
		{command: "transaction search --account assets:bank --query ACME --until 2027-01-10", want: `{"account":"assets:bank","amountCents":-1000}]}],"total":1}`},

		{command: "bill", refusal: "usage"},
		{command: "bill create --amountCents 1 --vendor=", refusal: "--vendor is required"},
		{command: "bill create --vendor A --amountCents 0", refusal: "whole number"},
		{command: "bill create --vendor A --amountCents=-5", refusal: "whole number"},
		{command: "bill create --vendor A --amountCents 12.50", refusal: "whole number"},
		{command: "bill create --vendor A --amountCents 1000000000000", refusal: "whole number"},
		{command: "bill create --vendor A --amountCents 1 --amountCents 900", refusal: "given twice"},
		{command: "bill create --vendor A --amountCents 1 --date 2027-02-30", refusal: "must be a date"},
		{command: "bill create --vendor A --amountCents 1 --currency EUR", refusal: "this command takes"},
		{command: "bill create --vendor A B --amountCents 1", refusal: `unexpected argument "B"`},
		{command: "bill create --amountCents 1 --vendor " + strings.Repeat("a", maxName+1), refusal: "longer than"},
	} {
		before := f.text()
		out, err := f.try(step.command)
		if step.refusal == "" && (err != nil || !strings.Contains(out, step.want)) {
			t.Errorf("%s\n got %s%v\nwant %s", step.command, out, err, step.want)
		}
		if step.refusal != "" && (err == nil || !strings.Contains(err.Error(), step.refusal) || out != "" || f.text() != before) {
			t.Errorf("%s\n got %s%v\nwant nothing written, and the error %s", step.command, out, err, step.refusal)
		}
	}
}

func awkwardText() *rapid.Generator[string] {
	pieces := rapid.SampledFrom([]string{
		"\n", "\r", "\t", " ", "  ", "\u00a0", "\u2028", ";", "|", " | ", ":", ",", "[2020-01-01]", "(", ")", "*", "!", "#", "%", "%41", "=", "-",
		"é", "a", "5 USD", "date:", "id: bill-9", "\n    assets:bank  5.00 USD",
	})
	return rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOfN(pieces, 1, 6).Draw(t, "pieces"), "")
	}).Filter(func(text string) bool { return strings.TrimSpace(text) != "" })
}

// addAwkwardBill records a bill whose every text is hard to write down, and returns what it should be found as.
func addAwkwardBill(t *rapid.T, f folder, key string) receipt {
	draw := func(name string) string { return awkwardText().Draw(t, name) }
	want := receipt{
		Vendor: draw("vendor"), Number: draw("number") + key, Memo: draw("memo"), Category: draw("category"),
		AmountCents: rapid.Int64Range(1, maxCents).Draw(t, "cents"), Currency: "USD", Date: "2027-03-01",
	}
	args := []string{
		"--vendor=" + want.Vendor, "--number=" + want.Number, "--memo=" + want.Memo, "--category=" + want.Category,
		"--key=" + draw("key") + key, fmt.Sprint("--amountCents=", want.AmountCents), "--date=" + want.Date,
	}
	got := call[receipt](t, f, "bill create", args...)
	if want.ID = got.ID; got != want || call[receipt](t, f, "bill create", args...) != want {
		t.Fatalf("got %+v, want %+v, both times", got, want)
	}
	return want
}

func TestTextStaysText(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		f := newFolder(t, "")
		want := addAwkwardBill(r, f, "")
		if found := call[results[foundDocument]](r, f, "bill search", "--vendor="+want.Vendor); found.Total != 1 || found.Results[0].receipt != want {
			r.Fatalf("found %+v, want %+v", found, want)
		}
		j, err := parseJournal(f.text(), "USD")
		if err != nil || len(j.transactions) != 1 || len(j.transactions[0].tags) != 5 || len(j.transactions[0].postings) != 2 {
			r.Fatalf("%v in\n%s", err, f.text())
		}
		if p := j.transactions[0].postings; strings.Count(p[0].Account+p[1].Account, ":") != 3 {
			r.Fatalf("an account was added: %v", p)
		}
	})
}

func TestHandEditsAreKeptAndCounted(t *testing.T) {
	plain := byHand(t)
	for name, text := range map[string]string{
		"plain":            plain,
		"from Windows":     "\uFEFF" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"no final newline": strings.TrimSpace(plain),
		"trailing spaces":  strings.ReplaceAll(plain, "\n", "  \n"),
		"with a symbol":    strings.ReplaceAll(plain, "-10.00 USD", "-$10"),
	} {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t, text)
			if _, err := f.try("bill create --amountCents 1 --number R-7", "--vendor=café müller"); err == nil {
				t.Error("a bill written by hand was recorded again")
			}
			if _, err := f.try("billpayment create --amountCents 3051", "--vendor=Café Müller"); err == nil {
				t.Error("a payment written by hand was not counted")
			}
			call[receipt](t, f, "billpayment create --amountCents 3050 --bill R-7", "--vendor=Café Müller")
			want := []accountBalance{
				{"assets:bank", 1195950}, {"assets:petty cash", 0}, {"equity:opening", -1200000},
				{"expenses:meals", 4050}, {"liabilities:payable:Café Müller", 0},
			}
			if got := call[accountList](t, f, "account list").Accounts; !slices.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
			added, kept := strings.CutPrefix(f.text(), text)
			if !kept || strings.Contains(added, "\r\n") != strings.Contains(text, "\r\n") {
				t.Errorf("the journal became %q", f.text())
			}
		})
	}
}

func TestWhatIsNotReadIsRefusedWithItsLine(t *testing.T) {
	posting := func(line string) string { return "2027-01-01 x\n  " + line + "\n  b\n" }
	for text, want := range map[string]string{
		"include other.journal\n":        `:1: charter-ledger doesn't read "include"`,
		"; a\nalias a=b\n":               `:2: charter-ledger doesn't read "alias"`,
		"commodity 1.000,00 USD\n":       ":1: charter-ledger reads and writes only a point",
		"\ncomment\n":                    ":2: this comment would swallow",
		"01/02/2027 x\n":                 `:1: "01/02/2027" is not a date`,
		"; a\r2027-01-01 x\r":            ":1: lines end in a bare carriage return",
		"; caf\xe9\n":                    ":1: this is not UTF-8",
		"2027-01-01 x\n\n  a  1 USD\n":   ":3: this indented line belongs to no transaction",
		"\n2027-01-01 x\n  a  1 USD\n":   ":2: this transaction doesn't balance",
		posting("a"):                     ":3: only one posting",
		posting("a 5 USD"):               ":2: all of",
		posting("a\t$5"):                 ":2: all of",
		posting("(a)  5 USD"):            ":2: charter-ledger doesn't read virtual",
		posting("a  5 USD = 5 USD"):      "balance assertion",
		posting("a  5 EUR"):              "not an amount in USD",
		posting("a  5"):                  "not an amount in USD",
		posting("a  1,234 USD"):          "can't be sure",
		posting("a  12,50 USD"):          "can't be sure",
		posting("a  1.234 USD"):          "can't be sure",
		posting("a  1 234.00 USD"):       "can't be sure",
		posting("a  --5 USD"):            "can't be sure",
		posting("a  5 USDT"):             "can't be sure",
		posting("a  10000000000 USD"):    "more than the largest",
		posting("a  5 USD ; date:2/1"):   "own date",
		posting("a  5 USD ; [2027-2-1]"): "own date",
	} {
		f := newFolder(t, text)
		for _, command := range []string{"balance get", "bill create --vendor A --amountCents 1"} {
			if _, err := f.try(command); err == nil || !strings.Contains(err.Error(), want) || f.text() != text {
				t.Errorf("%s on %q: got %v, want %s", command, text, err, want)
			}
		}
	}
}

func TestFiftyProcessesAtOnce(t *testing.T) {
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	f := newFolder(t, "")
	race := func(command func(i int) string) (succeeded int32) {
		var all sync.WaitGroup
		var count atomic.Int32
		for i := range 50 {
			all.Go(func() {
				var stderr bytes.Buffer
				cmd := exec.Command(program, strings.Fields(command(i))...)
				cmd.Env, cmd.Stderr = []string{"BE_CHARTER_LEDGER=1", "LEDGER_DIR=" + string(f), "GORACE=atexit_sleep_ms=0"}, &stderr
				if out, err := cmd.Output(); err == nil && json.Valid(out) {
					count.Add(1)
				} else if cmd.ProcessState.ExitCode() != 1 || len(out) > 0 || !strings.Contains(stderr.String(), "more than") {
					t.Errorf("%v: %s%s", err, out, &stderr)
				}
			})
		}
		all.Wait()
		return count.Load()
	}
	if n := race(func(i int) string { return fmt.Sprint("bill create --vendor A --amountCents 100 --key k", i%20) }); n != 50 {
		t.Errorf("%d of 50 bills succeeded", n)
	}
	if n := race(func(int) string { return "billpayment create --vendor A --amountCents 100" }); n != 20 {
		t.Errorf("%d payments succeeded against 20 bills", n)
	}
	if found := call[results[foundDocument]](t, f, "bill search --status paid"); found.Total != 20 || found.Results[0].ID != "bill-20" {
		t.Errorf("the journal is\n%s", f.text())
	}
}

func BenchmarkBillOnTenThousand(b *testing.B) {
	var text strings.Builder
	for i := range 10_000 {
		fmt.Fprintf(&text, "2027-01-01 V%[1]d | bill\n    ; id: bill-%[2]d\n    ; number: %[2]d\n    expenses:paper  12.50 USD\n    liabilities:payable:V%[1]d  -12.50 USD\n\n", i%100, i)
	}
	f := newFolder(b, text.String())
	for b.Loop() {
		call[receipt](b, f, "bill create --vendor V1 --amountCents 100")
	}
}
