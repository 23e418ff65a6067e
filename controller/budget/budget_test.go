package budget_test

import (
	"errors"
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/charter-controller/charter/controller/budget"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/store/storetest"
)

// Whatever the order of calls, crashes and settlements, a scope counts just what was taken or is held, and never passes its limit.
func TestNoOrderOfCallsPassesALimit(t *testing.T) {
	db, err := storetest.Open(t, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	undo := errors.New("each case starts from nothing")
	rapid.Check(t, func(rt *rapid.T) {
		type step struct {
			holder string
			settle bool
			tokens budget.Tokens
		}
		limits := []budget.Limit{{Scope: "all", Most: rapid.Int64Range(1, 5000).Draw(rt, "most")}}
		steps := rapid.SliceOf(rapid.Custom(func(rt *rapid.T) step {
			size := rapid.Int64Range(1, 1000)
			return step{rapid.SampledFrom([]string{"a", "b", "c"}).Draw(rt, "holder"), rapid.Bool().Draw(rt, "settle"), budget.Tokens{Input: size.Draw(rt, "in"), Output: size.Draw(rt, "out")}}
		})).Draw(rt, "steps")

		err := db.Update(t.Context(), func(tx *store.Tx) error {
			var want int64
			held := map[string]int64{}
			for _, s := range steps {
				if s.settle {
					used := min(held[s.holder], s.tokens.Input)
					want, held[s.holder] = want-held[s.holder]+used, 0
					if err := budget.Settle(tx, s.holder, limits, budget.Tokens{Input: used}); err != nil {
						return err
					}
				} else if output, err := budget.Reserve(tx, s.holder, limits, s.tokens); err == nil {
					held[s.holder] = s.tokens.Input + output // what it held before a crash stays counted
					want += held[s.holder]
				} else if held[s.holder] = 0; !errors.Is(err, budget.ErrSpent) && !errors.Is(err, budget.ErrHeld) {
					return err
				}
				if got, err := budget.Spent(t.Context(), tx, "all"); err != nil || got != want || got > limits[0].Most {
					return errors.Join(err, fmt.Errorf("after %+v, %d are counted; want %d", s, got, want))
				}
			}
			return undo
		})
		if !errors.Is(err, undo) {
			rt.Fatal(err)
		}
	})
}
