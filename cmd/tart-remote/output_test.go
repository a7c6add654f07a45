package main

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
)

func TestAReportReplacesOnlyAReport(t *testing.T) {
	t.Chdir(t.TempDir())
	const script = "key a\n"
	require.NoError(t, os.WriteFile("d.txt", []byte(script), 0o644))
	require.NoError(t, os.Symlink("d.txt", "link.xml"))
	for _, line := range []string{"do --junit d.txt d.txt", "do --junit link.xml ./d.txt", "do --junit d.txt"} {
		host, _, err := runOnFakeHost(t, script, strings.Fields(line)...)
		assertRefused(t, host, err, "--junit report.xml")
		kept, _ := os.ReadFile("d.txt")
		require.Equal(t, script, string(kept), line)
	}
	require.NoError(t, os.WriteFile("report", nil, 0o644)) // as mktemp leaves it
	for range 2 {
		_, _, err := runOnFakeHost(t, "", "do", "--junit", "report", "d.txt")
		require.NoError(t, err)
	}
}

func TestAFileIsNotSavedUnderAnotherFormatsName(t *testing.T) {
	for _, line := range []string{"screenshot a.gif", "screenshot a.WEBP", "screenshot script.txt", "click 1 2 --screenshot a.pdf", "record 1 a.jpeg"} {
		_, err := parseCommandLine(strings.Fields(line))
		require.ErrorContains(t, err, "cannot be saved as", line)
		assert.True(t, api.Usage.Is(err), line)
	}
	for _, line := range []string{"screenshot shot", "screenshot /tmp/tmp.Ab3xQ9", "screenshot v1.2", "record 1 clip"} {
		_, err := parseCommandLine(strings.Fields(line))
		assert.NoError(t, err, line)
	}
}

func TestOnlyABareSSHCommandSavesInTheStateFolder(t *testing.T) {
	home, state := t.TempDir(), t.TempDir()
	project := filepath.Join(home, "project")
	require.NoError(t, os.Mkdir(project, 0o755))
	t.Setenv("HOME", home)
	t.Setenv("SSH_CONNECTION", "192.0.2.1 50000 192.0.2.2 22")
	folderOfOUT := func(workingFolder, terminal string) string {
		t.Chdir(workingFolder)
		t.Setenv("SSH_TTY", terminal)
		path, err := (&session{globals: globals{stateDir: state}}).outputPath("a.png")
		require.NoError(t, err)
		return filepath.Dir(path)
	}
	assert.Equal(t, filepath.Join(state, "artifacts"), folderOfOUT(home, ""))
	assert.Equal(t, project, folderOfOUT(project, ""))
	assert.Equal(t, home, folderOfOUT(home, "/dev/ttys001"))
}

// Pull sends a file that holds "pulled".
func (n *fakeVM) Pull(_ context.Context, path string, archive io.Writer) error {
	files := tar.NewWriter(archive)
	err := files.AddFS(fstest.MapFS{path: {Data: []byte("pulled"), Mode: 0o644}})
	return errors.Join(err, files.Close())
}

func TestPullWritesToStdoutOrAPipeAndReplacesNeither(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	reader, err := os.OpenFile(pipe, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	require.NoError(t, err)
	defer reader.Close()
	_, _, err = runOnFakeHost(t, "", "pull", "notes", pipe)
	require.NoError(t, err)
	got, _ := io.ReadAll(reader)
	require.Equal(t, "pulled", string(got))

	for _, name := range []string{"-", "/dev/stdout", "/dev/fd/1"} {
		_, stdout, err := runOnFakeHost(t, "", "pull", "notes", name)
		require.NoError(t, err, name)
		assert.Equal(t, "pulled", stdout, name)
	}
}
