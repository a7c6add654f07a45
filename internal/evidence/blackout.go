package evidence

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"image"
	"image/draw"
	"image/png"
	"slices"

	"tart-remote/pkg/api"
)

const (
	// blackoutMargin covers what a control draws just outside of its frame.
	blackoutMargin = 3
	// tileSize is large enough that the tiles which have changed do not spell a text.
	tileSize = 32
	// caretWidth is how many of a tile's columns may change without that counting.
	caretWidth = 2
)

// blackOutSecrets covers the controls that show a secret, in every window. Where one may
// show and its place is not known, it withholds the pictures.
func (c *Collected) blackOutSecrets(ctx context.Context, desktop api.Desktop, r reading) {
	var shown, unread []image.Rectangle
	search := func(listing api.Listing) {
		for i, holds := range c.secrets.holders(listing.Elements, listing.Source) {
			if holds {
				shown = append(shown, listing.Elements[i].Frame.Image())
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
	case c.Exposure == Concealed || c.Screen == nil && c.Mismatch.Actual == nil:
	case inTitle: // task bars and menus repeat it
		c.withholdPictures("a window's title holds a secret")
	case r.windowsErr != nil && r.front.Source != api.FromOCR: // without a tree, OCR reads the whole screen
		c.withholdPictures("it may show a secret, and the windows cannot be read")
	default:
		if changed, err := changesSince(ctx, desktop, c.Screen); err != nil {
			c.withholdPictures("it may show a secret, and " + err.Error())
		} else if areas := slices.Concat(shown, unread, changed); len(areas) > 0 {
			c.blackOut(areas)
		}
	}
}

// changesSince lists the tiles of a screenshot that the screen no longer shows. A listing that was read meanwhile says nothing of them.
func changesSince(ctx context.Context, desktop api.Desktop, earlier *api.Picture) (tiles []image.Rectangle, err error) {
	if earlier == nil {
		return nil, nil
	}
	later, err := Screenshot(ctx, desktop, api.PNG)
	if err != nil {
		return nil, err
	}
	before, beforeErr := decode(earlier.Data)
	after, afterErr := decode(later.Data)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return nil, err
	}
	if before.Rect != after.Rect {
		return nil, errors.New("the screen's size has changed")
	}
	for y := 0; y < before.Rect.Max.Y; y += tileSize {
		for x := 0; x < before.Rect.Max.X; x += tileSize {
			if tile := image.Rect(x, y, x+tileSize, y+tileSize).Intersect(before.Rect); changedColumns(before, after, tile) > caretWidth {
				tiles = append(tiles, tile)
			}
		}
	}
	return tiles, nil
}

func changedColumns(before, after *image.RGBA, tile image.Rectangle) (count int) {
	for x := tile.Min.X; x < tile.Max.X; x++ {
		for y := tile.Min.Y; y < tile.Max.Y; y++ {
			if before.RGBAAt(x, y) != after.RGBAAt(x, y) {
				count++
				break
			}
		}
	}
	return count
}

func decode(picture []byte) (*image.RGBA, error) {
	decoded, err := png.Decode(bytes.NewReader(picture))
	if err != nil {
		return nil, err
	}
	pixels := image.NewRGBA(decoded.Bounds())
	draw.Draw(pixels, pixels.Rect, decoded, image.Point{}, draw.Src)
	return pixels, nil
}

func (c *Collected) withholdPictures(why string) {
	c.Screen, c.Mismatch = nil, api.Mismatch{}
	c.Miss("no picture of the screen: %s", why)
}

func (c *Collected) blackOut(areas []image.Rectangle) {
	c.Miss("black boxes in the pictures cover where a secret is, or may be")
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
	painted, err := decode(picture)
	if err != nil {
		return nil
	}
	for _, area := range areas {
		draw.Draw(painted, area.Sub(origin).Inset(-blackoutMargin), image.Black, image.Point{}, draw.Src)
	}
	var encoded bytes.Buffer
	if png.Encode(&encoded, painted) != nil {
		return nil
	}
	return encoded.Bytes()
}
