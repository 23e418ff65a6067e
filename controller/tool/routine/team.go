package routine

import (
	"context"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/schema"
)

// Whoever may set a team to work may stop it.
const operationTeam = schema.OperationPost

type teamArgs struct {
	Team string `json:"team" jsonschema:"A team that you are in."`
}

func (rs routines) stopTeam(c tool.Caller, args teamArgs) tool.Call {
	team := c.Live.Company.TeamNamed(args.Team)
	if team == nil || !team.Has(c.Run.Employee) {
		return tool.Call{Unusable: fmt.Errorf("you are in no team named %.100q", args.Team)}
	}
	return tool.Call{Repeatable: true, Run: func(ctx context.Context) ([]byte, error) {
		stopped := []string{}
		// A run that moves on from one state meanwhile is found in the next.
		for _, state := range []run.State{run.Waiting, run.Queued, run.Running, run.Waiting} {
			runs, err := run.List(ctx, rs.db, run.Filter{Kind: run.KindMessage, State: state, Context: c.Desk.Context, Limit: dispatch.MaxChain})
			if err != nil {
				return nil, err
			}
			for _, r := range runs {
				input, err := r.Input.Bytes(ctx, rs.db)
				if err == nil && r.ID != c.Run.ID && gjson.GetBytes(input, "team").Str == team.Slug {
					if err = rs.dispatcher.Runs.Cancel(ctx, r.ID, c.Run.Employee); err == nil {
						stopped = append(stopped, r.ID)
					}
				}
				if err != nil && !errors.Is(err, run.ErrEnded) {
					return nil, err
				}
			}
		}
		return tool.Encode(struct {
			Stopped []string `json:"stopped"`
		}{stopped})
	}}
}
