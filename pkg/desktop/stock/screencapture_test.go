package stock

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
)

func encoded(t *testing.T, img image.Image) []byte {
	t.Helper()
	var data bytes.Buffer
	require.NoError(t, png.Encode(&data, img))
	return data.Bytes()
}

func TestARegionIsCutByTheMeasuredScale(t *testing.T) {
	retina := image.NewNRGBA(image.Rect(0, 0, 40, 20))
	retina.Set(10, 6, color.White)
	img, err := decodeCapture(encoded(t, retina), api.Size{Width: 20, Height: 10}, &api.Rect{X: 5, Y: 3, Width: 4, Height: 2})
	require.NoError(t, err)
	assert.Equal(t, image.Rect(0, 0, 8, 4), img.Rect)
	assert.Equal(t, color.RGBA{255, 255, 255, 255}, img.At(0, 0))
	assert.True(t, img.Opaque())
}

func TestACaptureThatCannotBeTheScreenIsAnError(t *testing.T) {
	screen := api.Size{Width: 20, Height: 10}
	for complaint, picture := range map[string][]byte{
		"no PNG":           nil,
		"changed its size": encoded(t, image.NewGray(image.Rect(0, 0, 30, 10))),
		"the limit":        encoded(t, image.NewGray(image.Rect(0, 0, maxCaptureSide+1, 1))),
		"damaged":          encoded(t, image.NewGray(image.Rect(0, 0, 20, 10)))[:50],
	} {
		_, err := decodeCapture(picture, screen, nil)
		assert.ErrorContains(t, err, complaint)
	}
}
