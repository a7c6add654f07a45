package api

import (
	"fmt"
	"image"
	"strconv"
	"strings"
)

// Point is a place on the screen in logical points, which are the pixels of a
// screenshot. The origin is the top left corner.
type Point struct {
	X int `json:"x"`
	Y int `json:"y"`
}

func (p Point) String() string { return fmt.Sprintf("%d,%d", p.X, p.Y) }

// In reports whether p lies on a screen of that size.
func (p Point) In(s Size) bool { return p.X >= 0 && p.Y >= 0 && p.X < s.Width && p.Y < s.Height }

// Size is a width and a height.
type Size struct {
	Width  int `json:"width"`
	Height int `json:"height"`
}

func (s Size) String() string { return fmt.Sprintf("%dx%d", s.Width, s.Height) }

// Rect is a part of the screen.
type Rect struct {
	X      int `json:"x"`
	Y      int `json:"y"`
	Width  int `json:"width"`
	Height int `json:"height"`
}

func (r Rect) String() string { return fmt.Sprintf("%d,%d,%d,%d", r.X, r.Y, r.Width, r.Height) }

// Centre is the point in the middle of r.
func (r Rect) Centre() Point { return Point{X: r.X + r.Width/2, Y: r.Y + r.Height/2} }

// Image is r as package image writes it.
func (r Rect) Image() image.Rectangle { return image.Rect(r.X, r.Y, r.X+r.Width, r.Y+r.Height) }

// RectOf undoes Rect.Image.
func RectOf(r image.Rectangle) Rect {
	return Rect{X: r.Min.X, Y: r.Min.Y, Width: r.Dx(), Height: r.Dy()}
}

// ParsePoint reads "X,Y".
func ParsePoint(text string) (Point, error) {
	n, ok := numbers(text, ",", 2)
	if !ok {
		return Point{}, Errorf(Usage, "%q is not a point such as 800,450", text)
	}
	return Point{X: n[0], Y: n[1]}, nil
}

// ParseSize reads "WIDTHxHEIGHT".
func ParseSize(text string) (Size, error) {
	n, ok := numbers(strings.NewReplacer("X", "x", "×", "x", "*", "x").Replace(text), "x", 2)
	if !ok || n[0] <= 0 || n[1] <= 0 {
		return Size{}, Errorf(Usage, "%q is not a size such as 1600x900", text)
	}
	return Size{Width: n[0], Height: n[1]}, nil
}

// ParseRect reads "X,Y,WIDTH,HEIGHT".
func ParseRect(text string) (Rect, error) {
	n, ok := numbers(text, ",", 4)
	if !ok || n[2] <= 0 || n[3] <= 0 {
		return Rect{}, Errorf(Usage, "%q is not a region X,Y,WIDTH,HEIGHT such as 0,0,400,300", text)
	}
	return Rect{X: n[0], Y: n[1], Width: n[2], Height: n[3]}, nil
}

func numbers(text, separator string, count int) ([]int, bool) {
	var parsed []int
	for field := range strings.SplitSeq(text, separator) {
		n, err := strconv.ParseInt(strings.TrimSpace(field), 10, 32)
		if err != nil {
			return nil, false
		}
		parsed = append(parsed, int(n))
	}
	return parsed, len(parsed) == count
}
