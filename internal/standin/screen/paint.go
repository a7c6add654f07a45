package screen

import (
	"image"
	"image/color"
	"image/draw"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// Sizes, in points.
const (
	menuHeight  = 24
	titleHeight = 28
	lineHeight  = 24
	margin      = 12
	fontSize    = 16
)

// Marker is a square of MarkerColour, which nothing else on the screen has. Every desktop with
// windows shows it, so that a test can find a place in a screenshot and then click on it.
var (
	Marker       = image.Rect(701, 541, 704, 544)
	MarkerColour = color.RGBA{R: 0xff, B: 0xff, A: 0xff}
)

// painter keeps the picture of the desktop.
type painter struct {
	photo     bool
	mode      Mode
	windows   []Window
	wallpaper *image.RGBA
	picture   *image.RGBA
	frames    int
}

// paint returns the picture, and the part of it that has changed.
func (p *painter) paint(state State) (*image.RGBA, image.Rectangle) {
	if state.Locked {
		state.Windows = nil
	}
	var changed image.Rectangle
	if p.mode != state.Mode {
		p.mode, p.wallpaper = state.Mode, Wallpaper(state.Mode, p.photo)
		p.picture, changed = image.NewRGBA(p.wallpaper.Rect), state.Mode.Bounds()
	}
	if !reflect.DeepEqual(p.windows, state.Windows) {
		for _, window := range slices.Concat(p.windows, state.Windows) {
			changed = changed.Union(window.Bounds).Union(Marker)
		}
		p.windows = slices.Clone(state.Windows)
	}
	if changed = p.mode.Pixels(changed).Intersect(p.picture.Rect); changed.Empty() {
		return p.picture, changed
	}
	p.frames++
	draw.Draw(p.picture, changed, p.wallpaper, changed.Min, draw.Src)
	c := newCanvas(p.picture, p.mode)
	if len(p.windows) > 0 {
		c.fill(Marker, MarkerColour)
	}
	for _, window := range p.windows {
		c.window(window)
	}
	return p.picture, changed
}

// Wallpaper draws a desktop without windows: a gradient, grainy like a photograph if asked, under
// the menu bar.
func Wallpaper(mode Mode, photo bool) *image.RGBA {
	picture := image.NewRGBA(mode.Pixels(mode.Bounds()))
	size := picture.Rect.Size()
	random := rand.NewPCG(1, 2)
	for y := range size.Y {
		row := picture.Pix[y*picture.Stride:]
		for x := range size.X {
			var grain uint64
			if photo {
				grain = random.Uint64() & 0x030303
			}
			row[4*x] = byte(20+60*x/size.X) + byte(grain)
			row[4*x+1] = byte(70+80*y/size.Y) + byte(grain>>8)
			row[4*x+2] = 170 + byte(grain>>16)
			row[4*x+3] = 0xff
		}
	}
	c := newCanvas(picture, mode)
	c.fill(image.Rect(0, 0, mode.Width, menuHeight), color.Gray{Y: 0xee})
	c.write(image.Rect(margin, 0, mode.Width, menuHeight), "Finder      File      Edit      View      Window      Help")
	return picture
}

// canvas draws in points.
type canvas struct {
	picture *image.RGBA
	mode    Mode
	face    font.Face
}

func newCanvas(picture *image.RGBA, mode Mode) canvas {
	// Neither call can fail on the font that is compiled in.
	typeface, _ := opentype.Parse(goregular.TTF)
	face, _ := opentype.NewFace(typeface, &opentype.FaceOptions{Size: fontSize, DPI: 72 * float64(mode.Scale)})
	return canvas{picture, mode, face}
}

func (c canvas) fill(r image.Rectangle, colour color.Color) {
	draw.Draw(c.picture, c.mode.Pixels(r), image.NewUniform(colour), image.Point{}, draw.Src)
}

// write draws one line at the top of a rectangle, and nothing outside it.
func (c canvas) write(r image.Rectangle, line string) {
	r = c.mode.Pixels(r)
	pen := font.Drawer{Dst: c.picture.SubImage(r).(*image.RGBA), Src: image.Black, Face: c.face}
	pen.Dot = fixed.P(r.Min.X, r.Min.Y+(fontSize+2)*c.mode.Scale)
	pen.DrawString(line)
}

func (c canvas) window(w Window) {
	title := w.Bounds
	title.Max.Y = title.Min.Y + titleHeight
	c.fill(w.Bounds, color.White)
	c.fill(title, color.Gray{Y: 0xdd})
	title.Min = title.Min.Add(image.Pt(margin, 2))
	c.write(title, w.Title)

	field := w.Bounds.Inset(margin)
	field.Min.Y += titleHeight
	var lines []string
	for line := range strings.SplitSeq(strings.ReplaceAll(w.Text, "\t", "    "), "\n") {
		pieces := slices.Collect(slices.Chunk([]rune(line), max(field.Dx()*2/fontSize, 1)))
		if len(pieces) == 0 {
			lines = append(lines, "")
		}
		for _, piece := range pieces {
			lines = append(lines, string(piece))
		}
	}
	first := max(len(lines)-field.Dy()/lineHeight, 0)
	if w.Top > 0 {
		first = min(first, w.Top-1)
	}
	for _, line := range lines[first:min(len(lines), first+field.Dy()/lineHeight)] {
		c.write(field, line)
		field.Min.Y += lineHeight
	}
}
