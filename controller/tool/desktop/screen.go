package desktop

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/png"
	"math"
	"slices"

	"github.com/jezek/xgb/xproto"

	"github.com/charter-controller/charter/controller/tool"
)

const (
	maxClicks  = 20
	maxWindows = 100
	maxFrames  = 3 // that a window manager puts around a window
)

func (d desktop) screenshot(c tool.Caller, _ struct{}) tool.Call {
	return d.call(c, func(x display) ([]byte, error) {
		width, height := x.screen.WidthInPixels, x.screen.HeightInPixels
		got, err := xproto.GetImage(x.Conn, xproto.ImageFormatZPixmap, xproto.Drawable(x.screen.Root), 0, 0, width, height, math.MaxUint32).Reply()
		if err != nil {
			return nil, err
		}
		pixels := got.Data
		if got.Depth != 24 || len(pixels) != 4*int(width)*int(height) || xproto.Setup(x.Conn).ImageByteOrder != xproto.ImageOrderLSBFirst {
			return nil, errors.New("only a little-endian display of depth 24 can be captured")
		}
		for i := 0; i < len(pixels); i += 4 { // blue comes first, and the fourth byte is unused
			pixels[i], pixels[i+2], pixels[i+3] = pixels[i+2], pixels[i], math.MaxUint8
		}
		var out bytes.Buffer
		err = png.Encode(&out, &image.RGBA{Pix: pixels, Stride: 4 * int(width), Rect: image.Rect(0, 0, int(width), int(height))})
		return out.Bytes(), err
	})
}

type clickArgs struct {
	X      int    `json:"x"`
	Y      int    `json:"y"`
	Button string `json:"button,omitempty" jsonschema:"left (the default), middle, right, scroll_up or scroll_down"`
	Count  int    `json:"count,omitempty" jsonschema:"2 for a double click, or how many notches to scroll"`
}

var buttons = []string{"left", "middle", "right", "scroll_up", "scroll_down"} // X numbers them from 1

func (d desktop) click(c tool.Caller, args clickArgs) tool.Call {
	button := byte(slices.Index(buttons, cmp.Or(args.Button, "left")) + 1)
	if button == 0 {
		return tool.Call{Unusable: fmt.Errorf("the button must be one of %q", buttons)}
	} else if args.Count < 0 || args.Count > maxClicks {
		return tool.Call{Unusable: fmt.Errorf("the count must be from 1 to %d", maxClicks)}
	}
	return d.call(c, func(x display) ([]byte, error) {
		if screen := image.Rect(0, 0, int(x.screen.WidthInPixels), int(x.screen.HeightInPixels)); !image.Pt(args.X, args.Y).In(screen) {
			return nil, fmt.Errorf("the point is off the screen, which is %d by %d", screen.Dx(), screen.Dy())
		}
		move := []event{{kind: xproto.MotionNotify, x: int16(args.X), y: int16(args.Y)}}
		clicks := slices.Repeat([]event{{kind: xproto.ButtonPress, detail: button}, {kind: xproto.ButtonRelease, detail: button}}, max(args.Count, 1))
		return []byte("Clicked."), x.send(append(move, clicks...)...)
	})
}

type window struct {
	Title  string `json:"title"`
	X      int16  `json:"x"`
	Y      int16  `json:"y"`
	Width  uint16 `json:"width"`
	Height uint16 `json:"height"`
}

func (d desktop) listWindows(c tool.Caller, _ struct{}) tool.Call {
	return d.call(c, func(x display) ([]byte, error) {
		const modernTitle = "_NET_WM_NAME"
		title, err := xproto.InternAtom(x.Conn, false, uint16(len(modernTitle)), modernTitle).Reply()
		if err != nil {
			return nil, err
		}
		windows := append([]window{}, x.windowsIn(x.screen.Root, title.Atom, maxFrames)...)
		return tool.Encode(windows[max(0, len(windows)-maxWindows):])
	})
}

// windowsIn finds those that show and have a title. One that closes meanwhile is left out.
func (d display) windowsIn(parent xproto.Window, title xproto.Atom, frames int) (found []window) {
	tree, err := xproto.QueryTree(d.Conn, parent).Reply()
	if err != nil {
		return nil
	}
	for _, id := range tree.Children {
		if state, err := xproto.GetWindowAttributes(d.Conn, id).Reply(); err != nil || state.MapState != xproto.MapStateViewable {
			continue
		}
		name := cmp.Or(d.text(id, title), d.text(id, xproto.AtomWmName))
		size, sizeErr := xproto.GetGeometry(d.Conn, xproto.Drawable(id)).Reply()
		at, atErr := xproto.TranslateCoordinates(d.Conn, id, d.screen.Root, 0, 0).Reply()
		if name == "" && frames > 0 {
			found = append(found, d.windowsIn(id, title, frames-1)...)
		} else if name != "" && sizeErr == nil && atErr == nil {
			found = append(found, window{name, at.DstX, at.DstY, size.Width, size.Height})
		}
	}
	return found
}

// text returns the first 256 bytes of a window's property.
func (d display) text(id xproto.Window, property xproto.Atom) string {
	got, err := xproto.GetProperty(d.Conn, false, id, property, xproto.GetPropertyTypeAny, 0, 64).Reply()
	if err != nil {
		return ""
	}
	return string(got.Value)
}
