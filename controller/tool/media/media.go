// Package media has the tools for pictures and sound. They touch only the files of the caller's
// desk, and reach only the models that the company has named for them.
package media

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charter-controller/charter/controller/model"
	"github.com/charter-controller/charter/controller/secret"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/controller/workspace"
	"github.com/charter-controller/charter/schema"
)

// The entries of `models` that the tools use.
const (
	imageModel         = "image"
	speechModel        = "speech"
	transcriptionModel = "transcription"
)

// What a call takes from a budget of tokens. Speech takes one more for each character.
const (
	imageCost     = 10_000
	soundCost     = 100
	bytesPerToken = 1000 // of a recording
)

// OpenAI's limits.
const (
	maxPrompt    = 32_000
	maxSpeech    = 4096
	maxRecording = 25_000_000
)

type studio struct {
	layout  workspace.Layout
	secrets *secret.Store
}

// Tools returns the tools of the media group.
func Tools(layout workspace.Layout, secrets *secret.Store) []tool.Tool {
	s := studio{layout, secrets}
	return []tool.Tool{
		tool.New("view_image", "media.image.read", "Look at a picture (PNG, JPEG, GIF or WebP) or a PDF among your files.", s.view),
		needing(imageModel, tool.New("create_image", "media.image.create", "Make a picture from a description, and save it among your files.", s.draw)),
		needing(speechModel, tool.New("create_speech", "media.speech.create", "Turn text into speech, and save it among your files.", s.speak)),
		needing(transcriptionModel, tool.New("transcribe_audio", "media.audio.transcribe", "Get the words of a recording among your files.", s.transcribe)),
	}
}

func needing(entry string, t tool.Tool) tool.Tool {
	t.Lacks = func(company *schema.Company) error { return lacks(company, entry) }
	return t
}

func lacks(company *schema.Company, entry string) error {
	if company.Models[entry].Provider != model.OpenAI {
		return fmt.Errorf("charter.yaml needs an entry named %s under models, with the provider openai", entry)
	}
	return nil
}

type fileArgs struct {
	Path string `json:"path" jsonschema:"the file"`
}

func (s studio) view(c tool.Caller, args fileArgs) tool.Call {
	return tool.Call{Run: func(context.Context) ([]byte, error) {
		content, err := s.layout.ReadFile(c.Desk, c.Employee, args.Path, model.MaxFile)
		if err != nil {
			return nil, fmt.Errorf("%s can't be read: %w", args.Path, err)
		}
		if _, shown, err := model.FileOf(args.Path, content); err != nil {
			return nil, err
		} else if !shown {
			return nil, fmt.Errorf("%s isn't a PNG, JPEG, GIF, WebP or PDF", args.Path)
		}
		return content, nil
	}}
}

type drawArgs struct {
	Prompt string `json:"prompt" jsonschema:"what the picture shows"`
	Path   string `json:"path" jsonschema:"the file to make or replace, ending in .png"`
	Size   string `json:"size,omitempty" jsonschema:"such as 1024x1024, 1536x1024 or 1024x1536"`
}

func (s studio) draw(c tool.Caller, args drawArgs) tool.Call {
	return tool.Call{
		Unusable: cmp.Or(checkLength("prompt", args.Prompt, maxPrompt), checkFormat(args.Path, "png")),
		Run: func(ctx context.Context) ([]byte, error) {
			return s.create(ctx, c, imageModel, imageCost, args.Path, func(client model.Client) ([]byte, error) {
				return client.Draw(ctx, args.Prompt, args.Size)
			})
		},
	}
}

type speakArgs struct {
	Text  string `json:"text" jsonschema:"what to say, in at most 4096 characters"`
	Path  string `json:"path" jsonschema:"the file to make or replace, ending in .mp3, .wav, .opus, .aac or .flac"`
	Voice string `json:"voice,omitempty" jsonschema:"the default is alloy"`
}

func (s studio) speak(c tool.Caller, args speakArgs) tool.Call {
	cost := soundCost + int64(utf8.RuneCountInString(args.Text))
	return tool.Call{
		Unusable: cmp.Or(checkLength("text", args.Text, maxSpeech), checkFormat(args.Path, "mp3", "wav", "opus", "aac", "flac")),
		Run: func(ctx context.Context) ([]byte, error) {
			return s.create(ctx, c, speechModel, cost, args.Path, func(client model.Client) ([]byte, error) {
				return client.Speak(ctx, args.Text, cmp.Or(args.Voice, "alloy"), formatOf(args.Path))
			})
		},
	}
}

func (s studio) transcribe(c tool.Caller, args fileArgs) tool.Call {
	return tool.Call{
		Unusable: checkFormat(args.Path, "flac", "m4a", "mp3", "mp4", "mpeg", "mpga", "ogg", "wav", "webm"),
		Run: func(ctx context.Context) ([]byte, error) {
			recording, err := s.layout.ReadFile(c.Desk, c.Employee, args.Path, maxRecording)
			if err != nil {
				return nil, fmt.Errorf("%s can't be read: %w", args.Path, err)
			}
			client, err := s.pay(ctx, c, transcriptionModel, soundCost+int64(len(recording)/bytesPerToken))
			if err != nil {
				return nil, err
			}
			text, err := client.Transcribe(ctx, "recording."+formatOf(args.Path), recording)
			return []byte(text), err
		},
	}
}

// create has a model make a file's content, and saves it.
func (s studio) create(ctx context.Context, c tool.Caller, entry string, cost int64, path string, produce func(model.Client) ([]byte, error)) ([]byte, error) {
	root, _, err := s.layout.Open(c.Desk, nil, path) // so as not to pay for a file outside the workspace
	if err != nil {
		return nil, fmt.Errorf("%s can't be written: %w", path, err)
	}
	root.Close()
	client, err := s.pay(ctx, c, entry, cost)
	if err != nil {
		return nil, err
	}
	content, err := produce(client)
	if err != nil {
		return nil, err
	}
	if err := s.layout.WriteFile(c.Desk, c.Employee, path, content); err != nil {
		return nil, fmt.Errorf("%s can't be written: %w", path, err)
	}
	return tool.Encode(struct {
		Path  string `json:"path"`
		Bytes int    `json:"bytes"`
	}{path, len(content)})
}

// pay takes the cost of one call from the caller's budgets, and returns the model to make it on.
func (s studio) pay(ctx context.Context, c tool.Caller, entry string, cost int64) (client model.Client, err error) {
	if err := lacks(c.Live.Company, entry); err != nil {
		return client, err
	}
	if client.Settings = c.Live.Company.Models[entry]; client.Settings.Key != "" {
		if client.Key, err = s.secrets.Get(c.Live.Revision, client.Settings.Key); err != nil {
			return client, err
		}
	}
	return client, c.Spend(ctx, cost)
}

func checkLength(name, text string, most int) error {
	if strings.TrimSpace(text) == "" || utf8.RuneCountInString(text) > most {
		return fmt.Errorf("%s must have from 1 to %d characters", name, most)
	}
	return nil
}

func checkFormat(path string, formats ...string) error {
	if !slices.Contains(formats, formatOf(path)) {
		return fmt.Errorf("path must end in .%s", strings.Join(formats, ", ."))
	}
	return nil
}

func formatOf(path string) string {
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
}
