package gate

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/charter-controller/charter/controller/workspace"
	"github.com/charter-controller/charter/schema"
)

// The hard limits.
const (
	ReasonSecret = "its arguments hold a secret's value"
	reasonState  = "its arguments name a path in the controller's state"
)

// checkHardLimits looks for what no setting can allow.
func (p *passage) checkHardLimits() (reason string) {
	if p.Secrets.In(p.call.Args) {
		return ReasonSecret
	}
	var visit func(key, value gjson.Result) bool
	visit = func(key, value gjson.Result) bool {
		switch {
		case p.Secrets.In([]byte(key.Str)), p.Secrets.In([]byte(value.Str)):
			reason = ReasonSecret
		case p.leadsIntoState(value.Str):
			reason = reasonState
		case value.IsObject(), value.IsArray():
			value.ForEach(visit)
		}
		return reason != ReasonSecret
	}
	gjson.ParseBytes(p.call.Args).ForEach(visit)
	if reason == "" && p.losesConnection() {
		return "the held commit takes " + p.call.Via + " away"
	}
	return reason
}

// losesConnection finds a revocation that no verdict shows. It doesn't wait for a sign-off either.
func (p *passage) losesConnection() bool {
	held := p.state.Held
	return held != nil && p.call.Via != "" &&
		!slices.ContainsFunc(held.Company.Providers(p.Run.Employee, p.call.Operation, ""), func(provider schema.Provider) bool { return provider.Name() == p.call.Via })
}

// leadsIntoState finds the state folder in text, other than as the way to the
// desk's own files. The sandbox hides that folder whatever this finds; the
// point is that the attempt is refused, and is on record.
func (p *passage) leadsIntoState(text string) bool {
	state := p.Layout.State
	for _, after := range strings.Split(text, state)[1:] {
		rest := after
		if end := strings.IndexAny(after, "\"'\n"); end >= 0 {
			rest = after[:end]
		}
		within := func(folder string) bool { return workspace.Within(filepath.Clean(state+rest), folder) }
		if within(state) && !slices.ContainsFunc(p.ownFolders(), within) {
			return true
		}
	}
	return false
}

func (p *passage) ownFolders() []string {
	slug := p.Run.Employee
	live := p.state.Live.Company.Employee(slug)
	desk := p.Run.Desk(p.Began.Company.Employee(slug), live)
	return append(p.Layout.WatchedBy(desk, live), p.Layout.Workspace(desk), p.Layout.SkillData(desk, ""), p.Layout.Unpacked())
}
