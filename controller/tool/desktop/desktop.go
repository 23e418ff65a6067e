// Package desktop has the tools that look at, click on and type on an X display.
// They use only the display that charter.yaml names, and start no program.
package desktop

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
	"github.com/jezek/xgb/xtest"

	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/schema"
)

const timeout = time.Minute

type desktop struct {
	turn chan struct{} // held by one call at a time, so that two texts don't mingle
}

// Tools returns the tools of the `desktop` ability.
func Tools() []tool.Tool {
	xgb.Logger.SetOutput(io.Discard) // it would write to stderr on each connection that needs no cookie
	d := desktop{make(chan struct{}, 1)}
	tools := []tool.Tool{
		tool.New("screenshot", "desktop.screen.capture", "Look at the whole screen. Do so before you click, and afterwards to see what happened.", d.screenshot),
		tool.New("list_windows", "desktop.window.list", "List the windows on the screen, from back to front, with their titles and places.", d.listWindows),
		tool.New("click", "desktop.mouse.click", "Click or scroll at a point, in pixels from the top left of the screen.", d.click),
		tool.New("type_text", "desktop.keyboard.type", "Type text into the window that has the focus. Click where it should go first.", d.typeText),
		tool.New("press_key", "desktop.keyboard.type", "Press one key, or several together.", d.pressKey),
	}
	for i := range tools {
		tools[i].Lacks = lacks
	}
	return tools
}

func lacks(company *schema.Company) error {
	if company.Desktop.Name == "" {
		return errors.New("no desktop is set up; add `desktop: {display: \":1\"}` to charter.yaml")
	}
	return nil
}

// display is one call's connection to the X server.
type display struct {
	*xgb.Conn
	ctx    context.Context
	screen *xproto.ScreenInfo
}

func (d desktop) call(c tool.Caller, do func(display) ([]byte, error)) tool.Call {
	if err := lacks(c.Live.Company); err != nil {
		return tool.Call{Unusable: err}
	} else if c.Desk.Context != "" {
		return tool.Call{Unusable: errors.New("an employee with isolated contexts can't use the desktop, which all contexts would share")}
	}
	return tool.Call{Run: func(ctx context.Context) ([]byte, error) {
		ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the desktop didn't answer in %s", timeout))
		defer cancel()
		select {
		case d.turn <- struct{}{}:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		// The X client takes no context, so a server that hangs is left behind, and keeps the turn.
		var output []byte
		done := make(chan error, 1)
		go func() {
			defer func() { <-d.turn }()
			var err error
			output, err = visit(ctx, c.Live.Company.Desktop.Name, do)
			done <- err
		}()
		select {
		case err := <-done:
			return output, err
		case <-ctx.Done():
			return nil, tool.MayHaveActed(context.Cause(ctx))
		}
	}}
}

func visit(ctx context.Context, name string, do func(display) ([]byte, error)) ([]byte, error) {
	conn, err := xgb.NewConnDisplay(name)
	if err != nil {
		return nil, fmt.Errorf("the display %s can't be opened: %w", name, err)
	}
	defer conn.Close()
	screens := xproto.Setup(conn).Roots
	if conn.DefaultScreen >= len(screens) {
		return nil, fmt.Errorf("the display %s has no such screen", name)
	} else if err := xtest.Init(conn); err != nil {
		return nil, fmt.Errorf("the display %s lacks the XTEST extension: %w", name, err)
	}
	return do(display{conn, ctx, &screens[conn.DefaultScreen]})
}

// event is a key or a button going down or up, or the pointer moving.
type event struct {
	kind, detail byte
	x, y         int16
}

// send is cancelled before its events or not at all, so that no key is left down.
func (d display) send(events ...event) error {
	err := context.Cause(d.ctx)
	for _, e := range events {
		if err == nil {
			err = xtest.FakeInputChecked(d.Conn, e.kind, e.detail, 0, d.screen.Root, e.x, e.y, 0).Check()
		}
	}
	if err != nil {
		return tool.MayHaveActed(err)
	}
	return nil
}
