package desktop

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/jezek/xgb/xproto"

	"github.com/charter-controller/charter/controller/tool"
)

const (
	maxTyped = 1000 // characters
	maxChord = 5
	// X can't tell when a program has looked a key up, so a borrowed key keeps its meaning this long.
	borrowFor = 40 * time.Millisecond
)

// keysyms has X's numbers for the keys that aren't characters.
var keysyms = map[string]xproto.Keysym{
	"enter": 0xff0d, "tab": 0xff09, "escape": 0xff1b, "backspace": 0xff08, "delete": 0xffff, "insert": 0xff63, "space": ' ', "plus": '+',
	"home": 0xff50, "left": 0xff51, "up": 0xff52, "right": 0xff53, "down": 0xff54, "pageup": 0xff55, "pagedown": 0xff56, "end": 0xff57,
	"shift": 0xffe1, "ctrl": 0xffe3, "capslock": 0xffe5, "alt": 0xffe9, "super": 0xffeb,
	"f1": 0xffbe, "f2": 0xffbf, "f3": 0xffc0, "f4": 0xffc1, "f5": 0xffc2, "f6": 0xffc3,
	"f7": 0xffc4, "f8": 0xffc5, "f9": 0xffc6, "f10": 0xffc7, "f11": 0xffc8, "f12": 0xffc9,
}

func keysymOf(r rune) (xproto.Keysym, error) {
	switch {
	case r == '\n':
		return keysyms["enter"], nil
	case r == '\t':
		return keysyms["tab"], nil
	case unicode.IsControl(r):
		return 0, fmt.Errorf("%U can't be typed; use press_key", r)
	case r <= unicode.MaxLatin1:
		return xproto.Keysym(r), nil
	}
	return xproto.Keysym(0x01000000 + r), nil
}

type typeArgs struct {
	Text string `json:"text" jsonschema:"At most 1000 characters. A line break presses Enter"`
}

func (d desktop) typeText(c tool.Caller, args typeArgs) tool.Call {
	if length := utf8.RuneCountInString(args.Text); length > maxTyped {
		return tool.Call{Unusable: fmt.Errorf("the text has %d characters, and the limit is %d", length, maxTyped)}
	}
	var chords [][]xproto.Keysym
	for _, r := range args.Text {
		sym, err := keysymOf(r)
		if err != nil {
			return tool.Call{Unusable: err}
		}
		chords = append(chords, []xproto.Keysym{sym})
	}
	return d.call(c, func(x display) ([]byte, error) {
		if state, err := xproto.QueryPointer(x.Conn, x.screen.Root).Reply(); err != nil {
			return nil, err
		} else if state.Mask&xproto.KeyButMaskLock != 0 {
			return nil, errors.New("nothing was typed, since Caps Lock is on; press capslock first")
		}
		return []byte("Typed."), x.press(chords...)
	})
}

type pressArgs struct {
	Key string `json:"key" jsonschema:"Such as enter, escape, down, f5, ctrl+s or ctrl+shift+tab"`
}

func (d desktop) pressKey(c tool.Caller, args pressArgs) tool.Call {
	var chord []xproto.Keysym
	for name := range strings.SplitSeq(strings.ToLower(args.Key), "+") {
		sym := keysyms[name]
		if letters := []rune(name); len(letters) == 1 {
			sym, _ = keysymOf(letters[0]) // refused below
		}
		if chord = append(chord, sym); sym == 0 {
			return tool.Call{Unusable: fmt.Errorf("%.30q isn't a key; give one character, or one of: %s", name, strings.Join(slices.Sorted(maps.Keys(keysyms)), ", "))}
		} else if len(chord) > maxChord {
			return tool.Call{Unusable: fmt.Errorf("at most %d keys can be pressed together", maxChord)}
		}
	}
	return d.call(c, func(x display) ([]byte, error) { return []byte("Pressed."), x.press(chord) })
}

// keyboard is the display's layout.
type keyboard struct {
	display
	keys  map[xproto.Keysym][]xproto.Keycode // with Shift first, where that is needed
	spare []xproto.Keycode
}

func (d display) press(chords ...[]xproto.Keysym) error {
	k, err := d.keyboard()
	for i, chord := range chords {
		if err != nil {
			break
		} else if err = k.press(chord); err != nil && i > 0 {
			err = tool.MayHaveActed(fmt.Errorf("after %d characters: %w", i, err))
		}
	}
	return err
}

func (d display) keyboard() (keyboard, error) {
	setup := xproto.Setup(d.Conn)
	layout, err := xproto.GetKeyboardMapping(d.Conn, setup.MinKeycode, byte(setup.MaxKeycode-setup.MinKeycode+1)).Reply()
	if err != nil {
		return keyboard{}, err
	}
	k := keyboard{display: d, keys: map[xproto.Keysym][]xproto.Keycode{}}
	shifted, code := map[xproto.Keysym]xproto.Keycode{}, setup.MinKeycode
	for syms := range slices.Chunk(layout.Keysyms, int(layout.KeysymsPerKeycode)) {
		if slices.Max(syms) == 0 {
			k.spare = append(k.spare, code)
		} else if k.keys[syms[0]] == nil {
			k.keys[syms[0]] = []xproto.Keycode{code}
		}
		if len(syms) > 1 && shifted[syms[1]] == 0 {
			shifted[syms[1]] = code
		}
		code++
	}
	for sym, code := range shifted {
		if shift := k.keys[keysyms["shift"]]; shift != nil && k.keys[sym] == nil {
			k.keys[sym] = []xproto.Keycode{shift[0], code}
		}
	}
	return k, nil
}

// press borrows an unused key for a character that the layout lacks.
func (k keyboard) press(chord []xproto.Keysym) error {
	var down, up []event
	spare := k.spare
	for _, sym := range chord {
		codes := k.keys[sym]
		if codes == nil {
			if len(spare) == 0 {
				return errors.New("the keyboard has no key for a character, and none to spare")
			}
			codes, spare = spare[:1], spare[1:]
			if err := xproto.ChangeKeyboardMappingChecked(k.Conn, 1, codes[0], 2, []xproto.Keysym{sym, sym}).Check(); err != nil {
				return err
			}
			defer k.giveBack(codes[0])
		}
		for _, code := range codes {
			down, up = append(down, event{kind: xproto.KeyPress, detail: byte(code)}), append(up, event{kind: xproto.KeyRelease, detail: byte(code)})
		}
	}
	slices.Reverse(up)
	return k.send(append(down, up...)...)
}

func (k keyboard) giveBack(code xproto.Keycode) {
	time.Sleep(borrowFor)
	_ = xproto.ChangeKeyboardMappingChecked(k.Conn, 1, code, 2, []xproto.Keysym{0, 0}).Check() // at worst an unused key keeps a meaning
}
