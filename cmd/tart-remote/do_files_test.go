package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAFileMayComeFromTheSetUpOrAnEarlierLine(t *testing.T) {
	inFolderWith(t, map[string]string{
		"_setup.steps":      "pull x token\nscreenshot start.png",
		"uses/setup.steps":  "push ../token x\nexpect --image ../start.png",
		"uses/own.steps":    "screenshot own.png\nexpect --image own.png\npull x own",
		"uses/zother.steps": "push own x",
		"self.steps":        "expect --image self.png --screenshot self.png",
	})
	load := func(words ...string) error {
		j := testJob{paths: words, loader: loaderForTests(nil)}
		j.suite.Setup = "_setup.steps"
		return j.load(t.Context(), &session{})
	}
	require.NoError(t, load("uses/setup.steps", "uses/own.steps"))
	require.ErrorContains(t, load("uses"), "zother.steps:1: cannot read", "another test may run later, or not at all")
	require.ErrorContains(t, load("self.steps"), "there is no picture")

	_, err := new(scriptLoader).load(t.Context(), &session{}, "uses/own.steps")
	require.ErrorContains(t, err, "there is no picture", "under do, the screenshot goes to the working folder")
	t.Chdir("uses")
	_, err = new(scriptLoader).load(t.Context(), &session{}, "own.steps")
	require.NoError(t, err)
}
