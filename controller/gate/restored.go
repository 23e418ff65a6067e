package gate

import (
	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/controller/journal"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/schema"
)

// A backup doesn't know what its controller went on to do. So the work that is open in it is in doubt, with all
// that this sets off. So is what comes in before the resume, since watches and folders go back to where they were.

const reasonRestored = "this work comes from a restored backup, and the controller that made the backup may have made this call since"

// PauseRestored pauses a company that comes from a backup. Unless nothing has run since that was made, its work is in doubt.
func PauseRestored(tx *store.Tx, why journal.Entry, ranSince bool) error {
	p := Pause{Employee: Everyone, By: "a restore", Since: store.Now()}
	if err := p.save(tx, why); err != nil || !ranSince {
		return err
	} else if _, err := tx.Exec(`DELETE FROM doubted`); err != nil { // an earlier restore's answers say nothing of this one
		return err
	}
	_, err := tx.Exec(`INSERT INTO doubted (root, since) VALUES ($1, $2)`, Everyone, p.Since)
	return err
}

// settleDoubt narrows the doubt from all work to what is open at the resume.
func settleDoubt(tx *store.Tx) error {
	if _, err := tx.Exec(`INSERT INTO doubted (root, since) SELECT DISTINCT runs.root, since FROM doubted, runs WHERE doubted.root = $1 AND ended_at IS NULL`, Everyone); err != nil {
		return err
	}
	_, err := tx.Exec(`DELETE FROM doubted WHERE root = $1`, Everyone)
	return err
}

// DropOldDoubts forgets the restored work that has ended.
func DropOldDoubts(tx *store.Tx) error {
	_, err := tx.Exec(`DELETE FROM doubted WHERE root <> $1 AND root NOT IN (SELECT root FROM runs WHERE ended_at IS NULL)`, Everyone)
	return err
}

// mayRepeat reports whether the call could have its effect a second time, and no person has said that it wouldn't.
// A change to the database can't: that went back with the backup. A key guards only a call that is known to have had the same one.
func (p *passage) mayRepeat(tx *store.Tx) (may bool, err error) {
	if p.mark() == schema.MarkRead || p.call.Commit != nil || p.call.Repeatable && (p.resumed || !p.mark().Gated()) {
		return false, nil
	}
	err = tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM doubted WHERE root = $1 AND NOT EXISTS (
		SELECT 1 FROM inbox WHERE run_id = $2 AND step_key = $3 AND answer = $4 AND answered_at >= since))`, p.Run.Root, p.Run.ID, p.Step.Key, inbox.Retry).Scan(&may)
	return may, err
}
