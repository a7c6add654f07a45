package testkit

import (
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// PNG decodes a PNG, such as a command's stdout.
func PNG(t testing.TB, data string) image.Image {
	t.Helper()
	picture, err := png.Decode(strings.NewReader(data))
	require.NoError(t, err, "not a PNG: %.100q", data)
	return picture
}
