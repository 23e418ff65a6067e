package page_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/charter-controller/charter/controller/tool/page"
)

func TestPagesMakeUpTheText(t *testing.T) {
	text, joined := strings.Repeat("a€😀ü", 3*page.Size/10)+"€", ""
	for offset, more := 0, true; more; {
		got, err := page.Of([]byte("€"+text), offset)
		if err != nil || !utf8.Valid(got) {
			t.Fatalf("the page at %d is broken: %v", offset, err)
		}
		var part, note string
		part, note, more = strings.Cut(string(got), "\n\n[")
		if joined += part; more {
			if _, err := fmt.Sscanf(note, "The text has %d bytes. For more, call again with offset %d.]", new(int), &offset); err != nil {
				t.Fatal(err)
			}
		}
	}
	if joined != "€"+text {
		t.Error("the pages differ from the text")
	}
}

func TestBytesThatAreNoTextStillComeInPages(t *testing.T) {
	if got, err := page.At([]byte(strings.Repeat("\x80", 2*page.Size)), 1); err != nil || len(got) < page.Size-utf8.UTFMax {
		t.Errorf("the page has %d bytes: %v", len(got), err)
	}
}

func TestWhatIsNotUTF8(t *testing.T) {
	for content, want := range map[string]string{
		"caf\xe9 \x805": "café €5", "\xff\xfeh\x00i\x00": "hi", "%PDF-1.7\x00\xff": "%PDF-1.7\x00\xff", "\x7fELF\x00": "isn't text",
	} {
		if got, err := page.Of([]byte(content), 0); !strings.Contains(fmt.Sprint(string(got), err), want) {
			t.Errorf("%q gave %q, %v; want %q", content, got, err, want)
		}
	}
}
