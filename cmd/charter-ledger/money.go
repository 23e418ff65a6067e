package main

import (
	"fmt"
	"strconv"
	"strings"
)

// maxCents is small enough that no sum over a journal of maxJournal bytes overflows.
const maxCents = 999_999_999_999

// A currency is an ISO 4217 code. The books hold only one.
type currency string

func (c currency) valid() bool {
	return len(c) == 3 && strings.Trim(string(c), "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
}

// symbol is what people write in place of the code.
func (c currency) symbol() string {
	switch c {
	case "USD", "CAD", "AUD", "NZD":
		return "$"
	case "EUR":
		return "€"
	case "GBP":
		return "£"
	}
	return string(c)
}

func (c currency) format(cents int64) string {
	if cents < 0 {
		return "-" + c.format(-cents)
	}
	return fmt.Sprintf("%d.%02d %s", cents/100, cents%100, c)
}

// parse reads an amount such as -1,234.50 USD or $12. It refuses all that could be read in two ways.
func (c currency) parse(amount string) (int64, error) {
	if strings.ContainsAny(amount, "=@{") {
		return 0, fmt.Errorf("%q has a balance assertion or a price, which charter-ledger doesn't read; leave only the amount", amount)
	}
	before, after, found := strings.Cut(amount, string(c))
	if !found {
		before, after, found = strings.Cut(amount, c.symbol())
	}
	if !found && amount != "0" {
		return 0, fmt.Errorf("%q is not an amount in %s, the currency of these books; write it like %s", amount, c, c.format(1250))
	}
	number := strings.TrimSpace(before)
	if number == "" || number == "-" || number == "+" {
		number, after = number+strings.TrimSpace(after), ""
	}
	number, negative := strings.CutPrefix(number, "-")
	if !negative {
		number = strings.TrimPrefix(number, "+")
	}
	whole, fraction, hasPoint := strings.Cut(number, ".")
	groups := strings.Split(whole, ",")
	// To hledger, the lone comma of 1,234 is a decimal mark.
	plain := after == "" && whole+fraction != "" && len(fraction) <= 2 && (len(groups) != 2 || hasPoint)
	for i, group := range groups {
		plain = plain && (len(groups) == 1 || len(group) == 3 || i == 0 && len(group) > 0 && len(group) < 3)
	}
	digits := strings.Join(groups, "") + fraction
	if !plain || strings.Trim(digits, "0123456789") != "" {
		return 0, fmt.Errorf("can't be sure what %q means; write it like %s, with a point and at most two decimals", amount, c.format(123450))
	}
	cents, err := strconv.ParseInt(digits+"00"[len(fraction):], 10, 64)
	if err != nil || cents > maxCents {
		return 0, fmt.Errorf("%q is more than the largest amount, %s", amount, c.format(maxCents))
	}
	if negative {
		cents = -cents
	}
	return cents, nil
}
