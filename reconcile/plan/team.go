package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/charter-controller/charter/schema"
)

func teamsOf(company *schema.Company) map[string]*schema.Team {
	teams := map[string]*schema.Team{}
	for _, team := range company.Teams {
		teams[team.Slug] = team
	}
	return teams
}

func (c *comparison) teams() {
	was, is := teamsOf(c.base.Company), c.teamsBySlug
	for _, slug := range keys(was, is) {
		old, now, subject := cmp.Or(was[slug], &schema.Team{}), is[slug], "team "+slug
		if now == nil {
			c.add(Change{Effect: Narrows, Subject: subject, At: old.At.String(), Sentence: "The " + subject + " is dissolved."})
			continue
		}
		if old.Digest == now.Digest && old.Lead == now.Lead && slices.Equal(old.Members, now.Members) {
			continue
		}
		at, members, oldMembers := now.At.String(), schema.Names(now.Members), schema.Names(old.Members)
		if left := missing(oldMembers, members); len(left) > 0 {
			c.add(Change{Effect: Narrows, Subject: subject + " leavers", At: at, Sentence: fmt.Sprintf("The %s loses %s.", subject, schema.FewOf(left, 12))})
			c.Handoffs = append(c.Handoffs, Handoff{schema.FewOf(left, maxDrawn), "membership", subject, false})
		}
		if joined := missing(members, oldMembers); len(joined) > 0 {
			ch := Change{Effect: Steers, Subject: subject + " members", From: schema.FewOf(oldMembers, 12), To: schema.FewOf(members, 12), At: at, Result: Result{Among: joined}}
			ch.Sentence = fmt.Sprintf("The %s gains %s; its members can hand each other work.", subject, schema.FewOf(joined, 12))
			if was[slug] == nil {
				ch.Result.Exactly = now.Lead.Name
				ch.Sentence = fmt.Sprintf("The %s is formed of %s, led by %s; they can hand each other work.", subject, schema.FewOf(joined, 12), now.Lead.Name)
			}
			c.steer(&ch, c.vertices(members)...)
			if ch.NeedsSignoff {
				ch.Effect = Widens
			}
			c.add(ch)
			c.Handoffs = append(c.Handoffs, Handoff{schema.FewOf(joined, maxDrawn), "membership", subject, true})
		}
		if was[slug] != nil && now.Lead.Name != "" && old.Lead.Name != now.Lead.Name {
			c.add(Change{
				Effect: Widens, Subject: subject + " lead", From: old.Lead.Name, To: now.Lead.Name, At: at, Result: Result{Exactly: now.Lead.Name},
				Sentence: fmt.Sprintf("Posts to the %s will go to %s (was: %s).", subject, now.Lead.Name, cmp.Or(old.Lead.Name, "no one")),
			})
		}
		if old.Digest != now.Digest {
			ch := Change{Effect: Steers, Subject: subject + " mission", At: at, Result: Result{Exactly: now.Digest.String()}, Sentence: "The " + subject + " has a new mission."}
			c.steer(&ch, c.vertices(members)...)
			c.add(ch)
		}
	}
}

func (c *comparison) vertices(slugs []string) []*vertex {
	vertices := make([]*vertex, len(slugs))
	for i, slug := range slugs {
		vertices[i] = c.reach().employee(slug)
	}
	return vertices
}
