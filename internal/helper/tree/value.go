package tree

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"strings"
	"time"

	"tart-remote/internal/helper/pace"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
	"tart-remote/pkg/desktop/keys"
	"tart-remote/pkg/desktop/locator"
)

// setValue gives a slider a number. The host reads it back.
func (v *view) setValue(ctx context.Context, target *locator.Node, at api.Point, text string) error {
	control := locator.Describe(target.Role, target.Label)
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil {
		return api.Errorf(api.Usage, "%s takes a number, and %.40q is none", control, text)
	}
	before, err := v.app.Range(ctx, target.Identity)
	if err == nil && before.Min < before.Max && (value < before.Min || value > before.Max) {
		return api.Errorf(api.Failed, "%s goes from %v to %v, so it cannot be %v", control, float32(before.Min), float32(before.Max), value)
	}
	if err := v.app.SetValue(ctx, target.Identity, value); err != nil {
		return api.Errorf(api.Failed, "cannot set %s: %w", control, err)
	}
	if before.Value == value {
		return nil
	}
	if _, moved := v.awaitChange(ctx, target, before.Value); moved {
		return nil
	}
	return v.stepTo(ctx, target, at, value)
}

func (v *view) awaitChange(ctx context.Context, slider *locator.Node, from float64) (now float64, changed bool) {
	const limit = 500 * time.Millisecond
	changed, _ = pace.Until(ctx, limit, func() (bool, error) {
		settled := v.app.Settle(ctx)
		limits, err := v.app.Range(ctx, slider.Identity)
		now = limits.Value
		return err == nil && now != from, cmp.Or(settled, err)
	})
	return now, changed
}

// stepTo uses the arrow keys on a slider that ignores a new value, as Swing's does.
func (v *view) stepTo(ctx context.Context, slider *locator.Node, at api.Point, value float64) error {
	const mostSteps = 2000
	input, able := v.system.(interface {
		desktop.Pointer
		desktop.Keyboard
	})
	if !able {
		return nil
	}
	press := func(up bool, times int) error {
		strokes, err := keys.Parse(strings.Repeat(map[bool]string{true: "right ", false: "left "}[up], times))
		return cmp.Or(err, input.Press(ctx, strokes))
	}
	if err := input.Click(ctx, api.Click{At: at, Button: api.Left, Count: 1}); err != nil {
		return err
	}
	if err := input.Press(ctx, nil); err != nil { // which waits, as the app may yet move the focus
		return err
	}
	focused, err := pace.Until(ctx, time.Second, func() (bool, error) {
		settled := v.app.Settle(ctx)
		now, err := v.app.Describe(ctx, slider.Identity)
		return now.Is(api.Focused), cmp.Or(settled, err)
	})
	if err != nil || !focused {
		return err
	}
	// The click may move it too, and late, so one step's size can be misjudged at first.
	for range 3 {
		start, err := v.app.Range(ctx, slider.Identity)
		if err != nil || start.Value == value {
			return err
		}
		up := value > start.Value
		if err := press(up, 1); err != nil {
			return err
		}
		now, moved := v.awaitChange(ctx, slider, start.Value)
		steps := math.Round((value - now) / (now - start.Value))
		if !moved || steps == 0 || math.Abs(steps) > mostSteps {
			break
		}
		if err := cmp.Or(press(up == (steps > 0), int(math.Abs(steps))), v.app.Settle(ctx)); err != nil {
			return err
		}
	}
	return nil
}
