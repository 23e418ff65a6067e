package media_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/charter-controller/charter/controller/model"
	"github.com/charter-controller/charter/controller/model/modeltest"
	"github.com/charter-controller/charter/controller/secret"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/controller/tool/media"
	"github.com/charter-controller/charter/controller/workspace"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
)

func TestTools(t *testing.T) {
	t.Setenv("MEDIA_KEY", "the-media-key")
	picture := string(modeltest.PNG(4, 4))
	for _, c := range []struct {
		name, tool, args string
		broke            bool
		reply            modeltest.Reply
		want, wantErr    string
		spent            int64
		saved            string
	}{
		{name: "a picture is seen", tool: "view_image", args: `{"path":"cat.png"}`, want: picture},
		{name: "sound isn't a picture", tool: "view_image", args: `{"path":"call.mp3"}`, wantErr: "isn't a PNG"},
		{name: "too wide", tool: "view_image", args: `{"path":"wide.png"}`, wantErr: "too large"},
		{name: "outside the desk", tool: "view_image", args: `{"path":"../other/cat.png"}`, wantErr: "can't be read"},
		{name: "a picture is made", tool: "create_image", args: `{"prompt":"a cat","path":"art/new.png"}`, reply: modeltest.Say(picture), want: "art/new.png", spent: 10_000, saved: "art/new.png"},
		{name: "no picture comes", tool: "create_image", args: `{"prompt":"a cat","path":"new.png"}`, reply: modeltest.Say("sorry"), wantErr: "holds no picture", spent: 10_000},
		{name: "a bad key", tool: "create_image", args: `{"prompt":"a cat","path":"new.png"}`, reply: modeltest.Reply{Status: http.StatusUnauthorized}, wantErr: "key of the model image-1 was refused", spent: 10_000},
		{name: "no budget", tool: "create_image", args: `{"prompt":"a cat","path":"new.png"}`, broke: true, wantErr: "used up"},
		{name: "nowhere to save it", tool: "create_image", args: `{"prompt":"a cat","path":"../other/new.png"}`, wantErr: "can't be written"},
		{name: "speech is made", tool: "create_speech", args: `{"text":"héllo","path":"hi.mp3"}`, reply: modeltest.Say("ID3 sound"), want: `"bytes":9`, spent: 105, saved: "hi.mp3"},
		{name: "too much to say", tool: "create_speech", args: `{"text":"` + strings.Repeat("a", 4097) + `","path":"hi.mp3"}`, wantErr: "4096 characters"},
		{name: "an unknown format", tool: "create_speech", args: `{"text":"hello","path":"hi.txt"}`, wantErr: "must end in .mp3"},
		{name: "a recording is transcribed", tool: "transcribe_audio", args: `{"path":"call.mp3"}`, reply: modeltest.Say("ring me"), want: "ring me", spent: 103},
		{name: "no such recording", tool: "transcribe_audio", args: `{"path":"none.mp3"}`, wantErr: "can't be read"},
	} {
		t.Run(c.name, func(t *testing.T) {
			server := modeltest.New(t, func(modeltest.Request) modeltest.Reply { return c.reply })
			company := &schema.Company{Commons: &schema.Commons{}}
			company.Models = map[string]schema.Model{}
			for _, entry := range []string{"image", "speech", "transcription"} {
				company.Models[entry] = schema.Model{Provider: model.OpenAI, Model: entry + "-1", URL: server.URL(model.OpenAI), Key: "env:MEDIA_KEY"}
			}
			var spent int64
			caller := tool.Caller{
				Live: reconcile.Version{Revision: &revision.Revision{Company: company}}, Employee: &schema.Employee{}, Desk: workspace.Desk{Employee: "artist"},
				Spend: func(_ context.Context, tokens int64) error {
					if c.broke {
						return errors.New("the budget is used up")
					}
					spent += tokens
					return nil
				},
			}
			layout := workspace.Layout{State: t.TempDir()}
			for path, content := range map[string]string{"cat.png": picture, "wide.png": string(modeltest.PNG(8001, 1)), "call.mp3": strings.Repeat("ID3", 1000)} {
				for _, desk := range []workspace.Desk{caller.Desk, {Employee: "other"}} {
					if err := layout.WriteFile(desk, caller.Employee, path, []byte(content)); err != nil {
						t.Fatal(err)
					}
				}
			}

			call := named(t, layout, c.tool).Bind(caller, []byte(c.args))
			output, err := []byte(nil), call.Unusable
			if err == nil {
				output, err = call.Run(t.Context())
			}
			if (err != nil) != (c.wantErr != "") || err != nil && !strings.Contains(err.Error(), c.wantErr) || !strings.Contains(string(output), c.want) {
				t.Fatalf("got %q, %v; want %q, %q", output, err, c.want, c.wantErr)
			}
			requests := server.Requests()
			if spent != c.spent || (len(requests) == 1) != (spent > 0) || spent > 0 && requests[0].Key != "the-media-key" {
				t.Errorf("spent %d on %+v; want %d", spent, requests, c.spent)
			}
			if c.saved != "" {
				if content, err := layout.ReadFile(caller.Desk, caller.Employee, c.saved, 1<<20); string(content) != c.reply.Text {
					t.Errorf("saved %q, %v", content, err)
				}
			}
		})
	}
}

func TestAToolSaysWhichModelItLacks(t *testing.T) {
	company := &schema.Company{Commons: &schema.Commons{}}
	company.Models = map[string]schema.Model{"default": {Provider: model.OpenAI}, "image": {Provider: model.OpenAI}, "speech": {Provider: model.Anthropic}}
	for name, want := range map[string]string{"create_image": "", "create_speech": "named speech", "transcribe_audio": "named transcription"} {
		if err := named(t, workspace.Layout{}, name).Lacks(company); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s lacks %v; want %q", name, err, want)
		}
	}
}

func named(t *testing.T, layout workspace.Layout, name string) tool.Tool {
	for _, candidate := range media.Tools(layout, secret.NewStore(nil, layout.State)) {
		if candidate.Name == name {
			return candidate
		}
	}
	t.Fatalf("there is no tool %s", name)
	return tool.Tool{}
}
