//go:build servers

package desktop_test

import (
	"fmt"
	"image/color"
	"image/png"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"

	"github.com/charter-controller/charter/controller/tool/calltest"
	"github.com/charter-controller/charter/controller/tool/desktop"
	"github.com/charter-controller/charter/schema/schematest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startXvfb(t *testing.T) (display string) {
	server := exec.Command("Xvfb", "-displayfd", "1", "-screen", "0", "320x200x24", "-nolisten", "tcp")
	said, err := server.StdoutPipe()
	must(t, err)
	must(t, server.Start())
	t.Cleanup(func() {
		must(t, server.Process.Signal(syscall.SIGTERM))
		must(t, server.Wait())
	})
	_, err = fmt.Fscanln(said, &display)
	must(t, err)
	return ":" + display
}

func TestOnARealDisplay(t *testing.T) {
	display := startXvfb(t)
	ada := calltest.Hire(t, schematest.Files{"charter.yaml": schematest.Charter + "desktop: {display: '" + display + "'}\n"})
	ada.Tools = desktop.Tools()

	x, err := xgb.NewConnDisplay(display)
	must(t, err)
	defer x.Close()
	id, err := xproto.NewWindowId(x)
	must(t, err)
	xproto.CreateWindow(x, 0, id, xproto.Setup(x).Roots[0].Root, 10, 20, 100, 50, 0, xproto.WindowClassInputOutput, 0,
		xproto.CwBackPixel|xproto.CwEventMask, []uint32{0xff8000, xproto.EventMaskKeyPress | xproto.EventMaskButtonPress})
	xproto.ChangeProperty(x, xproto.PropModeReplace, id, xproto.AtomWmName, xproto.AtomString, 8, 4, []byte("Till"))
	must(t, xproto.MapWindowChecked(x, id).Check())

	picture, err := png.Decode(strings.NewReader(ada.Call("screenshot", `{}`)))
	must(t, err)
	if got := color.RGBAModel.Convert(picture.At(15, 25)); got != (color.RGBA{0xff, 0x80, 0, 0xff}) {
		t.Errorf("the window is %v", got)
	}
	type call = [3]string
	ada.Want(
		call{"list_windows", `{}`, `[{"title":"Till","x":10,"y":20,"width":100,"height":50}]`},
		call{"click", `{"x": 320, "y": 0}`, "off the screen"},
		call{"press_key", `{"key": "ctrl+nope"}`, "isn't a key"},
		call{"click", `{"x": 15, "y": 27, "button": "right"}`, "Clicked"},
		call{"type_text", `{"text": "aB!€"}`, "Typed"},
		call{"press_key", `{"key": "ctrl+s"}`, "Pressed"},
	)
	_, err = xproto.GetInputFocus(x).Reply() // the events came before its reply
	must(t, err)
	var got []string
	for event, _ := x.PollForEvent(); event != nil; event, _ = x.PollForEvent() {
		switch e := event.(type) {
		case xproto.ButtonPressEvent:
			got = append(got, fmt.Sprintf("button%d@%d,%d", e.Detail, e.EventX, e.EventY))
		case xproto.KeyPressEvent:
			key, err := xproto.GetKeyboardMapping(x, e.Detail, 1).Reply()
			must(t, err)
			got = append(got, fmt.Sprintf("%x/%d", key.Keysyms[0], e.State))
		}
	}
	// The key that was borrowed for € has no meaning again.
	if want := "button3@5,7 61/0 ffe1/0 62/1 ffe1/0 31/1 0/0 ffe3/0 73/4"; strings.Join(got, " ") != want {
		t.Errorf("the window got %s, want %s", got, want)
	}
	ada.Desk.Context = "smith"
	ada.Want(call{"screenshot", `{}`, "isolated"})
}
