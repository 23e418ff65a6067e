// Charter-ledger is the plugin that keeps a company's books, as an hledger journal in $LEDGER_DIR/books.journal.
// It only ever adds to the journal, moves no money, and leaves it to the controller to decide who may call it.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/charter-controller/charter/cmd/internal/plugin"
)

// Longest values, in bytes.
const (
	maxName = 500
	maxMemo = 10_000
)

func main() { plugin.Exit(run(os.Args[1:], os.Environ(), os.Stdout)) }

// A command returns the value to print.
type command func(b books, args []string) (any, error)

func run(args, environ []string, stdout io.Writer) error {
	bills, invoices := payables(), receivables()
	commands := map[string]command{
		"bill create":        bills.create,
		"bill search":        bills.search,
		"billpayment create": bills.pay,
		"invoice create":     invoices.create,
		"invoice search":     invoices.search,
		"payment apply":      invoices.pay,
		"balance get":        getBalance,
		"account list":       listAccounts,
		"transaction search": searchTransactions,
	}
	selected, args, err := plugin.Select("charter-ledger", commands, args)
	if err != nil {
		return err
	}

	var dir, code string
	environ = slices.DeleteFunc(environ, func(pair string) bool { return strings.HasPrefix(pair, "LEDGER_FILE=") }) // it is hledger's
	if err := plugin.Settings(environ, "LEDGER_", map[string]*string{"LEDGER_DIR": &dir, "LEDGER_CURRENCY": &code}); err != nil {
		return err
	}
	b := books{dir: dir, currency: currency(cmp.Or(code, "USD"))}
	if b.dir == "" {
		return errors.New("LEDGER_DIR is not set; it names the folder that holds " + journalName)
	}
	if !b.currency.valid() {
		return fmt.Errorf("LEDGER_CURRENCY is %q; it must be three capital letters, such as EUR", b.currency)
	}
	result, err := selected(b, args)
	if err != nil {
		return err
	}
	return plugin.Print(stdout, result)
}
