package console

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"image"
	"io"
	"os"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
	"tart-remote/pkg/qmp"
)

// Size asks every time: the screen changes size as the guest boots.
func (d *Driver) Size(ctx context.Context) (api.Size, error) {
	dump, err := d.dump(ctx)
	if err != nil {
		return api.Size{}, err
	}
	defer dump.Close()
	return readHeader(bufio.NewReader(dump))
}

// Capture takes the screen, on which a pixel is a point.
func (d *Driver) Capture(ctx context.Context, region *api.Rect) (desktop.Frame, error) {
	dump, err := d.dump(ctx)
	if err != nil {
		return desktop.Frame{}, err
	}
	defer dump.Close()
	return readFrame(dump, region)
}

// dump returns the screen as a PPM, which QEMU writes several times faster than
// a PNG, in a file that has no name any more.
func (d *Driver) dump(ctx context.Context) (*os.File, error) {
	d.capturing.Lock()
	defer d.capturing.Unlock()
	path := d.socket + ".ppm"
	defer os.Remove(path)
	if _, err := query[struct{}](ctx, d, "screendump", qmp.Args{"filename": path}); err != nil {
		return nil, err
	}
	return os.Open(path)
}

func readHeader(ppm *bufio.Reader) (size api.Size, err error) {
	if _, err := fmt.Fscanf(ppm, "P6\n%d %d\n255\n", &size.Width, &size.Height); err != nil {
		return size, fmt.Errorf("reading QEMU's screendump: %w", err)
	}
	return size, nil
}

func readFrame(dump io.Reader, region *api.Rect) (desktop.Frame, error) {
	ppm := bufio.NewReaderSize(dump, 1<<16)
	size, err := readHeader(ppm)
	if err != nil {
		return desktop.Frame{}, err
	}
	area := image.Rect(0, 0, size.Width, size.Height)
	if region != nil {
		if !region.Image().In(area) {
			return desktop.Frame{}, api.Errorf(api.Usage, "the region %s does not lie on the screen, which is %s", region, size)
		}
		area = region.Image()
	}
	picture := image.NewRGBA(image.Rectangle{Max: area.Size()})
	row := make([]byte, 3*size.Width)
	for y := range area.Max.Y {
		if _, err := io.ReadFull(ppm, row); err != nil {
			return desktop.Frame{}, fmt.Errorf("reading QEMU's screendump: %w", err)
		}
		if y >= area.Min.Y {
			addAlpha(picture.Pix[(y-area.Min.Y)*picture.Stride:], row[3*area.Min.X:3*area.Max.X])
		}
	}
	return desktop.Frame{Image: picture, Screen: size}, nil
}

func addAlpha(rgba, rgb []byte) {
	const opaque = 0xff<<24 | 0xff<<56
	for ; len(rgb) >= 8 && len(rgba) >= 8; rgba, rgb = rgba[8:], rgb[6:] {
		two := binary.LittleEndian.Uint64(rgb)
		binary.LittleEndian.PutUint64(rgba, two&0xffffff|two>>24<<32|opaque)
	}
	for ; len(rgb) >= 3 && len(rgba) >= 4; rgba, rgb = rgba[4:], rgb[3:] {
		rgba[0], rgba[1], rgba[2], rgba[3] = rgb[0], rgb[1], rgb[2], 0xff
	}
}
