package baseline

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPictureKeepsItsColoursAndMaskedFramesInAnyEncoding(t *testing.T) {
	frame := image.Rect(10, 10, 100, 20)
	data, err := Encode(grey(200), frame)
	require.NoError(t, err)
	written, err := png.Decode(bytes.NewReader(data))
	require.NoError(t, err)
	for name, other := range map[string]draw.Image{
		"a palette": image.NewPaletted(fieldBounds, color.Palette{written.At(0, 0), written.At(10, 10)}),
		"16 bits":   image.NewNRGBA64(fieldBounds),
	} {
		draw.Draw(other, fieldBounds, written, image.Point{}, draw.Src)
		var file bytes.Buffer
		require.NoError(t, png.Encode(&file, other))
		stored, err := Decode(file.Bytes())
		require.NoError(t, err)
		assert.True(t, bytes.Equal(grey(200).Pix, stored.Image.Pix), "the colours with %s", name)
		assert.True(t, assert.ObjectsAreEqual(NewMask(fieldBounds, frame), stored.masked), "the frame with %s", name)
	}
}
