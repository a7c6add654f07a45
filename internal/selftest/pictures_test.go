package selftest

import (
	"image"
	"image/draw"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestATitleBarAloneIsNotYetAWindow(t *testing.T) {
	empty, screen := image.NewRGBA(image.Rect(0, 0, 1024, 768)), image.NewRGBA(image.Rect(0, 0, 1024, 768))
	draw.Draw(screen, image.Rect(200, 130, 840, 150), image.White, image.Point{}, draw.Src)
	draw.Draw(screen, image.Rect(200, 630, 840, 634), image.White, image.Point{}, draw.Src)
	_, shown := newWindow(empty, screen)
	assert.False(t, shown)

	draw.Draw(screen, image.Rect(200, 130, 840, 634), image.White, image.Point{}, draw.Src)
	middle, shown := newWindow(empty, screen)
	assert.True(t, shown)
	assert.InDelta(t, 520, middle.X, 4)
	assert.InDelta(t, 382, middle.Y, 4)
}
