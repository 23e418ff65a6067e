package journal

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/store/storetest"
	"github.com/charter-controller/charter/schema/op"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

var start = time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)

// open returns a journal of the entries, each with its own time if it has one.
func open(t *testing.T, entries []Entry) *store.DB {
	db := must(storetest.Open(t, t.TempDir()))
	t.Cleanup(func() { db.Close() })
	must(0, db.Update(t.Context(), func(tx *store.Tx) error {
		for i, e := range entries {
			if must(0, Append(tx, e)); !e.Time.IsZero() {
				must(tx.Exec(`UPDATE journal SET at = $2 WHERE seq = $1`, i+1, e.Time))
			}
		}
		return nil
	}))
	return db
}

// jumbled returns twelve days of entries, by a clock that is now and then wrong by days.
func jumbled(random *rand.Rand) []Entry {
	entries := make([]Entry, 300)
	for i := range entries {
		hours := i
		if random.IntN(40) == 0 {
			hours = random.IntN(600) - 150
		}
		entries[i] = Entry{
			Seq: int64(i + 1), Time: store.Time{Time: start.Add(time.Duration(hours) * time.Hour)}, Run: fmt.Sprint("run-", i/4), Step: pick(random, "", "a", "b"),
			Event: pick(random, Allowed, Asked, Denied, Succeeded, "approved", "rejected"), Person: pick(random, "", "dana"), Args: fmt.Append(nil, i),
			Employee: pick(random, "", "ada", "adam"), Counterparty: pick(random, "", "acme", "birch"),
			Operation: pick(random, "", "ledger.bill.create", "ledger.billpayment.create", "ledgers.book.get", "mail.message.send"),
		}
	}
	return entries
}

func (f Filter) matches(e Entry, earlier []Entry) bool {
	decision := slices.Contains([]Event{Allowed, Asked, Denied}, e.Event)
	first := !slices.ContainsFunc(earlier, func(other Entry) bool { return other.Run == e.Run && other.Step == e.Step })
	return (f.Employee == "" || f.Employee == e.Employee) && (f.Counterparty == "" || f.Counterparty == e.Counterparty) &&
		(f.Operation == "" || f.Operation.Match(e.Operation)) && !e.Time.Before(f.Since) && (f.Until.IsZero() || e.Time.Before(f.Until)) &&
		(!f.Calls || decision && first) && (!f.NoOutcomes || decision || e.Step == "")
}

func TestPagesHoldExactlyWhatMatchesEvenIfTheClockWasWrong(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	entries := jumbled(random)
	db := open(t, entries)
	instant := func() time.Time {
		return pick(random, time.Time{}, start.AddDate(0, 0, random.IntN(30)-9), start.Add(time.Duration(random.IntN(300))*time.Hour))
	}
	for range 300 {
		f := Filter{
			Employee: pick(random, "", "", "ada", "nobody"), Counterparty: pick(random, "", "", "acme"), Since: instant(), Until: instant(),
			Operation: pick[op.Pattern](random, "", "*", "ledger.*", "ledger.bill.*", "mail.message.send", "kb.*"),
			Calls:     random.IntN(4) == 0, NoOutcomes: random.IntN(4) == 0, Backwards: random.IntN(2) == 0, Limit: 5 + random.IntN(60),
		}
		var want, got []int64
		for i, e := range entries {
			if f.matches(e, entries[:i]) {
				want = append(want, e.Seq)
			}
		}
		if f.Backwards {
			slices.Reverse(want)
		}
		for next, more := f, true; more; {
			page := must(List(t.Context(), db, next))
			for _, e := range page {
				if got = append(got, e.Seq); f.Backwards {
					next.Before = e.Seq
				} else {
					next.After = e.Seq
				}
			}
			more = len(page) > 0
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%+v gave\n%v, not\n%v", f, got, want)
		}
	}
}

func TestHabitsCountOnlyTheirPeriod(t *testing.T) {
	entries := jumbled(rand.New(rand.NewPCG(3, 4)))
	since := start.Add(130 * time.Hour)
	db := open(t, entries)
	habits := must(Habits(t.Context(), db, since))
	if len(habits) < 9 {
		t.Fatalf("there are only %d habits", len(habits))
	}
	for _, got := range habits {
		counts := map[Event]int{}
		var gotArgs, wantArgs []string
		for _, e := range slices.Backward(entries) {
			switch {
			case e.Employee != got.Employee || e.Operation != got.Operation || e.Time.Before(since):
			case e.Event == Allowed && e.Person != "":
				wantArgs = append(wantArgs, string(e.Args))
			default:
				counts[e.Event]++
			}
		}
		must(0, got.ApprovedArgs(t.Context(), db, 100, func(args []byte) { gotArgs = append(gotArgs, string(args)) }))
		if got.Unattended != counts[Allowed] || got.Approved != counts["approved"] || got.Rejected != counts["rejected"] || !slices.Equal(gotArgs, wantArgs) {
			t.Errorf("got %+v with %v, want %v with %v", got, gotArgs, counts, wantArgs)
		}
	}
}

func TestVerifyReadsPastItsFirstPage(t *testing.T) {
	db := open(t, make([]Entry, 1003))
	anchor := must(List(t.Context(), db, Filter{Limit: 1}))[0].Hash
	for _, c := range []struct {
		damage, anchor, problem string
		whole                   int64
	}{
		{"", anchor, "", 1003},
		{"", "another", "no entry has the hash", 1003},
		{`UPDATE journal SET person = 'sam' WHERE seq = 1002`, "another", "entry 1002 is not as it was written", 1001},
		{`DELETE FROM journal WHERE seq = 1001`, "", "entry 1001 is missing", 1000},
	} {
		if c.damage != "" {
			must(0, db.Update(t.Context(), func(tx *store.Tx) error { _, err := tx.Exec(c.damage); return err }))
		}
		if got := must(Verify(t.Context(), db, c.anchor)); got.Entries != c.whole || !strings.HasPrefix(got.Problem, c.problem) || c.problem == "" && got.Problem != "" {
			t.Errorf("after %q, got %+v", c.damage, got)
		}
	}
}
