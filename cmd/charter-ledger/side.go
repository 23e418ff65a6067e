package main

import (
	"cmp"
	"slices"
	"strings"
)

const bankAccount = "assets:bank"

// A side is one of the two mirrored halves of the books: what the company owes, or what it is owed.
type side struct {
	party, document, payment string // its words for who, for the debt, and for settling it
	account                  string // has a subaccount for each party
	categories               string // has a subaccount for each category
	sign                     int64  // of a posting to account that adds to the debt
}

func payables() side {
	return side{party: "vendor", document: "bill", payment: "billpayment", account: "liabilities:payable", categories: "expenses", sign: -1}
}

func receivables() side {
	return side{party: "customer", document: "invoice", payment: "payment", account: "assets:receivable", categories: "income", sign: 1}
}

// An entry is what one transaction does to one party's debt. It is read from the postings,
// so that what people write or correct by hand counts as much as what this program wrote.
type entry struct {
	*transaction
	account string
	party   string
	cents   int64 // positive for a bill or an invoice, negative for a payment
	unpaid  int64
}

func (s side) entriesOf(t *transaction) []*entry {
	var entries []*entry
	var byParty map[string]*entry
	for _, p := range t.postings {
		name, ok := subaccount(p.Account, s.account)
		if !ok {
			continue
		}
		party := unescape(name)
		if e := byParty[fold(party)]; e != nil {
			e.cents += s.sign * p.Cents
			continue
		}
		// A party keeps one account however it is spelled; the description has this entry's spelling.
		if payee, _, _ := strings.Cut(t.description, " | "); fold(unescape(payee)) == fold(party) {
			party = unescape(payee)
		}
		if byParty == nil {
			byParty = map[string]*entry{}
		}
		e := &entry{transaction: t, account: p.Account, party: party, cents: s.sign * p.Cents}
		byParty[fold(party)] = e
		entries = append(entries, e)
	}
	return entries
}

func (e *entry) number() string { return cmp.Or(e.tag("number"), e.code) }

// A statement is one party's bills or invoices, and what is left to pay.
type statement struct {
	account        string
	owed           int64
	documents      []*entry
	payments       []*entry
	byID, byNumber map[string]*entry
}

// find looks up a bill or an invoice by its id or, failing that, its number.
func (st *statement) find(reference string) *entry {
	if reference == "" {
		return nil
	}
	return cmp.Or(st.byID[fold(reference)], st.byNumber[fold(reference)])
}

// statements returns every party's statement by its folded name, and all their documents in the journal's order.
func (s side) statements(j *journal) (map[string]*statement, []*entry) {
	statements := map[string]*statement{}
	var documents []*entry
	for _, t := range j.transactions {
		for _, e := range s.entriesOf(t) {
			st := statements[fold(e.party)]
			if st == nil {
				st = &statement{account: e.account, byID: map[string]*entry{}, byNumber: map[string]*entry{}}
				statements[fold(e.party)] = st
			}
			st.owed += e.cents
			if e.cents <= 0 {
				st.payments = append(st.payments, e)
				continue
			}
			e.unpaid = e.cents
			st.documents, documents = append(st.documents, e), append(documents, e)
			st.byID[fold(e.tag("id"))], st.byNumber[fold(e.number())] = e, e
		}
	}
	for _, st := range statements {
		st.settle(s.document)
	}
	return statements, documents
}

// settle puts each payment toward the document that its tag names, and the rest toward those recorded first.
func (st *statement) settle(tagName string) {
	var loose int64
	for _, payment := range st.payments {
		left := -payment.cents
		if document := st.find(payment.tag(tagName)); document != nil {
			left = document.reduce(left)
		}
		loose += left
	}
	for _, document := range st.documents {
		loose = document.reduce(loose)
	}
}

// reduce pays as much of the document as cents covers, and returns what is left over.
func (e *entry) reduce(cents int64) int64 {
	paid := min(cents, e.unpaid)
	e.unpaid -= paid
	return cents - paid
}

// statementOf returns a party's statement, which is empty if the party is new.
func (s side) statementOf(j *journal, party string) *statement {
	folded, theirs := fold(party), &journal{}
	for _, t := range j.transactions {
		if slices.ContainsFunc(t.postings, func(p posting) bool {
			name, ok := subaccount(p.Account, s.account)
			return ok && fold(unescape(name)) == folded
		}) {
			theirs.transactions = append(theirs.transactions, t)
		}
	}
	statements, _ := s.statements(theirs)
	return cmp.Or(statements[folded], &statement{account: s.account + ":" + escape(party)})
}
