package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
)

// mismatchVM fails every step but a screenshot, and has pictures for a comparison.
type mismatchVM struct{ countingVM }

func (v *mismatchVM) Perform(ctx context.Context, batch api.Batch, done func(api.Outcome) error) error {
	if batch.Steps[0].Screenshot != nil {
		return v.countingVM.Perform(ctx, batch, done)
	}
	err := api.Errorf(api.TimedOut, "it failed").WithStep(1)
	if batch.Steps[0].Expect != nil {
		err.Mismatch = &api.Mismatch{Actual: []byte("actual"), Difference: []byte("difference")}
	}
	return err
}

type mismatchHost struct{ countingHost }

func (mismatchHost) Machine(api.Target) api.Machine { return &mismatchVM{} }

func TestAFailedStepKeepsTheUsersPictures(t *testing.T) {
	picture := string(pngOfWidth(t, 1))
	for line, replaced := range map[string]string{
		"expect --image home.png --screenshot home.png":            "",
		"expect --image link.png --screenshot home.png":            "",
		"expect --image home-actual.png --screenshot home.png":     "",
		"expect --image home-difference.png --screenshot home.jpg": "",
		"click 1 2 --screenshot home.png":                          "home.png",
	} {
		for _, words := range [][]string{strings.Fields(line), {"do"}} {
			inFolderWith(t, map[string]string{"home.png": picture, "home-actual.png": picture, "home-difference.png": picture, "link.png": "-> home.png"})
			parsed, err := parseCommandLine(words)
			require.NoError(t, err)
			s := &session{
				streams: streams{in: strings.NewReader(line), out: io.Discard, err: io.Discard}, globals: globals{stateDir: t.TempDir()},
				host: func() api.Host { return mismatchHost{countingHost{vm: &countingVM{}}} },
			}
			require.ErrorContains(t, parsed.job.run(t.Context(), s), "it failed")

			for _, name := range []string{"home.png", "home-actual.png", "home-difference.png"} {
				data, _ := os.ReadFile(name)
				assert.Equal(t, name == replaced, string(data) != picture, "%s after %s, in %s", name, line, words[0])
			}
			if replaced == "" {
				saved, _ := filepath.Glob(filepath.Join(failuresDir(s), "*", "failure-actual.png"))
				assert.Len(t, saved, 1, line)
			}
		}
	}
}
