package journal

import (
	"context"
	"fmt"

	"github.com/charter-controller/charter/controller/store"
)

// Proof is what a check of the chain found.
type Proof struct {
	Entries int64
	Head    string // the hash of the last entry that holds
	Problem string // empty if the chain is whole
}

// Verify works out every hash again. The chain alone can't show that its end was
// cut off, or that all of it was rewritten; an anchor, a head noted earlier and kept elsewhere, does.
func Verify(ctx context.Context, from store.Reader, anchor string) (Proof, error) {
	var proof Proof
	anchored := anchor == ""
	for before := int64(-1); proof.Entries > before && proof.Problem == ""; {
		before = proof.Entries
		met, err := proof.extend(ctx, from, anchor)
		if anchored = anchored || met; err != nil {
			return proof, err
		}
	}
	if !anchored && proof.Problem == "" {
		proof.Problem = "no entry has the hash that was given, so the journal was cut short or rewritten"
	}
	return proof, nil
}

// extend checks the next entries, and reports whether one has the anchor. It takes only
// so many, since a read that lasts keeps the database from reusing its log.
func (p *Proof) extend(ctx context.Context, from store.Reader, anchor string) (met bool, err error) {
	rows, err := from.QueryContext(ctx, `SELECT `+entryColumns+` FROM journal WHERE seq > $1 ORDER BY seq LIMIT 1000`, p.Entries)
	if err != nil {
		return false, err
	}
	defer rows.Close()
	var e Entry
	for columns := e.columns(); p.Problem == "" && rows.Next(); {
		switch err := rows.Scan(columns...); {
		case err != nil:
			return false, err
		case e.Seq != p.Entries+1:
			p.Problem = fmt.Sprintf("entry %d is missing", p.Entries+1)
		case e.seal(p.Head) != e.Hash:
			p.Problem = fmt.Sprintf("entry %d is not as it was written", e.Seq)
		default:
			p.Entries, p.Head, met = e.Seq, e.Hash, met || e.Hash == anchor
		}
	}
	return met, rows.Err()
}
