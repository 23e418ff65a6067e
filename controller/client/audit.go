package client

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// Entry is one entry of the journal.
type Entry struct {
	Seq          int64           `json:"seq"`
	Time         time.Time       `json:"time"`
	Event        string          `json:"event"`
	Verdict      string          `json:"verdict,omitempty"` // if the event is a decision
	Employee     string          `json:"employee"`
	Operation    string          `json:"operation"`
	Args         json.RawMessage `json:"args"`
	Counterparty string          `json:"counterparty"`
	Detail       string          `json:"detail"`
	// Outcome is the event that came of it, and Result is that entry's detail.
	Outcome   string `json:"outcome"`
	Result    string `json:"result"`
	Commit    string `json:"commit"`
	At        string `json:"at"`
	Person    string `json:"person"`     // who answered it, or approved it
	GrantedBy string `json:"granted_by"` // who signed the standing grant that allowed it
	Run       string `json:"run"`
	Step      string `json:"step"`
	Hash      string `json:"hash"`
}

// AuditFilter picks entries. What is zero matches all.
type AuditFilter struct {
	Employee, Operation, Counterparty string
	// Since and Until are days in the company's zone, both included, or RFC 3339 times.
	Since, Until string
	Calls        bool // only the first decision on each call
	Backwards    bool // the newest first
	From         int64
	Limit        int // of one page, if less than the usual
	// NoOutcomes leaves out the entries that another gives as its Outcome.
	NoOutcomes bool
}

// Proof is what a check of the journal's chain found.
type Proof struct {
	Entries int64  `json:"entries"`
	Head    string `json:"head"`
	Problem string `json:"problem,omitempty"`
}

// Suggestion is a ready edit to one line of an employee's controls.
type Suggestion struct {
	Employee  string `json:"employee"`
	Operation string `json:"operation"`
	Reason    string `json:"reason"`
	File      string `json:"file"`
	Setting   string `json:"setting"` // the line's new value
}

// Audit yields the journal's entries, a page at a time, and ends at the first error.
func (c *Client) Audit(ctx context.Context, f AuditFilter) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for from := f.From; ; {
			page, err := get[[]Entry](ctx, c, "/audit", url.Values{
				"employee": {f.Employee}, "operation": {f.Operation}, "counterparty": {f.Counterparty}, "since": {f.Since}, "until": {f.Until},
				"calls": {strconv.FormatBool(f.Calls)}, "backwards": {strconv.FormatBool(f.Backwards)}, "from": {strconv.FormatInt(from, 10)},
			})
			if err != nil {
				yield(Entry{}, err)
			}
			if len(page) == 0 {
				return
			}
			for _, entry := range page {
				if from = entry.Seq; !yield(entry, nil) {
					return
				}
			}
		}
	}
}

// Verify has the controller check the journal's chain, and that it holds anchor, if one is given.
func (c *Client) Verify(ctx context.Context, anchor string) (Proof, error) {
	return decode[Proof](c.send(ctx, http.MethodGet, "/audit/proof?"+url.Values{"anchor": {anchor}}.Encode(), nil, noTimeout))
}

// Suggest returns the edits that the last days of the journal speak for.
func (c *Client) Suggest(ctx context.Context, days, approvals int) ([]Suggestion, error) {
	return get[[]Suggestion](ctx, c, "/suggestions", url.Values{"days": {strconv.Itoa(days)}, "approvals": {strconv.Itoa(approvals)}})
}
