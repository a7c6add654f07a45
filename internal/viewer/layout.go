package viewer

import (
	"image"
	"math"

	"tart-remote/pkg/api"
)

// window is the terminal's size.
type window struct {
	cells image.Point
	// cell is one cell's size in pixels, and only a likely one unless measured.
	cell     image.Point
	measured bool
}

// layout is where the guest's screen is shown. The picture is stretched over
// whole cells, so that what is drawn and what is clicked cannot disagree.
type layout struct {
	area   image.Rectangle // in cells
	cell   image.Point
	screen api.Size
	// pixelMouse says that the mouse reports pixels, not cells.
	pixelMouse bool
}

// place centres the screen in room cells, keeping its shape.
func place(screen api.Size, room, cell image.Point) layout {
	width, height := float64(screen.Width)/float64(cell.X), float64(screen.Height)/float64(cell.Y)
	scale := min(float64(room.X)/width, float64(room.Y)/height)
	size := image.Pt(max(1, int(math.Round(width*scale))), max(1, int(math.Round(height*scale))))
	corner := room.Sub(size).Div(2)
	return layout{area: image.Rectangle{Min: corner, Max: corner.Add(size)}, cell: cell, screen: screen}
}

// Point is the guest's point under the middle of a reported cell or pixel, or
// the nearest one if that lies beside the picture.
func (l layout) Point(at image.Point) (p api.Point, inside bool) {
	area := l.area
	if l.pixelMouse {
		area = image.Rectangle{Min: times(area.Min, l.cell), Max: times(area.Max, l.cell)}
	}
	along := func(offset, span, points int) int {
		return min(max((2*offset+1)*points/(2*span), 0), points-1)
	}
	offset := at.Sub(area.Min)
	return api.Point{X: along(offset.X, area.Dx(), l.screen.Width), Y: along(offset.Y, area.Dy(), l.screen.Height)}, at.In(area)
}

// Near reports whether two reports are close enough to count as one place.
func (l layout) Near(a, b image.Point) bool {
	slack := 0
	if l.pixelMouse {
		slack = l.cell.X / 2
	}
	return a.In(image.Rectangle{Min: b, Max: b.Add(image.Pt(1, 1))}.Inset(-slack))
}

func times(a, b image.Point) image.Point { return image.Pt(a.X*b.X, a.Y*b.Y) }
