package viewer

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg" // for image.Decode
	_ "image/png"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/iterm2"
	"github.com/charmbracelet/x/ansi/kitty"
	"github.com/charmbracelet/x/ansi/sixel"
	"golang.org/x/image/draw"

	"tart-remote/pkg/api"
)

// painter draws pictures over one layout's area. A new layout takes a new one.
type painter interface {
	paint(picture api.Picture, where layout) (string, error)
}

func (g Graphics) painter() painter {
	switch g {
	case Kitty:
		return kittyPainter{}
	case ITerm2:
		return iterm2Painter{}
	case Sixel:
		return &sixelPainter{}
	}
	return &blockPainter{}
}

// request asks for no more pixels than room cells can show.
func (g Graphics) request(room, cell image.Point) api.ViewRequest {
	format := api.PNG
	switch g {
	case ITerm2:
		format = api.JPEG
	case Blocks:
		cell = image.Pt(2, 4) // twice what is drawn, as cells are not exactly 1:2
	}
	pixels := times(room, cell)
	return api.ViewRequest{Fit: api.Size{Width: pixels.X, Height: pixels.Y}, Format: format}
}

// erase clears the screen, and frees the picture that Kitty would keep.
func (g Graphics) erase() string {
	clear := ansi.ResetStyle + ansi.EraseEntireScreen
	if g == Kitty {
		return ansi.KittyGraphics(nil, "a=d", "d=I", kittyImage, "q=2") + clear
	}
	return clear
}

func moveTo(cell image.Point) string { return ansi.CursorPosition(cell.X+1, cell.Y+1) }

// kittyImage is the one image, which each frame replaces.
const kittyImage = "i=7271"

type kittyPainter struct{}

// paint passes the PNG on as it is; kitty.EncodeGraphics would encode it again.
func (kittyPainter) paint(picture api.Picture, where layout) (string, error) {
	var out strings.Builder
	out.WriteString(moveTo(where.area.Min))
	options := []string{"a=T", "f=100", kittyImage, "p=1", "C=1", fmt.Sprintf("c=%d,r=%d", where.area.Dx(), where.area.Dy())}
	chunks := slices.Collect(slices.Chunk(base64.StdEncoding.AppendEncode(nil, picture.Data), kitty.MaxChunkSize))
	for i, chunk := range chunks {
		more := "m=1"
		if i == len(chunks)-1 {
			more = "m=0"
		}
		out.WriteString(ansi.KittyGraphics(chunk, append(options, "q=2", more)...))
		options = nil
	}
	return out.String(), nil
}

type iterm2Painter struct{}

func (iterm2Painter) paint(picture api.Picture, where layout) (string, error) {
	return moveTo(where.area.Min) + ansi.ITerm2(iterm2.File{
		Size:  int64(len(picture.Data)),
		Width: iterm2.Cells(where.area.Dx()), Height: iterm2.Cells(where.area.Dy()),
		IgnoreAspectRatio: true, Inline: true,
		Content: base64.StdEncoding.AppendEncode(nil, picture.Data),
	}), nil
}

// sixelPainter draws only the cells that changed, as sixels are slow to make.
type sixelPainter struct{ shown *image.RGBA }

func (p *sixelPainter) paint(picture api.Picture, where layout) (string, error) {
	frame, err := stretch(picture, times(where.area.Size(), where.cell))
	if err != nil {
		return "", err
	}
	var dirty image.Rectangle
	for _, cell := range changedCells(p.shown, frame, where.cell) {
		dirty = dirty.Union(image.Rectangle{Min: cell, Max: cell.Add(image.Pt(1, 1))})
	}
	p.shown = frame
	if dirty.Empty() {
		return "", nil
	}
	// The encoder takes every image to start at 0,0.
	part := image.NewRGBA(image.Rectangle{Max: times(dirty.Size(), where.cell)})
	draw.Draw(part, part.Rect, frame, times(dirty.Min, where.cell), draw.Src)
	var payload bytes.Buffer
	if err := new(sixel.Encoder).Encode(&payload, part); err != nil {
		return "", err
	}
	return moveTo(where.area.Min.Add(dirty.Min)) + ansi.SixelGraphics(0, 1, 0, bytes.TrimSuffix(payload.Bytes(), []byte("-"))), nil
}

// blockPainter shows two pixels in each cell, and draws the cells that changed.
type blockPainter struct{ shown *image.RGBA }

func (p *blockPainter) paint(picture api.Picture, where layout) (string, error) {
	pair := image.Pt(1, 2)
	frame, err := stretch(picture, times(where.area.Size(), pair))
	if err != nil {
		return "", err
	}
	var out strings.Builder
	var colours [2]color.RGBA // transparent, and so unlike any pixel
	cursor := image.Pt(-1, -1)
	for _, cell := range changedCells(p.shown, frame, pair) {
		if cell != cursor {
			out.WriteString(moveTo(where.area.Min.Add(cell)))
		}
		if top, bottom := frame.RGBAAt(cell.X, 2*cell.Y), frame.RGBAAt(cell.X, 2*cell.Y+1); colours != [2]color.RGBA{top, bottom} {
			colours = [2]color.RGBA{top, bottom}
			fmt.Fprintf(&out, "\x1b[38;2;%d;%d;%d;48;2;%d;%d;%dm", top.R, top.G, top.B, bottom.R, bottom.G, bottom.B)
		}
		out.WriteString("▀")
		cursor = cell.Add(image.Pt(1, 0))
	}
	p.shown = frame
	return out.String(), nil
}

func stretch(picture api.Picture, size image.Point) (*image.RGBA, error) {
	decoded, _, err := image.Decode(bytes.NewReader(picture.Data))
	if err != nil {
		return nil, fmt.Errorf("reading the guest's screen: %w", err)
	}
	frame := image.NewRGBA(image.Rectangle{Max: size})
	draw.BiLinear.Scale(frame, frame.Rect, decoded, decoded.Bounds(), draw.Src, nil)
	return frame, nil
}

// changedCells lists, in reading order, the cells in which two frames of one
// size differ. Every cell differs from no frame.
func changedCells(before, after *image.RGBA, cell image.Point) []image.Point {
	var changed []image.Point
	for row := range after.Rect.Dy() / cell.Y {
		for column := range after.Rect.Dx() / cell.X {
			same := before != nil
			for y := 0; same && y < cell.Y; y++ {
				start := after.PixOffset(column*cell.X, row*cell.Y+y)
				same = bytes.Equal(before.Pix[start:start+4*cell.X], after.Pix[start:start+4*cell.X])
			}
			if !same {
				changed = append(changed, image.Pt(column, row))
			}
		}
	}
	return changed
}
