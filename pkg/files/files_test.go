package files_test

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/pkg/api"
	"tart-remote/pkg/files"
)

// echo is a guest that gives back the last archive that it was given.
type echo struct {
	archive []byte
	failure error
}

func (e *echo) Push(_ context.Context, _ string, archive io.Reader) (err error) {
	e.archive, err = io.ReadAll(archive)
	return err
}

func (e *echo) Pull(_ context.Context, _ string, archive io.Writer) error {
	_, err := archive.Write(e.archive)
	return errors.Join(err, e.failure)
}

// sending is a guest whose archive has these entries. A file holds "new".
func sending(t *testing.T, entries ...tar.Header) *echo {
	var data bytes.Buffer
	archive := tar.NewWriter(&data)
	for _, entry := range entries {
		content := ""
		if entry.Typeflag == tar.TypeReg {
			content = "new"
		}
		entry.Size = int64(len(content))
		require.NoError(t, archive.WriteHeader(&entry))
		_, err := io.WriteString(archive, content)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return &echo{archive: data.Bytes()}
}

func file(name string) tar.Header { return tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: 0o644} }
func folder(name string) tar.Header {
	return tar.Header{Typeflag: tar.TypeDir, Name: name, Mode: 0o755}
}
func link(kind byte, name, target string) tar.Header {
	return tar.Header{Typeflag: kind, Name: name, Linkname: target}
}

func TestABundleSurvivesWithProgress(t *testing.T) {
	dir, guest := t.TempDir(), &echo{}
	testkit.WriteBundle(t, dir+"/Demo.app")
	require.NoError(t, os.WriteFile(dir+"/Demo.app/not UTF-8 \xff", nil, 0o600))
	want := testkit.Tree(t, dir+"/Demo.app")
	require.NoError(t, syscall.Mkfifo(dir+"/Demo.app/pipe", 0o600))
	var warnings []string
	var last api.Event
	ctx := api.WithReporter(t.Context(), func(event api.Event) {
		if event.Warning {
			warnings = append(warnings, event.Message)
		} else {
			last = event
		}
	})

	require.NoError(t, files.Push(ctx, guest, dir+"/Demo.app", "~"))
	pushed := last
	saved, err := files.Pull(ctx, guest, "~/Demo.app", dir+"/a/b/")

	require.NoError(t, err)
	testkit.Unseal(t, saved)
	assert.Equal(t, dir+"/a/b/Demo.app", saved)
	assert.Equal(t, want, testkit.Tree(t, saved))
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "pipe")
	assert.Positive(t, pushed.Total)
	assert.Equal(t, []int64{pushed.Total, pushed.Total, pushed.Total}, []int64{pushed.Done, last.Done, last.Total})
}

func TestABadArchiveChangesNothing(t *testing.T) {
	dir := t.TempDir()
	victim := filepath.Join(dir, "victim")
	require.NoError(t, os.WriteFile(victim, []byte("old"), 0o600))
	require.NoError(t, os.MkdirAll(dir+"/out/x", 0o755))
	require.NoError(t, os.Symlink(dir, dir+"/out/x/planted"))
	before := testkit.Tree(t, dir)
	whole := sending(t, folder("."), file("a")).archive

	for name, test := range map[string]struct {
		guest *echo
		says  string
	}{
		"a path that climbs":      {sending(t, folder("."), file("a/../../../../victim")), "outside what was asked for"},
		"an absolute path":        {sending(t, folder("."), file(victim)), "outside what was asked for"},
		"a second top entry":      {sending(t, file("x"), file("victim")), "outside what was asked for"},
		"a file behind a link":    {sending(t, folder("."), link(tar.TypeSymlink, "l", dir), file("l/victim")), "escapes"},
		"a file over a link":      {sending(t, folder("."), link(tar.TypeSymlink, "l", victim), file("l")), "exists"},
		"a hard link outside":     {sending(t, folder("."), link(tar.TypeLink, "l", "../../../../victim")), "outside what was asked for"},
		"a link on top":           {sending(t, link(tar.TypeSymlink, "x", dir), file("x/victim")), "neither a file nor a folder"},
		"an earlier pull's link":  {sending(t, folder("."), folder("planted"), file("planted/victim")), "cannot replace each other"},
		"a path past the limit":   {sending(t, folder("."), file(strings.Repeat("a/", 3000)+"b")), "the limit is 4096"},
		"no entry":                {sending(t), "empty archive"},
		"noise":                   {&echo{archive: bytes.Repeat([]byte("noise"), 1000)}, "damaged"},
		"a cut in a file":         {&echo{archive: whole[:1025]}, "unexpected EOF"},
		"no end":                  {&echo{archive: append(whole[:len(whole):len(whole)], make([]byte, 2<<20)...)}, "extra data after its end"},
		"a failure after the end": {&echo{archive: whole, failure: errors.New("tar gave up")}, "tar gave up"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := files.Pull(t.Context(), test.guest, "x", dir+"/out")
			assert.ErrorContains(t, err, test.says)
			assert.Equal(t, before, testkit.Tree(t, dir))
		})
	}
}

func TestTheGuestChoosesNeitherTheNameNorSetUserID(t *testing.T) {
	dir, entry := t.TempDir(), file(".bashrc")
	entry.Mode = 0o6755

	_, err := files.Pull(t.Context(), sending(t, entry), "notes", dir)

	require.NoError(t, err)
	tree := testkit.Tree(t, dir)
	delete(tree, "")
	assert.Equal(t, map[string]string{"/notes": "-rwxr-xr-x new"}, tree)
}

func TestALinkIsWrittenThroughOnlyWhereTheCallerNamesIt(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(dir+"/real", []byte("old"), 0o644))
	require.NoError(t, os.Symlink("real", dir+"/one"))
	require.NoError(t, os.Symlink("real", dir+"/two"))

	_, err := files.Pull(t.Context(), sending(t, file("one")), "one", dir)
	require.NoError(t, err)
	assert.Contains(t, testkit.Tree(t, dir)["/real"], "old")

	_, err = files.Pull(t.Context(), sending(t, file("one")), "one", dir+"/two")
	require.NoError(t, err)
	assert.Contains(t, testkit.Tree(t, dir)["/real"], "new")
}

func TestARootConfinesBothDirections(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(dir+"/inside", 0o755))
	require.NoError(t, os.WriteFile(dir+"/secret", []byte("secret"), 0o600))
	require.NoError(t, os.Symlink("..", dir+"/inside/up"))
	before, guest := testkit.Tree(t, dir), sending(t, file("x"))
	root, err := os.OpenRoot(dir + "/inside")
	require.NoError(t, err)
	defer root.Close()

	for _, path := range []string{"../secret", "up/secret", "up", dir + "/secret", "absent/../../secret"} {
		assert.Error(t, files.PushFrom(t.Context(), &echo{}, root, path, "x"), path)
		_, err := files.PullInto(t.Context(), guest, "x", root, path)
		assert.Error(t, err, path)
	}
	assert.Equal(t, before, testkit.Tree(t, dir))
}
