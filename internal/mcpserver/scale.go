package mcpserver

import (
	"context"
	"regexp"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/picture"
)

// scale converts between the guest's points and the pixels of the model's image.
type scale struct{ screen, image api.Size }

// saw notes the screen that the model is being shown.
func (c *call) saw(screen api.Size) scale {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.screens[c.target.VM.Key()] = screen
	return scale{screen, picture.Fit(screen, c.options.Fit)}
}

// scale is that of the model's last look, or of the image that it would be sent.
func (c *call) scale(ctx context.Context) (scale, error) {
	c.mu.Lock()
	screen, known := c.screens[c.target.VM.Key()]
	c.mu.Unlock()
	if !known {
		speck, err := c.capture(ctx, api.Screenshot{Region: &api.Rect{Width: 1, Height: 1}})
		if err != nil {
			return scale{}, err
		}
		screen = speck.Screen
	}
	return c.saw(screen), nil
}

// point is the guest's point under a pixel, given as [x, y].
func (s scale) point(pixel []int) (api.Point, error) {
	if len(pixel) != 2 {
		return api.Point{}, api.Errorf(api.Usage, "a place is [x, y], not %.40v", pixel)
	}
	p := api.Point{X: pixel[0], Y: pixel[1]}
	if !p.In(s.image) {
		return api.Point{}, api.Errorf(api.Usage, "%s lies outside the screenshot, which is %s", p, s.image)
	}
	return convert(p, s.image, s.screen), nil
}

func (s scale) pixel(p api.Point) api.Point { return convert(p, s.screen, s.image) }

// convert goes by the middle of a pixel, so that there and back is the same pixel.
func convert(p api.Point, from, to api.Size) api.Point {
	return api.Point{X: (2*p.X + 1) * to.Width / (2 * max(from.Width, 1)), Y: (2*p.Y + 1) * to.Height / (2 * max(from.Height, 1))}
}

// centres converts the lines of text that are elements, which end with a point.
func (s scale) centres(text string) string {
	element := regexp.MustCompile(`(?m)^([ \t]*@\w+ .* )(-?\d+,-?\d+)$`)
	return element.ReplaceAllStringFunc(text, func(line string) string {
		parts := element.FindStringSubmatch(line)
		centre, err := api.ParsePoint(parts[2])
		if err != nil {
			return line
		}
		return parts[1] + s.pixel(centre).String()
	})
}
