package viewer

import (
	"context"

	"tart-remote/internal/takeover"
	"tart-remote/pkg/api"
)

// controls turns the terminal's events into input for the guest. Ctrl+4, Ctrl+5
// and Ctrl+6 count as Ctrl+\, Ctrl+] and Ctrl+^, which most terminals send for
// them, and which some layouts have no other way to type.
type controls struct {
	readOnly bool
	sender   *takeover.Sender
	shown    func() *scene
	notify   func(string)

	gestures takeover.Gestures
	// sticky is held with the next key or click: few terminals report Cmd.
	sticky modifiers
}

// run returns when the person leaves or the terminal has gone.
func (c *controls) run(ctx context.Context, events <-chan event) {
	defer func() { c.sender.Leave(c.gestures.Flush()...) }()
	for {
		select {
		case <-ctx.Done():
			return
		case <-c.gestures.ClickEnded():
			c.sender.Do(c.gestures.Flush()...)
		case e, open := <-events:
			if key, _ := e.(chord); !open || key == (chord{ctrl, "]"}) || key == (chord{ctrl, "5"}) {
				return
			}
			if !c.readOnly {
				c.handle(e)
			}
		}
	}
}

func (c *controls) handle(e event) {
	if report, ok := e.(mouse); ok {
		c.point(report)
		return
	}
	c.sender.Do(c.gestures.Flush()...)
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
		c.typeText(string(e))
	case inputDropped:
		c.notify(string(e))
	}
}

func (c *controls) press(key chord) {
	switch key {
	case chord{ctrl, `\`}, chord{ctrl, "4"}:
		c.sender.HandBack()
	case chord{ctrl, "^"}, chord{ctrl, "6"}, chord{ctrl | shift, "6"}:
		c.sticky = cmd
		c.notify("Cmd is held for the next key or click")
	default:
		key.mods |= c.takeSticky()
		c.sender.Do(api.Step{Keys: api.Chord(key.key, key.mods.keys()...)})
	}
}

func (c *controls) typeText(text string) {
	if text != "" {
		c.sender.Do(takeover.Typed(text))
	}
}

func (c *controls) point(report mouse) {
	shown := c.shown()
	if shown == nil {
		return
	}
	if report.Action == takeover.Press {
		report.Modifiers = append(report.Modifiers, c.takeSticky().keys()...)
	}
	steps, err := c.gestures.Feed(takeover.Mouse(report), shown.layout, c.sender.HasControl(shown.controller))
	if c.sender.Do(steps...); err != nil {
		c.notify(err.Error())
	}
}

func (c *controls) takeSticky() modifiers {
	held := c.sticky
	if held != 0 {
		c.sticky = 0
		c.notify("")
	}
	return held
}
