package x11

import (
	"context"
	"encoding/binary"
	"image"
	"math"
	"slices"

	"github.com/jezek/xgb/xproto"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
)

// Size implements desktop.Screen. It asks each time, as RandR can change it.
func (d *Display) Size(context.Context) (api.Size, error) {
	geometry, err := xproto.GetGeometry(d.conn, xproto.Drawable(d.root)).Reply()
	if err != nil {
		return api.Size{}, explainEOF(err)
	}
	return api.Size{Width: int(geometry.Width), Height: int(geometry.Height)}, nil
}

// Capture implements desktop.Screen.
func (d *Display) Capture(ctx context.Context, region *api.Rect) (desktop.Frame, error) {
	screen, err := d.Size(ctx)
	if err != nil {
		return desktop.Frame{}, err
	}
	area := api.Rect{Width: screen.Width, Height: screen.Height}
	if region != nil {
		area = *region
	}
	reply, err := xproto.GetImage(d.conn, xproto.ImageFormatZPixmap, xproto.Drawable(d.root),
		int16(area.X), int16(area.Y), uint16(area.Width), uint16(area.Height), math.MaxUint32).Reply()
	if err != nil {
		return desktop.Frame{}, api.Errorf(api.Failed, "cannot capture %s of a screen of %s: %w", area, screen, explainEOF(err))
	}
	pixels := reply.Data
	if len(pixels) != 4*area.Width*area.Height || !d.isBGRX(reply.Visual) {
		return desktop.Frame{}, api.Errorf(api.Failed, "cannot read the pixels of a screen of depth %d", reply.Depth).
			WithFix("run the guest's X server at depth 24")
	}
	for pixel := range slices.Chunk(pixels, 4) {
		binary.BigEndian.PutUint32(pixel, binary.LittleEndian.Uint32(pixel)<<8|0xff)
	}
	picture := &image.RGBA{Pix: pixels, Stride: 4 * area.Width, Rect: image.Rect(0, 0, area.Width, area.Height)}
	return desktop.Frame{Image: picture, Screen: screen}, nil
}

func (d *Display) isBGRX(id xproto.Visualid) bool {
	setup := xproto.Setup(d.conn)
	for _, depth := range setup.DefaultScreen(d.conn).AllowedDepths {
		for _, visual := range depth.Visuals {
			if visual.VisualId == id {
				return setup.ImageByteOrder == xproto.ImageOrderLSBFirst && visual.RedMask == 0xff0000 && visual.BlueMask == 0xff
			}
		}
	}
	return false
}
