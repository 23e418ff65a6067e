package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/reconcile/edit"
	"github.com/charter-controller/charter/schema"
)

type newTeamArgs struct {
	Name    string   `json:"name" jsonschema:"The team's name."`
	Mission string   `json:"mission,omitempty" jsonschema:"What the team is for, in one sentence."`
	Members []string `json:"members" jsonschema:"The coworkers in it. You join it too."`
	Lead    string   `json:"lead,omitempty" jsonschema:"Who answers for the team. The default is you."`
}

type teamArgs struct {
	Team    string   `json:"team" jsonschema:"The team to change."`
	Name    string   `json:"name,omitempty" jsonschema:"Its new name."`
	Mission string   `json:"mission,omitempty" jsonschema:"Its new mission, in one sentence."`
	Members []string `json:"members,omitempty" jsonschema:"Everyone who is to be in it. Whoever is left out leaves."`
	Lead    string   `json:"lead,omitempty" jsonschema:"Its new lead."`
}

func (ps Proposals) teamTools() []tool.Tool {
	return []tool.Tool{
		proposing(ps, "create_team", "Form a team: employees with one mission, one conversation and a lead.", createTeam),
		proposing(ps, "update_team", "Change a team's name, mission, members or lead. What you leave out stays.", updateTeam),
	}
}

func createTeam(_ context.Context, ed editor, args newTeamArgs) (Edit, error) {
	slug, err := slugOf(args.Name)
	switch {
	case err != nil:
		return Edit{}, err
	case ed.Company.TeamNamed(slug) != nil:
		return Edit{}, fmt.Errorf("there is a team %q already; change it with update_team", slug)
	case len(args.Members) == 0:
		return Edit{}, errors.New("a team needs a member besides you")
	}
	return ed.writeTeam("Form the team "+slug, &schema.Team{At: schema.Pos{File: "teams/" + slug + "/TEAM.md"}},
		teamArgs{Name: args.Name, Mission: args.Mission, Members: append([]string{ed.self}, args.Members...), Lead: cmp.Or(args.Lead, ed.self)})
}

func updateTeam(_ context.Context, ed editor, args teamArgs) (Edit, error) {
	team := ed.Company.TeamNamed(args.Team)
	if team == nil {
		return Edit{}, fmt.Errorf("there is no team %.100q; list_teams names those that there are", args.Team)
	}
	return ed.writeTeam("Change the team "+team.Slug, team, args)
}

func (ed editor) writeTeam(summary string, team *schema.Team, args teamArgs) (Edit, error) {
	var members []string
	for _, name := range args.Members {
		e, err := ed.employee(name)
		if err != nil {
			return Edit{}, err
		} else if !slices.Contains(members, e.Slug) {
			members = append(members, e.Slug)
		}
	}
	lead := team.Lead.Name
	if args.Lead != "" {
		e, err := ed.employee(args.Lead)
		if err != nil {
			return Edit{}, err
		}
		lead = e.Slug
	} else if len(members) > 0 && !slices.Contains(members, lead) {
		return Edit{}, fmt.Errorf("%s leads the team, and can leave only if you name a new lead", lead)
	}
	if len(members) == 0 && args.Lead != "" { // the old lead may be a member only as the lead
		members = schema.Names(team.Members)
	}
	change := newEdit("%s", summary)
	return change, ed.rewrite(change, team.At.File, func(file []byte) (_ []byte, err error) {
		if args.Name != "" {
			file, err = edit.SetFront(file, "name", args.Name)
		}
		if len(members) > 0 && err == nil { // with no lead written, the first member would be it
			if file, err = edit.SetFront(file, "members", members); err == nil {
				file, err = edit.SetFront(file, leadKey(file), lead)
			}
		}
		if mission := strings.Join(strings.Fields(args.Mission), " "); mission != "" {
			file = edit.SetProse(file, withMission(edit.Prose(file), team.Mission, mission))
		}
		return file, err
	})
}

var organizerLine = regexp.MustCompile(`(?m)^organizer:`)

// leadKey is the one of its two spellings that a file uses.
func leadKey(file []byte) string {
	if organizerLine.Match(file) {
		return "organizer"
	}
	return "lead"
}

func withMission(prose, old, mission string) string {
	lines := strings.Split(prose, "\n")
	if i := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) == old }); i >= 0 && old != "" {
		lines[i] = mission
		return strings.Join(lines, "\n")
	}
	return prose + "\n\n" + mission
}
