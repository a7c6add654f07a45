package desktop

import (
	"context"
	"fmt"
	"image"
	"slices"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/baseline"
)

// imageLayout is what `expect --image` compares, as the controls lie now.
type imageLayout struct {
	// region is nil for the whole screen.
	region *api.Rect
	// regions and controls are the masks, in the image's coordinates.
	regions, controls []image.Rectangle
}

func (l imageLayout) origin() image.Point {
	if l.region == nil {
		return image.Point{}
	}
	return l.region.Image().Min
}

func (l imageLayout) inImage(frame api.Rect) image.Rectangle { return frame.Image().Sub(l.origin()) }

func (c *imageCheck) findLayout(ctx context.Context, last bool) (layout imageLayout, err error) {
	if err := c.checkScreenshot(ctx, c.batch.Driver, api.Screenshot{Region: c.step.Image.Region}); err != nil {
		return layout, err
	}
	size, err := c.size(ctx, c.batch.Driver)
	if err != nil {
		return layout, err
	}
	area := image.Rect(0, 0, size.Width, size.Height)
	if layout.region, err = c.findRegion(ctx, area, last); err != nil {
		return layout, err
	} else if layout.region != nil {
		area = layout.region.Image()
	}
	for _, mask := range c.step.Image.Masks {
		region, isRegion := mask.Region()
		frames, masks := []api.Rect{region}, &layout.regions
		if !isRegion {
			masks = &layout.controls
			if frames, err = c.findMasked(ctx, string(mask), last); err != nil {
				return layout, err
			}
		}
		frames = slices.DeleteFunc(frames, func(frame api.Rect) bool { return !frame.Image().Overlaps(area) })
		switch {
		case len(frames) > 0:
		case isRegion && layout.region == c.step.Image.Region: // neither will move
			return layout, api.Errorf(api.Usage, "the mask %s lies outside %s, which is what is compared", region, api.RectOf(area)).
				WithFix("give a mask's region in points of the screen, not of the picture")
		default:
			return layout, pending(api.Errorf(api.TimedOut, "after %s the mask %q covers nothing that shows in %s", c.step.Timeout, mask, api.RectOf(area)))
		}
		for _, frame := range frames {
			*masks = append(*masks, layout.inImage(frame))
		}
	}
	return layout, nil
}

// findRegion gives the step's own region, or else what shows of its control or window.
func (c *imageCheck) findRegion(ctx context.Context, screen image.Rectangle, last bool) (*api.Rect, error) {
	var found target
	var err error
	what := describe(c.step.Locator, nil)
	switch {
	case c.step.IsSet():
		found, err = c.newSearch(c.step.Locator, "").attempt(ctx, last)
	case c.step.Window != "":
		what = fmt.Sprintf("the window %q", c.step.Window)
		found.Node, err = c.findWindow(ctx, c.batch.Driver, c.step.Window)
	default:
		return c.step.Image.Region, nil
	}
	if err != nil {
		return nil, err
	}
	visible := found.Frame.Image().Intersect(screen)
	if found.Is(api.Offscreen) || visible.Empty() {
		return nil, pending(api.Errorf(api.TimedOut, "after %s, %s is not in view", c.step.Timeout, what))
	}
	return new(api.RectOf(visible)), nil
}

// findMasked gives the frames of the controls in view that have a label. If none has, it is
// an identifier, since the label of a clock is its time.
func (c *imageCheck) findMasked(ctx context.Context, label string, last bool) (frames []api.Rect, err error) {
	s := c.newSearch(api.Locator{Label: label, Window: c.step.Window, Timeout: c.step.Timeout}, "")
	s.what = "the mask " + s.what
	found, err := s.look(ctx, last)
	if err == nil && found.Count == 0 {
		byID := c.newSearch(api.Locator{ID: label, Window: c.step.Window, Timeout: c.step.Timeout}, "")
		if other, err := byID.look(ctx, false); err == nil && other.Count > 0 {
			s, found = byID, other
		}
	}
	switch {
	case err != nil:
		return nil, err
	case found.Cut:
		return nil, pending(s.errCut())
	case found.Count == 0:
		return nil, pending(api.AsError(s.errNotFound(found)).WithFix("a mask is a control's whole label or its identifier, or a region X,Y,W,H"))
	}
	nodes := found.Matches
	for len(nodes) < found.Count { // a reply holds only the first matches
		s.query.Locator.Nth = len(nodes) + 1
		next, err := s.attempt(ctx, false)
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, next.Node)
	}
	for _, node := range nodes {
		if !node.Is(api.Offscreen) {
			frames = append(frames, node.Frame)
		}
	}
	return frames, nil
}

func (c *imageCheck) maskFor(layout imageLayout, bounds image.Rectangle) (*baseline.Mask, error) {
	mask := baseline.NewMask(bounds, slices.Concat(layout.regions, layout.controls)...)
	if c.stored != nil {
		mask.AddStored(c.stored, layout.controls)
	}
	if mask.CoversAll() {
		return nil, api.Errorf(api.Usage, "the masks cover all of %s, so nothing would be compared", c.step.Image.Path)
	}
	return mask, nil
}

// confirmLayout fails if a control moved between the search for it and the first capture.
func (c *imageCheck) confirmLayout(ctx context.Context, before imageLayout) error {
	now, err := c.findLayout(ctx, false)
	if err != nil {
		return err
	}
	sameRegion := now.region == nil || *now.region == *before.region
	if !sameRegion || !slices.EqualFunc(now.controls, before.controls, image.Rectangle.Overlaps) {
		return pending(api.Errorf(api.TimedOut, "the controls to compare or to mask were still moving after %s", c.step.Timeout))
	}
	return nil
}
