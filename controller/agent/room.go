package agent

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/charter-controller/charter/controller/conversation"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool/coworker"
	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/schema"
)

const maxRoomPosts = 10

// earlierPosts is what a member is shown of the team's room with a post.
func (s *session) earlierPosts(ctx context.Context) (string, error) {
	live := s.Current().Live
	posts, err := conversation.PostsFor(ctx, s.DB, s.opening.Team, s.kit.Desk(live), s.run.Context, maxRoomPosts+1)
	var earlier strings.Builder
	for _, post := range coworker.Accepted(live.Company, s.run.Employee, posts) {
		if post.Text != s.opening.Text {
			fmt.Fprintf(&earlier, "%s: %.2000q\n", post.Author, post.Text)
		}
	}
	if earlier.Len() == 0 {
		return "", err
	}
	return "[Earlier in the team]\n" + earlier.String() + "\n[The post for you]\n", err
}

// postReply puts an answer in the team's room, where the other members read it.
// So it takes the same leave as any post. Whoever asked gets the answer either way.
func (s *session) postReply(tx *store.Tx, text string) error {
	state := s.Current()
	team := state.Live.Company.TeamNamed(s.opening.Team)
	if text == "" || team == nil || !team.Has(s.run.Employee) {
		return nil
	}
	if d, _ := state.Decide(grant.Call{Employee: s.run.Employee, Operation: schema.OperationPost}, s.run.ModeIn, time.Now()); d.Verdict != grant.Allow {
		return nil
	}
	return conversation.AddPost(tx, conversation.Post{Team: team.Slug, Context: s.run.Context, Isolated: s.kit.Desk(state.Live).Context != "", Author: s.run.Employee, Text: text})
}
