package reconcile_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/signoff"
	"github.com/charter-controller/charter/schema"
)

// history plays random moves, honest and not, and keeps its own account of
// what owners have signed. Live authority may grow only out of that account.
type history struct {
	*world
	*rand.Rand
	limits   map[string]int // what each employee was last seen to pay
	promised map[string]int // what an owner has signed, and nothing has used
	branches int
}

const mostCents = 9

var moves = map[string]func(*history){
	"a signed pull request": func(h *history) {
		slug := h.idle()
		branch := h.propose("dana", slug, h.amount())
		h.touch()
		h.land(branch)
		h.settle(reconcile.Synced)
	},
	"a pull request narrowed after signing": func(h *history) {
		slug := h.idle()
		h.land(h.branch(func() {
			h.allow(slug, mostCents)
			h.sign("dana")
			h.promised[slug] = mostCents
			h.allow(slug, h.amount())
			h.commit()
		}))
		h.settle(reconcile.Synced)
	},
	"two signed pull requests in one poll": func(h *history) {
		h.revoke("ann", "bob")
		first, second := h.propose("dana", "ann", h.amount()), h.propose("dana", "bob", h.amount())
		h.land(second)
		h.land(first)
		h.settle(reconcile.Synced)
	},
	"a grant and then a signed change of instructions, in one poll": func(h *history) {
		slug := h.idle()
		first := h.propose("dana", slug, h.amount())
		second := h.branch(func() { h.steer(slug); h.sign("dana") })
		h.land(first)
		h.land(second)
		h.settle(reconcile.Synced)
	},
	"a revert, and a revert of the revert": func(h *history) {
		h.git("merge", "-q", "--no-ff", h.propose("dana", h.idle(), h.amount()))
		h.settle(reconcile.Synced)
		h.git("revert", "-m", "1", "HEAD")
		h.settle(reconcile.Synced)
		h.refused(func() { h.git("revert", "HEAD") })
	},
	"a copied sign-off": func(h *history) {
		slug, cents := h.idle(), h.amount()
		h.allow(slug, cents)
		_, text := h.sign("dana")
		h.promised[slug] = cents
		h.settle(reconcile.Synced)
		h.revoke(slug)
		h.refused(func() {
			h.allow(slug, cents)
			h.write("signoffs/copy.signoff", strings.ReplaceAll(text, "\n", "\r\n"))
			h.commit()
		})
	},
	"a pull request widened after signing": func(h *history) {
		h.revoke("ann", "bob")
		cents := h.amount()
		branch := h.branch(func() {
			h.allow("ann", cents)
			h.sign("dana")
			h.allow(staff[h.IntN(2)], cents+1)
			h.commit()
		})
		h.refused(func() { h.land(branch) })
	},
	"a member who makes themself owner": func(h *history) {
		slug := h.idle()
		h.refused(func() {
			h.appoint("sam", "owner")
			h.commit()
			h.allow(slug, h.amount())
			h.sign("sam")
		})
		h.roles["sam"] = "member"
	},
	"a removed owner": func(h *history) {
		branch := h.propose("omar", h.idle(), h.amount())
		clear(h.promised)
		h.appoint("omar", "")
		h.sign("dana")
		h.settle(reconcile.Synced)
		h.refused(func() { h.land(branch) })
		h.appoint("omar", "owner")
		h.sign("dana")
		h.settle(reconcile.Synced)
	},
	"a free change of instructions that combines with a grant": func(h *history) {
		h.revoke(staff...) // or what it writes in the books would reach one that pays
		slug := h.idle()
		grant, steering := h.propose("dana", slug, h.amount()), h.branch(func() { h.steer(slug); h.commit() })
		clear(h.promised)
		h.land(steering)
		h.settle(reconcile.Synced)
		h.refused(func() { h.land(grant) })
	},
	"a sign-off that has expired": func(h *history) {
		branch := h.propose("dana", h.idle(), h.amount())
		clear(h.promised)
		h.now = h.now.Add(signoff.Lifetime)
		h.refused(func() { h.land(branch) })
	},
}

func TestGeneratedHistories(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			h := &history{world: newWorld(t, 1), Rand: rand.New(rand.NewPCG(seed, 0)), limits: map[string]int{}, promised: map[string]int{}}
			names := slices.Sorted(maps.Keys(moves))
			for _, i := range h.Perm(len(names)) {
				t.Log(names[i])
				moves[names[i]](h)
			}
		})
	}
}

func (h *history) amount() int { return 1 + h.IntN(mostCents-1) }

// idle returns an employee that pays nothing.
func (h *history) idle() string {
	slug := staff[h.IntN(len(staff))]
	h.revoke(slug)
	return slug
}

func (h *history) revoke(slugs ...string) {
	if !slices.ContainsFunc(slugs, func(slug string) bool { return h.limits[slug] > 0 }) {
		return
	}
	for _, slug := range slugs {
		h.allow(slug, 0)
	}
	h.commit()
	h.settle(reconcile.Synced)
}

func (h *history) steer(slug string) {
	h.edits++
	h.write("employees/"+slug+"/AGENT.md", fmt.Sprintln("Follow plan", h.edits))
}

func (h *history) branch(work func()) string {
	h.branches++
	name := fmt.Sprint("change-", h.branches)
	h.git("checkout", "-q", "-b", name)
	work()
	h.git("checkout", "-q", "main")
	return name
}

func (h *history) propose(owner, slug string, cents int) string {
	return h.branch(func() {
		h.allow(slug, cents)
		h.commit()
		h.sign(owner)
		h.promised[slug] = cents
	})
}

// land presses one of a forge's three merge buttons.
func (h *history) land(branch string) {
	switch h.IntN(3) {
	case 0:
		h.git("merge", "-q", "--no-ff", branch)
	case 1:
		h.git("merge", "-q", "--squash", branch)
		h.commit()
	default:
		h.git("rebase", "-q", "main", branch)
		h.git("checkout", "-q", "main")
		h.git("merge", "-q", "--ff-only", branch)
	}
}

// refused makes a move that must be held, and takes it back, which needs no one.
func (h *history) refused(move func()) {
	h.t.Helper()
	live := h.head()
	move()
	h.settle(reconcile.Held)
	if h.IntN(2) == 0 {
		h.git("reset", "-q", "--hard", live)
	} else {
		h.git("read-tree", "-u", "--reset", live)
		h.commit()
	}
	h.settle(reconcile.Synced)
}

// settle syncs, at times after a restart, and holds live authority to the account.
func (h *history) settle(want reconcile.Sync) {
	h.t.Helper()
	if h.IntN(5) == 0 {
		h.ok(h.start(""))
	}
	h.expect(want)
	for _, slug := range staff {
		limit := 0
		for limit <= mostCents && h.pays(slug, limit+1) {
			limit++
		}
		if limit > h.limits[slug] {
			if limit > h.promised[slug] {
				h.t.Fatalf("%s pays %d, up from %d, and an owner has signed for %d", slug, limit, h.limits[slug], h.promised[slug])
			}
			delete(h.promised, slug)
		}
		h.limits[slug] = limit
	}
	if h.Current().Live.Company.People["sam"].Role != schema.RoleMember {
		h.t.Fatal("sam is no longer a member")
	}
}
