package main

import (
	"fmt"
	"strings"
)

// A journal is what the file says, in the file's order.
type journal struct {
	transactions []*transaction
	declared     []string // accounts named by a directive
}

type transaction struct {
	line        int
	date        string // 2027-01-31, so that dates compare as text
	code        string // (in parentheses) before the description
	description string // escaped, as written
	tags        []tag
	postings    []posting
}

// A tag's value is plain text; it is escaped only in the file.
type tag struct{ name, value string }

type posting struct {
	Account string `json:"account"`
	Cents   int64  `json:"amountCents"`
}

func (t *transaction) tag(name string) string {
	for _, candidate := range t.tags {
		if candidate.name == name {
			return candidate.value
		}
	}
	return ""
}

// format gives the transaction as it is written to the file, without its empty tags.
func (t *transaction) format(c currency) string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s %s\n", t.date, t.description)
	for _, tag := range t.tags {
		if tag.value != "" {
			fmt.Fprintf(&out, "    ; %s: %s\n", tag.name, escape(tag.value))
		}
	}
	for _, p := range t.postings {
		fmt.Fprintf(&out, "    %-44s  %16s\n", p.Account, c.format(p.Cents))
	}
	return out.String()
}

// subaccount returns what follows parent in account, and whether account is parent or lies under it.
func subaccount(account, parent string) (string, bool) {
	if len(account) < len(parent) || !strings.EqualFold(account[:len(parent)], parent) {
		return "", false
	}
	rest, under := strings.CutPrefix(account[len(parent):], ":")
	return rest, under || rest == ""
}
