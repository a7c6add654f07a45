package viewer

import (
	"context"
	"strings"
	"time"

	"tart-remote/pkg/api"
)

// controls turns the terminal's events into input for the guest. Ctrl+4, Ctrl+5
// and Ctrl+6 count as Ctrl+\, Ctrl+] and Ctrl+^, which most terminals send for
// them, and which some layouts have no other way to type.
type controls struct {
	readOnly bool
	sender   *sender
	shown    func() *scene
	notify   func(string)

	gestures gestures
	// sticky is held with the next key or click: few terminals report Cmd.
	sticky modifiers
}

// run returns when the person leaves or the terminal has gone.
func (c *controls) run(ctx context.Context, events <-chan event) {
	defer func() { c.sender.leave(c.gestures.flush()...) }()
	var clickEnded <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-clickEnded:
			c.sender.do(c.gestures.flush()...)
		case e, open := <-events:
			if !open || e == (chord{ctrl, "]"}) || e == (chord{ctrl, "5"}) {
				return
			}
			if !c.readOnly {
				c.handle(e)
			}
			if report, ok := e.(mouse); ok && report.action != motion {
				clickEnded = time.After(doubleClickWindow)
			}
		}
	}
}

func (c *controls) handle(e event) {
	if report, ok := e.(mouse); ok {
		c.point(report)
		return
	}
	c.sender.do(c.gestures.flush()...)
	switch e := e.(type) {
	case typed:
		if c.sticky == 0 {
			c.typeText(string(e))
		} else if key, ok := characterKey(rune(e), c.takeSticky()).(chord); ok {
			c.press(key)
		}
	case chord:
		c.press(e)
	case pasted:
		c.typeText(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(e)))
	case inputDropped:
		c.notify(string(e))
	}
}

func (c *controls) press(key chord) {
	switch key {
	case chord{ctrl, `\`}, chord{ctrl, "4"}:
		c.sender.handBack()
	case chord{ctrl, "^"}, chord{ctrl, "6"}, chord{ctrl | shift, "6"}:
		c.sticky = cmd
		c.notify("Cmd is held for the next key or click")
	default:
		key.mods |= c.takeSticky()
		c.sender.do(api.Step{Keys: key.strokes()})
	}
}

// typeText marks all text as secret, as people take over to enter passwords.
func (c *controls) typeText(text string) {
	if text != "" {
		c.sender.do(api.Step{Type: &api.Typing{Text: text, Secret: true}})
	}
}

func (c *controls) point(report mouse) {
	shown := c.shown()
	if shown == nil {
		return
	}
	if report.action == press {
		report.mods |= c.takeSticky()
	}
	c.sender.do(c.gestures.feed(report, shown.layout, c.sender.hasControl(shown.controller))...)
}

func (c *controls) takeSticky() modifiers {
	held := c.sticky
	if held != 0 {
		c.sticky = 0
		c.notify("")
	}
	return held
}
