package stock

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/png"
	"math"
	"sync/atomic"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
	"tart-remote/pkg/guest"
)

// What is known about Vision: its accurate model fails to load on some
// releases (26.4.1), and on 27 it can take minutes to fail. The fast one works there.
const (
	accurate = "0"
	fast     = "1"

	readLimit = 30 * time.Second
)

type reader struct {
	conn *guest.Conn
	// fastOnly saves every later reading the wait for a model that fails.
	fastOnly atomic.Bool
}

// NewReader reads text with the guest's Vision framework.
func NewReader(conn *guest.Conn) desktop.Reader { return &reader{conn: conn} }

// visionWord is a word whose box runs from 0 to 1, from the bottom left.
type visionWord struct {
	Text                string
	X, Y, Width, Height float64
}

func (r *reader) Read(ctx context.Context, img *image.RGBA) ([]desktop.Line, error) {
	var encoded bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&encoded, img); err != nil {
		return nil, err
	}
	levels := []string{accurate, fast}
	if r.fastOnly.Load() {
		levels = levels[1:]
	}
	var failure error
	for _, level := range levels {
		script := osascript(visionJS, bytes.NewReader(encoded.Bytes()), level)
		script.Timeout = readLimit
		found, err := runJSON[[][]visionWord](ctx, r.conn, script)
		if err == nil {
			r.fastOnly.Store(level == fast)
			return placeWords(found, img.Rect), nil
		}
		if ctx.Err() != nil || errors.Is(err, guest.ErrLost) {
			return nil, err
		}
		failure = err
	}
	return nil, api.Errorf(api.Failed, "Vision cannot read the guest's screen: %w", failure).
		WithFix("take a screenshot, and click by coordinates")
}

func placeWords(found [][]visionWord, bounds image.Rectangle) []desktop.Line {
	pixel := func(x, y float64) image.Point {
		return bounds.Min.Add(image.Pt(int(math.Round(x*float64(bounds.Dx()))), int(math.Round((1-y)*float64(bounds.Dy())))))
	}
	var lines []desktop.Line
	for _, words := range found {
		var line desktop.Line
		for _, w := range words {
			frame := image.Rectangle{Min: pixel(w.X, w.Y+w.Height), Max: pixel(w.X+w.Width, w.Y)}
			line.Words = append(line.Words, desktop.Word{Text: w.Text, Frame: frame.Intersect(bounds)})
		}
		if len(line.Words) > 0 {
			lines = append(lines, line)
		}
	}
	return lines
}
