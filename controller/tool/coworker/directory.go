package coworker

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/charter-controller/charter/controller/conversation"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/schema"
)

const maxListed = 100

// Coworker is an employee as another sees it.
type Coworker struct {
	Name        string `json:"name"`
	Department  string `json:"department,omitempty"`
	Description string `json:"description,omitempty"`
}

// Reachable returns up to most of those who take an employee's messages, and whose
// entry holds query. A description is the coworker's own words, so it is shown
// only to one that takes its messages, as the plan assumes.
func Reachable(company *schema.Company, from *schema.Employee, query string, most int) []Coworker {
	found := []Coworker{}
	for _, e := range company.Employees {
		if len(found) == most {
			break
		} else if e.Slug == from.Slug || !e.Enabled || !e.Accepts(from.Slug) {
			continue
		}
		c := Coworker{Name: e.Slug, Department: e.Department}
		if from.Accepts(e.Slug) {
			c.Description = fmt.Sprintf("%.200s", e.Description)
		}
		if query == "" || strings.Contains(strings.ToLower(c.Name+" "+c.Department+" "+c.Description), strings.ToLower(query)) {
			found = append(found, c)
		}
	}
	return found
}

type listArgs struct {
	Query string `json:"query,omitempty" jsonschema:"A word to look for. At most 100 are listed"`
}

func answer[T any](value T) tool.Call {
	return tool.Call{Run: func(context.Context) ([]byte, error) { return tool.Encode(value) }}
}

func (office) listCoworkers(c tool.Caller, args listArgs) tool.Call {
	return answer(Reachable(c.Live.Company, c.Employee, args.Query, maxListed))
}

type teamListing struct {
	Team    string   `json:"team"`
	Lead    string   `json:"lead"`
	Members []string `json:"members"`
	Mission string   `json:"mission,omitempty"`
}

// listing keeps a mission to the members, who are those that the plan takes it to steer.
func listing(team *schema.Team, reader string) teamListing {
	l := teamListing{Team: team.Slug, Lead: team.Lead.Name, Members: schema.Names(team.Members)}
	if team.Has(reader) {
		l.Mission = team.Mission
	}
	return l
}

func (office) listTeams(c tool.Caller, args listArgs) tool.Call {
	teams := []teamListing{}
	for _, team := range c.Live.Company.Teams {
		if len(teams) < maxListed && strings.Contains(team.Slug, strings.ToLower(args.Query)) {
			teams = append(teams, listing(team, c.Run.Employee))
		}
	}
	return answer(teams)
}

type teamArgs struct {
	Team string `json:"team" jsonschema:"The team's name"`
}

func noTeam(name string) tool.Call {
	return tool.Call{Unusable: fmt.Errorf("there is no team %.80q; list_teams lists them", name)}
}

func (office) members(c tool.Caller, args teamArgs) tool.Call {
	team := c.Live.Company.TeamNamed(args.Team)
	if team == nil {
		return noTeam(args.Team)
	}
	return answer(listing(team, c.Run.Employee))
}

type postsArgs struct {
	teamArgs
	Limit int `json:"limit,omitempty" jsonschema:"How many, up to 100. The default is 20"`
}

func (o office) posts(c tool.Caller, args postsArgs) tool.Call {
	team := c.Live.Company.TeamNamed(args.Team)
	if team == nil {
		return noTeam(args.Team)
	} else if !team.Has(c.Run.Employee) {
		return tool.Call{Barred: "only its members read the team " + team.Slug}
	}
	return tool.Call{Run: func(ctx context.Context) ([]byte, error) {
		posts, err := conversation.PostsFor(ctx, o.db, team.Slug, c.Desk, c.Run.Context, min(cmp.Or(max(args.Limit, 0), 20), maxListed))
		if err != nil {
			return nil, err
		}
		return tool.Encode(Accepted(c.Live.Company, c.Run.Employee, posts))
	}}
}

// Accepted leaves out the posts of coworkers whose messages the reader doesn't take.
func Accepted(company *schema.Company, reader string, posts []conversation.Post) []conversation.Post {
	return slices.DeleteFunc(posts, func(p conversation.Post) bool {
		return p.Author != reader && (company.People[p.Author] == nil || company.Employee(p.Author) != nil) && !company.Employee(reader).Accepts(p.Author)
	})
}
