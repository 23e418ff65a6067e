//go:build servers

package main

import (
	"encoding/csv"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestHledgerAgrees(t *testing.T) {
	f := newFolder(t, "\uFEFF"+strings.ReplaceAll(byHand(t), "\n", "\r\n"))
	count := 0
	rapid.Check(t, func(r *rapid.T) {
		count++
		bill := addAwkwardBill(r, f, fmt.Sprint("#", count))
		call[receipt](r, f, "billpayment create --amountCents 1", "--vendor="+bill.Vendor, "--bill="+bill.ID)
	})
	call[receipt](t, f, "invoice create --customer Cedar --amountCents 90000 --due 2027-05-01")
	call[receipt](t, f, "payment apply --customer Cedar --amountCents 12345 --invoice invoice-1")

	hledger := func(args ...string) string {
		cmd := exec.Command("hledger", append([]string{"-f", filepath.Join(string(f), journalName)}, args...)...)
		cmd.Env = append(os.Environ(), "LC_ALL=C.UTF-8")
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("hledger %s: %v\n%s", args, err, out)
		}
		return string(out)
	}
	hledger("check")

	rows, err := csv.NewReader(strings.NewReader(hledger("balance", "--flat", "--no-total", "-O", "csv"))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	var theirs, ours []string
	for _, row := range rows[1:] {
		theirs = append(theirs, row[0]+"  "+strings.ReplaceAll(row[1], ",", ""))
	}
	for _, a := range call[accountList](t, f, "account list").Accounts {
		if a.BalanceCents != 0 {
			ours = append(ours, a.Account+"  "+currency("USD").format(a.BalanceCents))
		}
	}
	slices.Sort(theirs)
	if slices.Sort(ours); !slices.Equal(theirs, ours) {
		t.Errorf("hledger has\n%q\nand we have\n%q", theirs, ours)
	}
	if got, want := strings.Fields(hledger("tags")), strings.Fields("bill due id invoice key memo number request type"); !slices.Equal(got, want) {
		t.Errorf("hledger sees the tags %q, want %q", got, want)
	}
}
