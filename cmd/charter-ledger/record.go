package main

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/charter-controller/charter/cmd/internal/plugin"
)

// A receipt describes a bill, an invoice or a payment. It holds nothing that a later entry
// could change, so a repeated request is given the same one.
type receipt struct {
	ID          string   `json:"id,omitempty"`
	Vendor      string   `json:"vendor,omitempty"`
	Customer    string   `json:"customer,omitempty"`
	AmountCents int64    `json:"amountCents"`
	Currency    currency `json:"currency"`
	Date        string   `json:"date"`
	Number      string   `json:"number,omitempty"`
	Due         string   `json:"due,omitempty"`
	Category    string   `json:"category,omitempty"`
	Memo        string   `json:"memo,omitempty"`
	Bill        string   `json:"bill,omitempty"`
	Invoice     string   `json:"invoice,omitempty"`
}

func (s side) receipt(e *entry, c currency) receipt {
	r := receipt{
		ID: e.tag("id"), AmountCents: max(e.cents, -e.cents), Currency: c, Date: e.date,
		Number: e.number(), Due: e.tag("due"), Memo: e.tag("memo"),
	}
	if s == payables() {
		r.Vendor, r.Bill = e.party, e.tag(s.document)
	} else {
		r.Customer, r.Invoice = e.party, e.tag(s.document)
	}
	for _, p := range e.postings {
		if category, ok := subaccount(p.Account, s.categories); ok {
			r.Category = unescape(category)
			break
		}
	}
	return r
}

// A request holds what every writing command is told.
type request struct {
	party, date, memo, key string
	cents                  int64
}

func (s side) parseRequest(f plugin.Flags, args []string) (request, error) {
	var r request
	f.Text(&r.party, s.party, maxName)
	f.Positive(&r.cents, "amountCents", maxCents)
	f.Date(&r.date, "date")
	f.Text(&r.memo, "memo", maxMemo)
	f.Text(&r.key, "key", maxName)
	err := f.Parse(args, s.party, "amountCents")
	return r, err
}

// create records a bill or an invoice.
func (s side) create(b books, args []string) (any, error) {
	var number, due, category string
	f := plugin.NewFlags()
	f.Text(&number, "number", maxName)
	f.Date(&due, "due")
	f.Text(&category, "category", maxName)
	r, err := s.parseRequest(f, args)
	if err != nil {
		return nil, err
	}
	return s.record(b, s.document, r, []string{number, due, category}, func(st *statement) ([]tag, []posting, error) {
		if earlier := st.byNumber[fold(number)]; number != "" && earlier != nil {
			return nil, nil, errorAt(earlier.line, fmt.Errorf("%s %q of %q is already recorded here", s.document, number, earlier.party))
		}
		return []tag{{"number", number}, {"due", due}}, []posting{
			{s.categories + ":" + escape(cmp.Or(category, "uncategorized")), -s.sign * r.cents},
			{st.account, s.sign * r.cents},
		}, nil
	})
}

// pay records a payment to a vendor or from a customer.
func (s side) pay(b books, args []string) (any, error) {
	var reference string
	f := plugin.NewFlags()
	f.Text(&reference, s.document, maxName)
	r, err := s.parseRequest(f, args)
	if err != nil {
		return nil, err
	}
	return s.record(b, s.payment, r, []string{reference}, func(st *statement) ([]tag, []posting, error) {
		owed, debt, settles := max(st.owed, 0), fmt.Sprintf("the account of %q", r.party), ""
		if reference != "" {
			document := st.find(reference)
			if document == nil {
				return nil, nil, fmt.Errorf("%q has no %s with the id or number %q", r.party, s.document, reference)
			}
			owed, debt = document.unpaid, fmt.Sprintf("%s %q", s.document, reference)
			settles = cmp.Or(document.tag("id"), document.number())
		}
		if r.cents > owed {
			return nil, nil, fmt.Errorf("%s is more than the %s owed on %s", b.currency.format(r.cents), b.currency.format(owed), debt)
		}
		return []tag{{s.document, settles}}, []posting{{st.account, -s.sign * r.cents}, {bankAccount, s.sign * r.cents}}, nil
	})
}

// record adds a transaction of the given kind, with the tags and postings that compose finds right for the party.
func (s side) record(b books, kind string, r request, details []string, compose func(*statement) ([]tag, []posting, error)) (any, error) {
	asked := append([]string{kind, r.party, strconv.FormatInt(r.cents, 10), r.date, r.memo}, details...)
	t, err := b.record(r.key, asked, func(j *journal) (*transaction, error) {
		tags, postings, err := compose(s.statementOf(j, r.party))
		if err != nil {
			return nil, err
		}
		return &transaction{
			date:        cmp.Or(r.date, time.Now().Format(time.DateOnly)),
			description: escape(r.party) + " | " + kind,
			tags:        append([]tag{{"id", nextID(j, kind)}, {"memo", r.memo}}, tags...),
			postings:    postings,
		}, nil
	})
	if err != nil {
		return nil, err
	}
	entries := s.entriesOf(t)
	if len(entries) == 0 {
		return nil, errorAt(t.line, errors.New("this request was recorded here, and has since been moved out of "+s.account))
	}
	return s.receipt(entries[0], b.currency), nil
}

func nextID(j *journal, kind string) string {
	var last uint64
	for _, t := range j.transactions {
		if digits, ok := strings.CutPrefix(t.tag("id"), kind+"-"); ok {
			if n, err := strconv.ParseUint(digits, 10, 63); err == nil {
				last = max(last, n)
			}
		}
	}
	return fmt.Sprintf("%s-%d", kind, last+1)
}
