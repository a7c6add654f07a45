package helper_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
	"tart-remote/pkg/desktop/helper"
)

// noDisplay is one that no X server can have.
const noDisplay = "DISPLAY=:999999"

func script(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "program")
	require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\n"+text), 0o600))
	return path
}

func TestTheHelperIsCopiedOnceAndReplacesOtherBuilds(t *testing.T) {
	home := filepath.Join(t.TempDir(), "it's a $HOME")
	folder := filepath.Join(home, ".cache", "tart-remote")
	require.NoError(t, os.MkdirAll(folder, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "helper-older"), nil, 0o700))
	driver := newDriver(t, connect(t, "HOME="+home, noDisplay), testkit.Binary(t))
	start := func() os.FileInfo {
		err := driver.Prove(t.Context(), api.AbilityKeys)
		require.ErrorContains(t, err, "no X desktop")
		require.NotErrorIs(t, err, desktop.ErrBroken, "the desktop may yet start")
		require.NoError(t, driver.Close())
		entries, err := os.ReadDir(folder)
		require.NoError(t, err)
		require.Len(t, entries, 1)
		info, err := entries[0].Info()
		require.NoError(t, err)
		return info
	}
	first := start()
	assert.Regexp(t, `^helper-[0-9a-f]{24}$`, first.Name())
	assert.Equal(t, first.ModTime(), start().ModTime())

	require.NoError(t, os.Truncate(filepath.Join(folder, first.Name()), 1000))
	assert.Equal(t, first.Size(), start().Size(), "a shortened copy is replaced")
}

func TestAFailureToStartIsRemembered(t *testing.T) {
	for why, build := range map[string]struct {
		path string
		err  error
	}{
		"no such build":           {err: errors.New("no such build")},
		"bad CPU type (exit 126)": {path: script(t, "echo bad CPU type >&2; exit 126")},
		"sent an invalid reply":   {path: script(t, "exec yes")},
	} {
		builds := 0
		driver := helper.New(connect(t, "HOME="+t.TempDir()), func(context.Context, api.Platform) (string, error) { builds++; return build.path, build.err })
		for _, err := range []error{driver.Prove(t.Context(), api.AbilityKeys), driver.Prove(t.Context(), api.AbilityTree), driver.Move(t.Context(), api.Point{})} {
			require.ErrorIs(t, err, desktop.ErrBroken)
			require.ErrorContains(t, err, why)
		}
		assert.Equal(t, 1, builds)
		require.NoError(t, driver.Close())
		assert.NoError(t, driver.Refuse(api.Step{}))
	}
}

func TestACallerThatLeavesDuringTheStartIsNoFailure(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	driver := helper.New(connect(t, "HOME="+t.TempDir()), func(ctx context.Context, _ api.Platform) (string, error) {
		cancel()
		return "", ctx.Err()
	})
	require.ErrorIs(t, driver.Prove(ctx, api.AbilityKeys), context.Canceled)
	assert.NoError(t, driver.Refuse(api.Step{}))
}

func TestAReplyPastItsLimitBreaksTheHelper(t *testing.T) {
	driver := newDriver(t, connect(t, "HOME="+t.TempDir()), testkit.Build(t, "./pkg/desktop/helper/testdata/flood"))
	_, err := driver.ReadClipboard(t.Context())
	require.ErrorIs(t, err, desktop.ErrBroken)
	assert.ErrorContains(t, err, "longer than the limit of 16777216 bytes")
}
