package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/charter-controller/charter/cmd/internal/plugin"
)

const (
	defaultLimit = 100
	maxLimit     = 10_000
)

// A query holds the conditions that every search takes.
type query struct {
	text, since, until string
	limit              int64
}

func parseQuery(f plugin.Flags, args []string) (query, error) {
	q := query{limit: defaultLimit}
	f.Text(&q.text, "query", maxMemo)
	f.Date(&q.since, "since")
	f.Date(&q.until, "until")
	f.Positive(&q.limit, "limit", maxLimit)
	err := f.Parse(args)
	q.text = fold(q.text)
	return q, err
}

func (q query) matches(t *transaction) bool {
	if t.date < q.since || q.until != "" && t.date > q.until {
		return false
	}
	has := func(text string) bool { return strings.Contains(fold(text), q.text) }
	return q.text == "" || has(unescape(t.description)) || has(t.code) ||
		slices.ContainsFunc(t.tags, func(tag tag) bool { return tag.name != "key" && tag.name != "request" && has(tag.value) }) ||
		slices.ContainsFunc(t.postings, func(p posting) bool { return has(unescape(p.Account)) })
}

// results are the matches up to a limit, the last recorded first. Total counts them all.
type results[T any] struct {
	Results []T `json:"results"`
	Total   int `json:"total"`
}

func (r *results[T]) add(match T, limit int64) {
	if r.Total++; int64(r.Total) <= limit {
		r.Results = append(r.Results, match)
	}
}

type foundDocument struct {
	receipt
	Status    string `json:"status"`
	OwedCents int64  `json:"owedCents"`
}

// search finds bills or invoices.
func (s side) search(b books, args []string) (any, error) {
	var party, number, status string
	f := plugin.NewFlags()
	f.Text(&party, s.party, maxName)
	f.Text(&number, "number", maxName)
	f.Define("status", func(value string) error {
		if status = fold(value); status != "open" && status != "paid" {
			return errors.New("it must be open or paid")
		}
		return nil
	})
	q, err := parseQuery(f, args)
	if err != nil {
		return nil, err
	}
	current, err := b.load()
	if err != nil {
		return nil, err
	}
	accepts := func(wanted, value string) bool { return wanted == "" || fold(wanted) == fold(value) }
	found := results[foundDocument]{Results: []foundDocument{}}
	_, documents := s.statements(current.journal)
	for _, e := range slices.Backward(documents) {
		state := "paid"
		if e.unpaid > 0 {
			state = "open"
		}
		if accepts(party, e.party) && accepts(number, e.number()) && accepts(status, state) && q.matches(e.transaction) {
			found.add(foundDocument{s.receipt(e, b.currency), state, e.unpaid}, q.limit)
		}
	}
	return found, nil
}

type foundTransaction struct {
	ID          string    `json:"id,omitempty"`
	Line        int       `json:"line"`
	Date        string    `json:"date"`
	Description string    `json:"description"`
	Memo        string    `json:"memo,omitempty"`
	Currency    currency  `json:"currency"`
	Postings    []posting `json:"postings"`
}

func searchTransactions(b books, args []string) (any, error) {
	var account string
	f := plugin.NewFlags()
	f.Text(&account, "account", maxMemo)
	q, err := parseQuery(f, args)
	if err != nil {
		return nil, err
	}
	current, err := b.load()
	if err != nil {
		return nil, err
	}
	found := results[foundTransaction]{Results: []foundTransaction{}}
	for _, t := range slices.Backward(current.transactions) {
		touches := slices.ContainsFunc(t.postings, func(p posting) bool { return selects(account, p.Account) })
		if touches && q.matches(t) {
			found.add(foundTransaction{t.tag("id"), t.line, t.date, unescape(t.description), t.tag("memo"), b.currency, t.postings}, q.limit)
		}
	}
	return found, nil
}

// selects tells whether account is the wanted one or under it, as written or as plain text. Wanting none selects all.
func selects(wanted, account string) bool {
	_, asWritten := subaccount(account, wanted)
	_, asText := subaccount(unescape(account), wanted)
	return wanted == "" || asWritten || asText
}

type accountBalance struct {
	Account      string `json:"account"`
	BalanceCents int64  `json:"balanceCents"`
}

type accountList struct {
	Currency currency         `json:"currency"`
	Accounts []accountBalance `json:"accounts"`
}

// balances gives the selected accounts by name, each with the sum of its own postings up to a day.
func (b books) balances(wanted, asOf string) (accountList, error) {
	current, err := b.load()
	if err != nil {
		return accountList{}, err
	}
	sums := map[string]int64{}
	for _, account := range current.declared {
		sums[account] = 0
	}
	for _, t := range current.transactions {
		for _, p := range t.postings {
			if t.date > cmp.Or(asOf, t.date) {
				p.Cents = 0
			}
			sums[p.Account] += p.Cents
		}
	}
	list := accountList{b.currency, []accountBalance{}}
	for _, account := range slices.Sorted(maps.Keys(sums)) {
		if selects(wanted, account) {
			list.Accounts = append(list.Accounts, accountBalance{account, sums[account]})
		}
	}
	return list, nil
}

func listAccounts(b books, args []string) (any, error) {
	var account string
	f := plugin.NewFlags()
	f.Text(&account, "account", maxMemo)
	if err := f.Parse(args); err != nil {
		return nil, err
	}
	return b.balances(account, "")
}

type balance struct {
	Account      string `json:"account,omitempty"`
	BalanceCents *int64 `json:"balanceCents,omitempty"` // absent for the whole books, which always add up to zero
	accountList
}

func getBalance(b books, args []string) (any, error) {
	var account, asOf string
	f := plugin.NewFlags()
	f.Text(&account, "account", maxMemo)
	f.Date(&asOf, "asOf")
	if err := f.Parse(args); err != nil {
		return nil, err
	}
	list, err := b.balances(account, asOf)
	if err != nil || account == "" {
		return balance{accountList: list}, err
	}
	// A mistyped name must not read as a balance of zero.
	standing := []string{bankAccount, payables().account, payables().categories, receivables().account, receivables().categories}
	if len(list.Accounts) == 0 && !slices.ContainsFunc(standing, func(name string) bool { return selects(account, name) }) {
		return nil, fmt.Errorf("the books have no account %q", account)
	}
	var total int64
	for _, a := range list.Accounts {
		total += a.BalanceCents
	}
	return balance{account, &total, list}, nil
}
