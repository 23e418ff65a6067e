package main

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// A parser reads the part of hledger's format that plain books need.
// It refuses the rest, since skipping a line could make a balance wrong.
type parser struct {
	journal
	currency currency

	line        int
	open        *transaction // the one whose postings are being read
	elided      int          // which posting of open has no amount, counting from 1
	inDirective bool
	commentFrom int // the line that opened a block comment
}

func parseJournal(text string, c currency) (*journal, error) {
	p := parser{currency: c}
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		p.line++
		line = strings.TrimRightFunc(line, unicode.IsSpace)
		if !indented(line) {
			if err := p.finish(); err != nil {
				return nil, err
			}
		}
		if err := p.read(line); err != nil {
			return nil, errorAt(p.line, err)
		}
	}
	if p.commentFrom > 0 {
		return nil, errorAt(p.commentFrom, errors.New(`this comment would swallow new entries; close it with "end comment"`))
	}
	return &p.journal, p.finish()
}

func errorAt(line int, err error) error { return fmt.Errorf("%s:%d: %w", journalName, line, err) }

func indented(line string) bool { return line != strings.TrimLeftFunc(line, unicode.IsSpace) }

func (p *parser) read(line string) error {
	content := strings.TrimSpace(line)
	switch {
	case !utf8.ValidString(line) || strings.Contains(line, "\x00"):
		return errors.New("this is not UTF-8 text; save the file as UTF-8")
	case strings.Contains(line, "\r"):
		return errors.New("lines end in a bare carriage return; save the file with Unix or Windows line endings")
	case p.commentFrom > 0:
		if line == "end comment" {
			p.commentFrom = 0
		}
		return nil
	case line == "":
		return nil
	case p.open != nil && content[0] == ';':
		return p.comment(content[1:])
	case p.open != nil:
		return p.posting(content)
	case strings.ContainsRune(";#", rune(content[0])) || line[0] == '*':
		return nil
	case indented(line) && p.inDirective:
		if format, ok := strings.CutPrefix(content, "format "); ok {
			return checkNumberFormat(format)
		}
		return nil
	case indented(line):
		return errors.New("this indented line belongs to no transaction; remove the blank line or the unindented comment above it")
	case unicode.IsDigit(rune(line[0])):
		return p.header(line)
	}
	return p.directive(line)
}

func (p *parser) directive(line string) error {
	name, rest := cutWord(line)
	switch name {
	case "comment":
		p.commentFrom = p.line
		return nil
	case "account":
		account, _ := cutAccount(rest)
		p.declared = append(p.declared, account)
	case "commodity", "decimal-mark":
		if err := checkNumberFormat(rest); err != nil {
			return err
		}
	case "payee", "tag", "P":
	default:
		return fmt.Errorf("charter-ledger doesn't read %.40q; it reads transactions, comments, and the directives account, commodity, payee, tag and P", name)
	}
	p.inDirective = true
	return nil
}

// checkNumberFormat refuses a format under which hledger would take 12.50 for 1250.
func checkNumberFormat(format string) error {
	format, _, _ = strings.Cut(format, ";")
	if strings.LastIndex(format, ",") > strings.LastIndex(format, ".") || strings.Count(format, ".") > 1 {
		return errors.New("charter-ledger reads and writes only a point as the decimal mark")
	}
	return nil
}

func (p *parser) header(line string) error {
	line, comment, _ := strings.Cut(line, ";")
	dates, rest := cutWord(line)
	date, _, _ := strings.Cut(dates, "=")
	day, err := time.Parse("2006-1-2", strings.ReplaceAll(strings.ReplaceAll(date, "/", "-"), ".", "-"))
	if err != nil {
		return fmt.Errorf("%.40q is not a date such as 2027-01-31", date)
	}
	p.open = &transaction{line: p.line, date: day.Format(time.DateOnly), description: withoutStatus(rest)}
	if code, description, ok := strings.Cut(p.open.description, ")"); ok && strings.HasPrefix(code, "(") {
		p.open.code, p.open.description = code[1:], strings.TrimSpace(description)
	}
	return p.comment(comment)
}

var errOwnDate = errors.New("charter-ledger doesn't read a posting's own date; make it a transaction of its own")

// comment collects tags: a word that ends in a colon, and what follows up to a comma.
func (p *parser) comment(text string) error {
	onPosting := len(p.open.postings) > 0
	if _, bracketed, ok := strings.Cut(text, "["); onPosting && ok {
		if date, _, _ := strings.Cut(bracketed, "]"); strings.ContainsAny(date, "-/.") && strings.Trim(date, "0123456789-/.=") == "" {
			return errOwnDate
		}
	}
	for part := range strings.SplitSeq(text, ",") {
		before, value, ok := strings.Cut(part, ":")
		name := before[strings.LastIndexAny(before, " \t")+1:]
		if !ok || name == "" {
			continue
		}
		if onPosting && name == "date" {
			return errOwnDate
		}
		p.open.tags = append(p.open.tags, tag{name, unescape(strings.TrimSpace(value))})
	}
	return nil
}

func (p *parser) posting(line string) error {
	account, rest := cutAccount(withoutStatus(line))
	amount, comment, _ := strings.Cut(rest, ";")
	amount = strings.TrimSpace(amount)
	var cents int64
	switch {
	case account == "" || account[0] == '#':
		return errors.New("expected an account; inside a transaction, a comment starts with ;")
	case account[0] == '(' || account[0] == '[':
		return errors.New("charter-ledger doesn't read virtual postings; remove the brackets around the account")
	case strings.Contains(account, ";") || amount == "" && p.endsInAmount(account):
		return fmt.Errorf("all of %.80q would be the account's name; put two spaces after the account", account)
	case amount == "" && p.elided > 0:
		return errors.New("only one posting of a transaction may leave out its amount")
	case amount == "":
		p.elided = len(p.open.postings) + 1
	default:
		var err error
		if cents, err = p.currency.parse(amount); err != nil {
			return err
		}
	}
	p.open.postings = append(p.open.postings, posting{account, cents})
	return p.comment(comment)
}

// endsInAmount spots the commonest slip: one space, not two, before the amount.
func (p *parser) endsInAmount(account string) bool {
	words := strings.Fields(account)
	for i := max(1, len(words)-2); i < len(words); i++ {
		if _, err := p.currency.parse(strings.Join(words[i:], " ")); err == nil {
			return true
		}
	}
	return false
}

// finish balances the open transaction, if there is one.
func (p *parser) finish() error {
	t, elided := p.open, p.elided
	p.open, p.elided, p.inDirective = nil, 0, false
	if t == nil {
		return nil
	}
	var sum int64
	for _, posted := range t.postings {
		sum += posted.Cents
	}
	if elided > 0 {
		t.postings[elided-1].Cents = -sum
	} else if sum != 0 {
		return errorAt(t.line, fmt.Errorf("this transaction doesn't balance: it adds up to %s", p.currency.format(sum)))
	}
	p.transactions = append(p.transactions, t)
	return nil
}

func withoutStatus(text string) string {
	if text != "" && (text[0] == '*' || text[0] == '!') {
		text = text[1:]
	}
	return strings.TrimSpace(text)
}

func cutWord(text string) (word, rest string) {
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}

// cutAccount splits where two blanks meet. As in hledger, a single blank of any kind is a space in the name.
func cutAccount(text string) (account, rest string) {
	account, rest, _ = strings.Cut(strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		}
		return r
	}, text), "  ")
	return account, rest
}
