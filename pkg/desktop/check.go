package desktop

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/keys"
)

// The limits of a batch and its steps. Package keys has those of the keyboard.
const (
	MaxSteps     = 10_000
	MaxClicks    = 10
	MaxNotches   = 1000
	MaxClipboard = 1 << 20 // bytes
	MaxLabel     = 1000    // characters
	MaxTimeout   = time.Hour
)

// What a step gets when it does not say.
const (
	DefaultNotches      = 3
	DefaultClickTimeout = 10 * time.Second
	DefaultWaitTimeout  = 30 * time.Second
)

// Check finds what is wrong with a step on any guest, and returns a copy with
// its defaults filled in.
func Check(step api.Step) (api.Step, error) {
	if count(step.Click != nil, step.Move != nil, step.Drag != nil, step.Scroll != nil, step.Type != nil,
		len(step.Keys) > 0, step.SetClipboard != nil, step.Wait != nil, step.Screenshot != nil) != 1 {
		return step, api.Errorf(api.Usage, "a step must do exactly one thing")
	}
	var err error
	switch {
	case step.Click != nil:
		step.Click, err = checkClick(*step.Click)
	case step.Scroll != nil:
		step.Scroll, err = checkScroll(*step.Scroll)
	case step.Type != nil:
		step.Type, err = checkTyping(*step.Type)
	case len(step.Keys) > 0:
		err = keys.Check(step.Keys)
	case step.SetClipboard != nil:
		err = checkClip(step.SetClipboard.Text)
	case step.Wait != nil:
		step.Wait, err = checkWait(*step.Wait)
	case step.Screenshot != nil:
		step.Screenshot, err = checkScreenshot(*step.Screenshot)
	}
	if err != nil {
		return step, api.Errorf(api.Usage, "%w", err)
	}
	return step, nil
}

func count(conditions ...bool) int {
	return len(slices.DeleteFunc(conditions, func(holds bool) bool { return !holds }))
}

func checkClick(click api.Click) (*api.Click, error) {
	click.Button, click.Count = cmp.Or(click.Button, api.Left), cmp.Or(click.Count, 1)
	click.Timeout = cmp.Or(click.Timeout, DefaultClickTimeout)
	click.Modifiers = slices.Compact(slices.Sorted(slices.Values(click.Modifiers)))
	for _, modifier := range click.Modifiers {
		if err := oneOf("a modifier", modifier, api.Modifiers()...); err != nil {
			return nil, err
		}
	}
	if click.Ref != "" && (click.Label != "" || click.Role != "") {
		return nil, errors.New("a click takes a label or a ref, not both")
	}
	return &click, cmp.Or(
		oneOf("a button", click.Button, api.Left, api.Right, api.Middle),
		within("the count of clicks", click.Count, 1, MaxClicks),
		within("the timeout", click.Timeout, 0, MaxTimeout),
		checkLabel(click.Label),
		checkRef(click.Ref),
	)
}

func checkScroll(scroll api.Scroll) (*api.Scroll, error) {
	scroll.Notches = cmp.Or(scroll.Notches, DefaultNotches)
	return &scroll, cmp.Or(
		oneOf("a direction", scroll.Direction, api.ScrollUp, api.ScrollDown, api.ScrollLeft, api.ScrollRight),
		within("the count of notches", scroll.Notches, 1, MaxNotches),
	)
}

func checkTyping(typing api.Typing) (*api.Typing, error) {
	typing.Text = strings.ReplaceAll(typing.Text, "\r\n", "\n")
	return &typing, keys.CheckText(typing.Text)
}

func checkClip(text string) error {
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return errors.New("the clipboard takes UTF-8 text, and this is not")
	}
	return within("the clipboard's length in bytes", len(text), 0, MaxClipboard)
}

func checkWait(wait api.Wait) (*api.Wait, error) {
	if count(wait.Text != "", wait.Gone != "", wait.Stable) != 1 {
		return nil, errors.New("a wait takes exactly one condition: text, gone or stable")
	}
	wait.Timeout = cmp.Or(wait.Timeout, DefaultWaitTimeout)
	return &wait, cmp.Or(checkLabel(wait.Text+wait.Gone), within("the timeout", wait.Timeout, 0, MaxTimeout))
}

func checkScreenshot(shot api.Screenshot) (*api.Screenshot, error) {
	shot.Format = cmp.Or(shot.Format, api.PNG)
	if shot.Region != nil && (shot.Region.Width <= 0 || shot.Region.Height <= 0) {
		return nil, api.Errorf(api.Usage, "the region %s is empty", shot.Region)
	}
	if shot.Fit.Width < 0 || shot.Fit.Height < 0 {
		return nil, api.Errorf(api.Usage, "no picture fits in %s", shot.Fit)
	}
	return &shot, oneOf("a format", shot.Format, api.PNG, api.JPEG)
}

func checkLabel(label string) error {
	if label != "" && strings.TrimSpace(label) == "" {
		return errors.New("the text to look for is blank")
	}
	return within("the length of the text to look for", utf8.RuneCountInString(label), 0, MaxLabel)
}

func oneOf[Name ~string](what string, name Name, known ...Name) error {
	if slices.Contains(known, name) {
		return nil
	}
	return api.Errorf(api.Usage, "%.40q is not %s", name, what).WithFix("use one of %v", known)
}

func within[Number ~int | ~int64](what string, value, least, most Number) error {
	if value < least || value > most {
		return api.Errorf(api.Usage, "%s is %v, and must be from %v to %v", what, value, least, most)
	}
	return nil
}

// points lists the places that a step names by their coordinates.
func points(step api.Step) []api.Point {
	switch {
	case step.Click != nil && !isByName(*step.Click):
		return []api.Point{step.Click.At}
	case step.Move != nil:
		return []api.Point{*step.Move}
	case step.Drag != nil:
		return []api.Point{step.Drag.From, step.Drag.To}
	case step.Scroll != nil && step.Scroll.At != nil:
		return []api.Point{*step.Scroll.At}
	}
	return nil
}

func isByName(click api.Click) bool { return click.Label != "" || click.Role != "" || click.Ref != "" }

// CheckOnScreen refuses a step that names a point off the screen.
func CheckOnScreen(step api.Step, screen api.Size) error {
	for _, point := range points(step) {
		if !point.In(screen) {
			return api.Errorf(api.Usage, "the point %s is off the screen, which is %s", point, screen).WithPoint(point).
				WithFix("take coordinates from a plain `tart-remote screenshot`, whose pixels are points")
		}
	}
	return nil
}

func checkRegion(region api.Rect, screen api.Size) error {
	if !(api.Point{X: region.X, Y: region.Y}).In(screen) || region.Width > screen.Width-region.X || region.Height > screen.Height-region.Y {
		return api.Errorf(api.Usage, "the region %s does not lie on the screen, which is %s", region, screen)
	}
	return nil
}
