package agent

import (
	"context"
	"slices"

	"github.com/charter-controller/charter/controller/model"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/controller/toolbox"
	"github.com/charter-controller/charter/reconcile/revision"
)

// everyday is the few tools that are loaded without being asked for.
var everyday = []string{toolbox.FindTools, "use_skill", "remember", "recall", "delegate", "send_message"}

// offer is the prompt and the tools of a session under one revision. It is made
// once, so that a provider's cache of it holds from turn to turn.
type offer struct {
	in     *revision.Revision
	system string
	tools  []tool.Tool
	first  []string // entries for the tools that are loaded from the first turn
}

func (s *session) currentOffer(ctx context.Context) (_ *offer, err error) {
	live := s.Current().Live
	if s.offer != nil && s.offer.in == live.Revision {
		return s.offer, nil
	}
	e := s.kit.Began.Company.Employee(s.run.Employee)
	o := &offer{in: live.Revision, tools: s.kit.Offered(live), first: slices.Concat(everyday, e.FirstTools, e.Scopes[s.c.Scope].Tools, s.c.Only, s.named)}
	if !o.has(toolbox.FindTools) {
		o.first = []string{"*"}
	}
	if o.system, err = s.prompt(ctx, live, o); err != nil {
		return nil, err
	}
	s.offer = o
	return o, nil
}

func (o *offer) has(name string) bool {
	return slices.ContainsFunc(o.tools, func(t tool.Tool) bool { return t.Name == name })
}

// loaded returns the tools whose schemas the model is given. Those found later come last, which keeps the start of a request the same.
func (o *offer) loaded(found []string) (loaded []model.Tool) {
	add := func(t tool.Tool) {
		loaded = append(loaded, model.Tool{Name: t.Name, Description: t.Description, InputSchema: t.InputSchema})
	}
	later := map[string]tool.Tool{}
	for _, t := range o.tools {
		if toolbox.Among(o.first, t) && len(loaded) < maxLoaded {
			add(t)
		} else {
			later[t.Name] = t
		}
	}
	found = slices.DeleteFunc(slices.Clone(found), func(name string) bool { return later[name].Name == "" })
	for _, name := range found[max(len(found)+len(loaded)-maxOffered, 0):] {
		add(later[name])
	}
	return loaded
}

// maxOffered is the most tools that OpenAI takes in one request.
const maxOffered = 128
