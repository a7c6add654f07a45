package main

import (
	"image"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/baseline"
)

func pngOfWidth(t *testing.T, width int) []byte {
	data, err := baseline.Encode(image.NewRGBA(image.Rect(0, 0, width, 1)))
	require.NoError(t, err)
	return data
}

// withPictureOnDisk writes a step's picture, and returns the step as it is to be sent.
func withPictureOnDisk(t *testing.T, step api.Step) api.Step {
	expect := *step.Expect
	path, err := filepath.Abs(expect.Image.Path)
	require.NoError(t, err)
	expect.Image.Path, expect.Image.Data = path, pngOfWidth(t, 1)
	require.NoError(t, os.WriteFile(path, expect.Image.Data, 0o600))
	return api.Step{Expect: &expect}
}
