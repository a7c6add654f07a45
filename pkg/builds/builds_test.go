package builds

import (
	"debug/macho"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/pkg/api"
)

// foreign is a platform that is not this one.
func foreign() api.Platform {
	return slices.DeleteFunc(Platforms(), func(p api.Platform) bool { return p == Own() })[0]
}

func save(t *testing.T, path, content string) {
	t.Helper()
	_, err := Of([]byte(content)).Save(path)
	require.NoError(t, err)
}

func TestAPackagedBuildIsUsedOnlyWithTheSameStamp(t *testing.T) {
	from := origin{executable: filepath.Join(t.TempDir(), "tart-remote"), source: source{stamp: "source-1"}}
	packaged := pathOf(from.executable, foreign())
	own, err := from.find(t.Context(), Own())
	require.NoError(t, err)
	assert.Equal(t, from.executable, own)

	_, err = from.find(t.Context(), foreign())
	require.ErrorContains(t, err, "no build for "+foreign().String())
	assert.Contains(t, api.AsError(err).Fix, "scripts/install")

	save(t, packaged, "built from source-2")
	_, err = from.find(t.Context(), foreign())
	require.ErrorIs(t, err, ErrOtherSource)
	assert.Contains(t, api.AsError(err).Fix, "scripts/install")

	save(t, packaged, "built from source-1")
	found, err := from.find(t.Context(), foreign())
	require.NoError(t, err)
	assert.Equal(t, packaged, found)

	from.source = source{}
	_, err = from.find(t.Context(), foreign())
	require.ErrorIs(t, err, ErrOtherSource, "a program of unknown source trusts no other")
}

func TestACheckoutIsCompiledOnlyAtTheProgramsOwnCommit(t *testing.T) {
	testkit.Needs(t, "git")
	from := origin{executable: filepath.Join(t.TempDir(), "tart-remote"), checkout: t.TempDir(), usesLibc: true}
	require.NoError(t, os.CopyFS(from.checkout, fstest.MapFS{
		".gitignore":              {Data: []byte("bin\n")},
		"go.mod":                  {Data: []byte("module example\n")},
		"cmd/tart-remote/main.go": {Data: []byte("package main\nfunc main() {}\n")},
	}))
	commit := exec.Command("sh", "-ec", "git init -q; git add .; git -c user.name=test -c user.email=test@localhost commit -qm Test; git rev-parse HEAD")
	commit.Dir = from.checkout
	from.source.commit = testkit.Run(t, commit).OK(t).Line()
	edited := filepath.Join(from.checkout, "cmd/tart-remote/more.go")

	save(t, edited, "package main\n")
	_, err := from.find(t.Context(), foreign())
	require.ErrorIs(t, err, ErrOtherSource)
	own, err := from.find(t.Context(), Own())
	require.NoError(t, err)
	assert.Equal(t, from.executable, own)

	require.NoError(t, os.Remove(edited))
	compiled, err := from.find(t.Context(), foreign())
	require.NoError(t, err)
	program, err := macho.Open(compiled)
	require.NoError(t, err)
	require.NoError(t, program.Close())

	save(t, edited, "not Go")
	again, err := from.find(t.Context(), foreign())
	require.NoError(t, err)
	assert.Equal(t, compiled, again)

	require.NoError(t, os.RemoveAll(filepath.Join(from.checkout, ".git")))
	_, err = from.find(t.Context(), foreign())
	require.ErrorIs(t, err, ErrOtherSource, "the commit was that of a repository around the checkout")
}

func TestARemovedPackageIsRestoredAsOftenAsNeeded(t *testing.T) {
	executable := filepath.Join(t.TempDir(), "tart-remote")
	save(t, executable, "own")
	p := openInstalled(executable)
	p.stateDir = t.TempDir()
	save(t, pathOf(executable, foreign()), "sent later")
	found, err := p.locate()
	require.NoError(t, err)
	require.Equal(t, executable, found)

	for range 2 {
		require.NoError(t, os.RemoveAll(filepath.Dir(found)))
		found, err = p.locate()
		require.NoError(t, err)
		for platform, want := range map[api.Platform]string{Own(): "own", foreign(): "sent later"} {
			data, err := os.ReadFile(pathOf(found, platform))
			require.NoError(t, err)
			assert.Equal(t, want, string(data))
		}
	}
	assert.NoFileExists(t, executable)
}

func TestAnUnsupportedPlatformIsNamed(t *testing.T) {
	_, err := Find(t.Context(), api.Platform{OS: "freebsd", Arch: "amd64"})
	assert.ErrorContains(t, err, "does not run on freebsd/amd64")
}
