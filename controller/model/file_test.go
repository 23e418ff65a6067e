package model_test

import (
	"strings"
	"testing"

	"github.com/charter-controller/charter/controller/model"
	"github.com/charter-controller/charter/controller/model/modeltest"
)

func TestFileOf(t *testing.T) {
	png := string(picture.Content)
	for name, c := range map[string]struct{ content, want string }{
		"a PNG":           {png, "image/png"},
		"a WebP":          {"RIFF\x1a\x00\x00\x00WEBPVP8L\x0d\x00\x00\x00\x2f\x00\x00\x00\x10\x07\x10\x11\x11\x88\x88\xfe\x07\x00", "image/webp"},
		"a PDF":           {string(document.Content), "application/pdf"},
		"text":            {"hello", "neither"},
		"nothing":         {"", "neither"},
		"a broken header": {png[:20], "neither"},
		"half a PDF":      {"%PDF-1.4 and no more", "neither"},
		"too wide":        {string(modeltest.PNG(8001, 1)), "too large"},
		"too heavy":       {png + strings.Repeat(" ", 3_750_000), "too large"},
		"too many pages":  {"%PDF-1.4" + strings.Repeat("/Type/Page ", 101) + "%%EOF", "too large"},
	} {
		file, is, err := model.FileOf("x.txt", []byte(c.content))
		got := file.MediaType
		if !is {
			got = "neither"
		} else if err != nil {
			got = "too large"
		}
		if got != c.want {
			t.Errorf("%s is %s; want %s", name, got, c.want)
		}
	}
}

func TestGuessesAreSlightlyHigh(t *testing.T) {
	// The least is the providers' rule of thumb: four bytes or 750 pixels a token, and 2,000 a page.
	words := strings.Repeat("word", 1000)
	for name, c := range map[string]struct {
		message model.Message
		least   int64
	}{
		"text":      {model.Message{Text: words}, 1000},
		"a call":    {model.Message{Calls: []model.Call{{Args: words}}}, 1000},
		"a picture": {model.Message{Results: []model.Result{{Files: []model.File{{MediaType: "image/png", Content: modeltest.PNG(1000, 1000)}}}}}, 1334},
		"a PDF":     {model.Message{Files: []model.File{document}}, 2000},
	} {
		if got := c.message.Tokens(); got < c.least || got > 2*c.least {
			t.Errorf("%s is %d tokens; want a little over %d", name, got, c.least)
		}
	}
	request := model.Request{System: words, Tools: []model.Tool{{Description: words}}, Messages: []model.Message{{Text: words}}}
	if got := model.Estimate(request); got < 4000 || got > 5000 {
		t.Errorf("the request is %d tokens", got)
	}
}
