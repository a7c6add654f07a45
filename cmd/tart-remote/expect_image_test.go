package main

import (
	"bytes"
	"context"
	"encoding/json"
	"image"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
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

func TestABadPictureIsRefusedBeforeAnythingRuns(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.MkdirAll("suite/folder.png", 0o700))
	for name, data := range map[string][]byte{
		"beside-the-caller.png": pngOfWidth(t, 1), "suite/a.png": pngOfWidth(t, 1),
		"suite/notes.txt": []byte("these are my notes"), "suite/wide.png": pngOfWidth(t, baseline.MaxSide+1),
	} {
		require.NoError(t, os.WriteFile(name, data, 0o600))
	}
	for flags, want := range map[string]string{
		"--image beside-the-caller.png":            "there is no picture",
		"--image notes.txt --update-images":        "it is not a PNG",
		"--image folder.png":                       "it is not a file",
		"--image wide.png":                         "the limit is 8192 pixels a side",
		"--image a.png --mask 1,2,0,4":             "the mask 1,2,0,4 is empty",
		"--image a.png --mask Clock --mask ''":     "blank",
		"--image a.png --text OK --absent":         "no other condition",
		"--image a.png --text OK --region 1,2,3,4": "--region does not go with",
		"--image a.png --in Bob":                   "go only with text",
		"--text OK --mask Clock":                   "go only with --image",
		"--image '' --text OK":                     "--image is empty",
	} {
		require.NoError(t, os.WriteFile("suite/a.steps", []byte("click 1 2\nexpect "+flags), 0o600))
		host, _, err := runOnFakeHost(t, "", "do", "suite/a.steps")
		require.ErrorContains(t, err, want, flags)
		assert.True(t, api.Usage.Is(err), flags)
		assert.Empty(t, host.batches, flags)
	}
}

// screenOf is a desktop that always shows one picture.
type screenOf struct {
	api.Desktop
	picture []byte
}

func (s screenOf) Perform(_ context.Context, batch api.Batch, done func(api.Outcome) error) error {
	switch expected := batch.Steps[0].Expect.Image; {
	case bytes.Equal(expected.Data, s.picture):
		return done(api.Outcome{})
	case expected.Update:
		return done(api.Outcome{NewImage: &api.Picture{Data: s.picture}})
	}
	return &api.Error{Kind: api.TimedOut, Message: "pixels differ", Mismatch: &api.Mismatch{}}
}

func TestOfTwoScreensThatShareAPictureOneIsWrittenAndTheOtherFails(t *testing.T) {
	s, images := &session{dir: t.TempDir()}, imageFiles{update: true}
	var results [2]error
	var running sync.WaitGroup
	var jobs [2]stepJob
	for i := range jobs {
		jobs[i].step.Expect = &api.Expect{Image: api.ExpectedImage{Path: "new/a.png"}}
		require.NoError(t, images.prepare(s, &jobs[i], nil))
	}
	for i, j := range jobs {
		desktop := imageDesktop{screenOf{picture: pngOfWidth(t, i+1)}, j.image}
		running.Go(func() {
			results[i] = desktop.Perform(t.Context(), api.Batch{Steps: j.steps()}, func(api.Outcome) error { return nil })
		})
	}
	running.Wait()

	first := 0
	if results[0] != nil {
		first = 1
	}
	require.NoError(t, results[first])
	require.ErrorContains(t, results[1-first], "an earlier step of this run wrote or matched it")
	written, err := os.ReadFile(filepath.Join(s.dir, "new/a.png"))
	require.NoError(t, err)
	assert.Equal(t, pngOfWidth(t, first+1), written)
}

func TestATraceKeepsNoPictureAndDoesNotUpdate(t *testing.T) {
	expected := api.ExpectedImage{Path: "/a.png", Data: []byte("old"), Update: true}
	stored, err := json.Marshal(api.TraceEntry{
		Step: &api.Step{Expect: &api.Expect{Image: expected}}, Outcome: api.Outcome{NewImage: &api.Picture{Data: []byte("new")}},
	})
	require.NoError(t, err)
	var entry api.TraceEntry
	require.NoError(t, json.Unmarshal(stored, &entry))
	assert.Equal(t, api.ExpectedImage{Path: "/a.png"}, entry.Step.Expect.Image)
	assert.Nil(t, entry.Outcome.NewImage)
}
