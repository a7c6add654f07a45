package evidence

import (
	"bytes"
	"context"
	"image"
	"image/draw"
	"image/png"
	"slices"
	"strings"

	"tart-remote/pkg/api"
)

// blackoutMargin covers what a control draws just outside of its frame.
const blackoutMargin = 3

// blackOutSecrets covers the controls that show a secret, in every window. Where one may
// show and its place is not known, it withholds the pictures.
func (c *Collected) blackOutSecrets(ctx context.Context, desktop api.Desktop, r reading) {
	var shown, unread []image.Rectangle
	search := func(listing api.Listing) {
		for i, holds := range c.secrets.holders(listing.Elements, listing.Source) {
			switch e := listing.Elements[i]; {
			case holds:
				shown = append(shown, e.Frame.Image())
			case e.Role == api.RoleTextArea && strings.HasSuffix(e.Value, "…"): // only its start is listed
				unread = append(unread, e.Frame.Image())
			}
		}
	}
	search(r.front)
	for i, window := range r.windows.Elements {
		listing, err := r.front, r.frontErr
		if i > 0 {
			listing, err = list(ctx, desktop, api.ElementQuery{Window: string(window.Ref)}, readLimit)
			search(listing)
		}
		if err != nil || listing.Cut {
			unread = append(unread, window.Frame.Image())
		}
	}
	inTitle := slices.Contains(c.secrets.holders(r.windows.Elements, api.FromTree), true)
	if inTitle || len(shown) > 0 {
		c.Exposure = Exposed
	}
	switch {
	case c.Exposure == Concealed:
	case inTitle: // task bars and menus repeat it
		c.withholdPictures("a window's title holds a secret")
	case r.windowsErr != nil && r.front.Source != api.FromOCR: // without a tree, OCR reads the whole screen
		c.withholdPictures("it may show a secret, and the windows cannot be read")
	case len(shown)+len(unread) > 0:
		c.blackOut(append(shown, unread...))
	}
}

func (c *Collected) withholdPictures(why string) {
	c.Screen, c.Mismatch = nil, api.Mismatch{}
	c.Miss("no picture of the screen: %s", why)
}

func (c *Collected) blackOut(areas []image.Rectangle) {
	c.Miss("black boxes in the pictures cover what shows a secret, or could not be read")
	if c.Screen != nil {
		if c.Screen.Data = paintBlack(c.Screen.Data, image.Point{}, areas); c.Screen.Data == nil {
			c.Screen = nil
		}
	}
	for _, picture := range []*[]byte{&c.Mismatch.Expected, &c.Mismatch.Actual, &c.Mismatch.Difference} {
		*picture = paintBlack(*picture, image.Pt(c.Mismatch.Origin.X, c.Mismatch.Origin.Y), areas)
	}
}

// paintBlack covers areas of the screen in a PNG whose corner is at origin. It is nil if that is no PNG.
func paintBlack(picture []byte, origin image.Point, areas []image.Rectangle) []byte {
	decoded, err := png.Decode(bytes.NewReader(picture))
	if err != nil {
		return nil
	}
	painted := image.NewRGBA(decoded.Bounds())
	draw.Draw(painted, painted.Rect, decoded, image.Point{}, draw.Src)
	for _, area := range areas {
		draw.Draw(painted, area.Sub(origin).Inset(-blackoutMargin), image.Black, image.Point{}, draw.Src)
	}
	var encoded bytes.Buffer
	if png.Encode(&encoded, painted) != nil {
		return nil
	}
	return encoded.Bytes()
}
