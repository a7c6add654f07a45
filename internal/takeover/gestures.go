package takeover

import (
	"image"
	"slices"
	"strings"
	"time"

	"tart-remote/pkg/api"
)

// doubleClickWindow is how long a click is held back in case it is half of a double
// click, which a guest must get as one step.
const doubleClickWindow = 250 * time.Millisecond

// Mouse is a report from the pointer.
type Mouse struct {
	Action MouseAction
	// Button is for a press or a release, and Wheel for one notch of a scroll.
	Button    api.Button
	Wheel     api.Direction
	Modifiers []api.Key
	// At is in the units of a Layout, and may lie beside the picture.
	At image.Point
}

// MouseAction is what a Mouse reports.
type MouseAction string

// The actions.
const (
	Press   MouseAction = "press"
	Release MouseAction = "release"
	Motion  MouseAction = "motion"
	Scroll  MouseAction = "scroll"
)

// Layout is where a viewer shows the guest's screen.
type Layout interface {
	// Point is the guest's point at a place, or the nearest one if that lies beside the picture.
	Point(at image.Point) (p api.Point, inside bool)
	// Near reports whether two places are close enough to count as one.
	Near(a, b image.Point) bool
}

// Gestures turns mouse reports into whole clicks, drags and scrolls, so that no
// button stays down in the guest if the viewer dies.
type Gestures struct {
	// down is the press of the button that is held, if it was on the picture.
	down *Mouse
	// click is held back, and was made at clickedAt.
	click     *api.Click
	clickedAt image.Point
	ended     <-chan time.Time
}

// ClickEnded says when to Flush, as no further click has come.
func (g *Gestures) ClickEnded() <-chan time.Time { return g.ended }

// Feed returns the steps that a report completes. The pointer follows the mouse
// only while hover is set. The steps count also with an error.
func (g *Gestures) Feed(report Mouse, where Layout, hover bool) (steps []api.Step, err error) {
	if report.Action != Motion {
		g.ended = time.After(doubleClickWindow)
	}
	at, inside := where.Point(report.At)
	if report.Action == Scroll || !where.Near(report.At, g.clickedAt) {
		steps = g.Flush()
	}
	switch {
	case report.Action == Release:
		released, err := g.release(report, where)
		return append(steps, released...), err
	case report.Action == Press:
		g.down = nil
		if inside {
			g.down = &report
		}
	case inside && report.Action == Scroll && len(report.Modifiers) > 0:
		err = errModifiers("the wheel")
	case inside && report.Action == Scroll:
		steps = append(steps, api.Step{Scroll: &api.Scroll{Direction: report.Wheel, Notches: 1, At: &at}})
	case inside && hover && g.down == nil && g.click == nil:
		steps = append(steps, api.Step{Move: &api.Move{Point: at}})
	}
	return steps, err
}

// errModifiers refuses a gesture that would mean something else without its keys, as a copy would become a move.
func errModifiers(gesture string) error {
	return api.Errorf(api.Usage, "nothing was sent: %s cannot be sent with modifier keys", gesture)
}

func (g *Gestures) release(report Mouse, where Layout) (steps []api.Step, err error) {
	down := g.down
	if down == nil || down.Button != report.Button {
		return nil, nil
	}
	g.down = nil
	from, _ := where.Point(down.At)
	if down.Button == api.Left && !where.Near(down.At, report.At) {
		if len(down.Modifiers)+len(report.Modifiers) > 0 {
			return g.Flush(), errModifiers("a drag")
		}
		to, _ := where.Point(report.At)
		return append(g.Flush(), api.Step{Drag: &api.Drag{From: from, To: to}}), nil
	}
	click := &api.Click{At: from, Button: down.Button, Count: 1, Modifiers: down.Modifiers}
	if down.Button != api.Left {
		return append(g.Flush(), api.Step{Click: click}), nil
	}
	if g.click == nil || !slices.Equal(g.click.Modifiers, click.Modifiers) {
		steps = g.Flush()
		g.click, g.clickedAt = click, down.At
		return steps, nil
	}
	const triple = 3
	if g.click.Count++; g.click.Count == triple {
		return g.Flush(), nil
	}
	return nil, nil
}

// Flush gives up waiting for another click.
func (g *Gestures) Flush() []api.Step {
	click := g.click
	if click == nil {
		return nil
	}
	g.click = nil
	return []api.Step{{Click: click}}
}

// Typed is the step of a person's text. All of it is secret, as people take over to enter passwords.
func Typed(text string) api.Step {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	return api.Step{Type: &api.Typing{Text: text, Secret: true}}
}
