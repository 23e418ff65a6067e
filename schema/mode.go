package schema

import (
	"fmt"
	"slices"
)

// Mode decides the calls that no rule settles. Modes are ordered from the
// strictest, and the zero value is "not set".
type Mode uint8

const (
	ModePlan Mode = iota + 1
	ModeAsk
	ModeAutomatic
	ModeFullAccess
)

var modeNames = []string{"", "plan", "ask", "automatic", "full_access"}

// ParseMode gives the zero Mode for empty text.
func ParseMode(text string) (Mode, error) {
	name, ok := nearest(text, slices.Values(modeNames), 0)
	if !ok {
		return 0, fmt.Errorf("the mode must be %s, not %q", ListOf(modeNames[1:], "or"), text)
	}
	return Mode(slices.Index(modeNames, name)), nil
}

func (m Mode) String() string { return modeNames[m] }

func (m Mode) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

func (m *Mode) UnmarshalText(text []byte) (err error) {
	*m, err = ParseMode(string(text))
	return err
}
