package console

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/controller/tool/change"
	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/schema"
)

type inboxPage struct {
	Filter filter
	Cards  []card
	Paging paging
}

// card is an item as a person reads it. Every argument is on it, since they are what is approved.
type card struct {
	client.Item
	Department string
	Critical   bool
	Amount     string // of a payment
	Fields     []field
	Letter     string // the body of a mail or another message
	Proposal   change.Shown
}

type field struct{ Key, Label, Value string }

var (
	letterKeys = []string{"body", "text", "message"}
	// The lines of a letter's or a bill's head come first, in the order in which people expect them.
	headKeys  = []string{"from", "account", "to", "cc", "bcc", "subject", "vendor", "customer"}
	wordStart = regexp.MustCompile(`([a-z])([A-Z])`)
)

func cardOf(company *schema.Company, item client.Item) card {
	k := card{Item: item, Critical: item.Operation != "" && company.Catalog.Lookup(item.Operation).Mark == schema.MarkCritical}
	if e := company.Employee(item.Employee); e != nil {
		k.Department = e.Department
	}
	if inbox.Kind(item.Kind) == inbox.KindProposal {
		_ = json.Unmarshal(item.Args, &k.Proposal) // Charter wrote them
		return k
	}
	if args, _ := grant.ReadArgs(item.Args); args.Cents > 0 { // arguments that can't be measured have no amount
		k.Amount = grant.FormatCents(args.Cents)
	}
	for key, value := range gjson.ParseBytes(item.Args).ForEach {
		if k.Letter == "" && value.Str != "" && slices.Contains(letterKeys, key.Str) {
			k.Letter = client.Readable(value)
		} else if f := fieldOf(key.Str, value); k.Amount == "" || f.Label != "Amount" || f.Value != k.Amount { // that one is the headline
			k.Fields = append(k.Fields, f)
		}
	}
	place := func(f field) int { return (slices.Index(headKeys, f.Key) + len(headKeys) + 1) % (len(headKeys) + 1) }
	slices.SortStableFunc(k.Fields, func(a, b field) int { return cmp.Compare(place(a), place(b)) })
	return k
}

func fieldOf(key string, value gjson.Result) field {
	f := field{key, strings.ToLower(strings.ReplaceAll(wordStart.ReplaceAllString(key, "$1 $2"), "_", " ")), client.Readable(value)}
	if cents, err := strconv.ParseInt(value.Raw, 10, 64); err == nil && cents >= 0 && strings.HasSuffix(f.Label, " cents") {
		f.Label, f.Value = strings.TrimSuffix(f.Label, " cents"), grant.FormatCents(cents)
	} else if value.IsArray() && len(value.Array()) > 0 {
		var lines []string
		for _, item := range value.Array() {
			lines = append(lines, client.Readable(item))
		}
		f.Value = strings.Join(lines, "\n")
	}
	f.Label = capital(f.Label)
	return f
}

func (c *Console) inbox(v *visit) (reply, error) {
	page := inboxPage{Filter: c.filterOf(v)}
	for after := v.FormValue("after"); ; {
		items, err := c.service.Inbox(v.ctx, after)
		if err != nil {
			return reply{}, err
		}
		for _, item := range items {
			if e := v.live.Company.Employee(item.Employee); page.Filter.Department != "" && (e == nil || e.Department != page.Filter.Department) {
				continue
			} else if len(page.Cards) == pageSize {
				page.Paging.Later = v.with("after", page.Cards[pageSize-1].ID)
				return show("inbox", "Inbox", page)
			}
			page.Cards = append(page.Cards, cardOf(v.live.Company, item))
		}
		if len(items) < client.InboxPage {
			return show("inbox", "Inbox", page)
		}
		after = items[len(items)-1].ID
	}
}

func (c *Console) answer(v *visit) (reply, error) {
	answer := client.Answer{Answer: v.PostFormValue("answer"), Note: v.PostFormValue("note")}
	if answer.Always = answer.Answer == "always"; answer.Always {
		var err error
		if answer.MaxCents, err = centsOf(v.PostFormValue("max")); err != nil {
			return reply{}, err
		}
		answer.Answer = string(inbox.Approved)
	}
	item, err := c.service.Answer(v.ctx, v.who, v.PathValue("id"), answer)
	note := map[inbox.Answer]string{inbox.Approved: "Approved.", inbox.Rejected: "Rejected.", inbox.Done: "Done.", inbox.Retry: "It will be tried again."}[inbox.Answer(item.Answer)]
	if item.Grant != nil {
		note += " " + outcomeOf(*item.Grant)
	}
	return v.done(note, err)
}
