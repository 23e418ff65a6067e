package console

import (
	"fmt"
	"io"
	"mime/multipart"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/schema"
)

type chatsPage struct {
	Filter    filter
	Recent    []client.Conversation
	Teams     []*schema.Team
	Employees []*schema.Employee
	Paging    paging
}

func (c *Console) chats(v *visit) (_ reply, err error) {
	var page chatsPage
	page.Employees, page.Filter = c.findEmployees(v)
	page.Employees, page.Paging = pageOf(v, page.Employees)
	for _, team := range v.live.Company.Teams {
		if len(page.Teams) < pageSize && strings.Contains(strings.ToLower(team.Name), strings.ToLower(page.Filter.Words)) {
			page.Teams = append(page.Teams, team)
		}
	}
	if page.Recent, err = c.service.Conversations(v.ctx, v.who, ""); err != nil {
		return reply{}, err
	}
	page.Recent = page.Recent[:min(len(page.Recent), 8)]
	return show("chats", "Chat", page)
}

type chatPage struct {
	To, Name, About string
	Team            *schema.Team
	Conversation    string
	Messages        []client.Message
	Answers         []client.Progress // those under way, or that went wrong
	Cards           []card
}

func (c *Console) chat(v *visit) (_ reply, err error) {
	page := chatPage{To: v.PathValue("to"), Conversation: v.FormValue("c")}
	runs := v.Form["run"]
	if e := v.live.Company.Employee(page.To); e != nil {
		if page.Name, page.About = e.Name, e.Description; page.Conversation != "" {
			var shown client.Conversation
			shown, err = c.service.Conversation(v.ctx, v.who, page.Conversation)
			page.Messages, runs = shown.Messages, []string{shown.Run}
		}
	} else if page.Team = v.live.Company.TeamNamed(page.To); page.Team != nil {
		page.Name, page.About = page.Team.Name, page.Team.Mission
		page.Messages, err = c.service.TeamPosts(v.ctx, page.To)
	} else {
		err = fmt.Errorf("%w: the company has no employee or team %q", errNoSuchPage, page.To)
	}
	answer := reply{page: "chat", title: page.Name}
	for i := 0; i < min(len(runs), pageSize) && err == nil; i++ {
		var p client.Progress
		if p, err = c.service.Progress(v.ctx, runs[i], page.lastSeq(), ""); p.Working {
			answer.refresh = 250 * time.Millisecond
		}
		page.take(v.live.Company, p)
	}
	answer.data = page
	return answer, err
}

func (page *chatPage) lastSeq() int64 {
	if len(page.Messages) == 0 {
		return 0
	}
	return page.Messages[len(page.Messages)-1].Seq
}

func (page *chatPage) take(company *schema.Company, p client.Progress) {
	if page.Team == nil {
		page.Messages = append(page.Messages, p.Messages...)
	} else if said := (client.Message{From: p.Run.Employee, Reply: true, Text: p.Run.Output, At: p.Run.EndedAt}); said.Text != "" &&
		!slices.ContainsFunc(page.Messages, func(m client.Message) bool { return m.From == said.From && m.Text == said.Text }) {
		page.Messages = append(page.Messages, said) // from a member who may not post
	}
	for _, ask := range p.Asks {
		page.Cards = append(page.Cards, cardOf(company, ask))
	}
	if p.Working || p.Run.State != "succeeded" {
		page.Answers = append(page.Answers, p)
	}
}

func (c *Console) say(v *visit) (reply, error) {
	request := client.ChatRequest{To: v.PathValue("to"), Message: strings.ReplaceAll(v.PostFormValue("message"), "\r\n", "\n"), Conversation: v.PostFormValue("c")}
	if v.MultipartForm != nil {
		for _, file := range v.MultipartForm.File["file"] {
			content, err := contentOf(file)
			if request.Files = append(request.Files, client.Attachment{Name: file.Filename, Content: content}); err != nil {
				return reply{}, err
			}
		}
	}
	sent, err := c.service.Chat(v.ctx, v.who, request)
	if sent.Proposal != nil {
		return reply{redirect: "/inbox#" + sent.Proposal.ID, note: proposed}, err
	}
	query := url.Values{"run": sent.Runs}
	if sent.Conversation != "" {
		query = url.Values{"c": {sent.Conversation}}
	}
	return reply{redirect: "/chat/" + url.PathEscape(request.To) + "?" + query.Encode() + "#say"}, err
}

func contentOf(header *multipart.FileHeader) ([]byte, error) {
	file, err := header.Open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}
