package edit

import "testing"

func TestRemoveNames(t *testing.T) {
	const byHand = ""
	for before, want := range map[string]string{
		"for: [ada, bo]\n":                             "for: [bo]\n",
		"for: [é, 'ada', bo, \"ada\"] # ada\n":         "for: [é, bo] # ada\n",
		"for: [ada, ada]":                              "for: []",
		"for: [\n  ada,\n  bo\n]\n":                    "for: [\n  bo\n]\n",
		"\uFEFFfor:\r\n- ada # gone\r\nplugin: x\r\n":  "\uFEFFfor: []\r\nplugin: x\r\n",
		"for:\n  - ada\n  # stays\n  - bo\n  - ada\n":  "for:\n  # stays\n  - bo\n",
		"{\"for\": [\"ada\"], \"account\": \"ada\"}\n": "{\"for\": [], \"account\": \"ada\"}\n",
		"a: &staff [ada]\nfor: *staff\n":               byHand,
		"for: [\"a\\x64a\", bo]\n":                     byHand,
	} {
		got, err := RemoveNames([]byte(before), "for", func(name string) bool { return name == "ada" })
		if string(got) != want || (err != nil) != (want == byHand) {
			t.Errorf("%q gave %q, %v; want %q", before, got, err, want)
		}
	}
}
