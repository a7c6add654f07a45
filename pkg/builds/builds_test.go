package builds

import (
	"debug/macho"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
)

func TestABuildComesFromTheExecutableThePackageOrTheCheckout(t *testing.T) {
	mac := api.Platform{OS: api.Darwin, Arch: "arm64"}
	if mac == Own() {
		mac.Arch = "amd64"
	}
	from := origin{executable: filepath.Join(t.TempDir(), "tart-remote")}
	find := func(platform api.Platform) string {
		path, err := from.find(t.Context(), platform)
		require.NoError(t, err)
		return path
	}
	assert.Equal(t, from.executable, find(Own()))

	_, err := from.find(t.Context(), mac)
	require.ErrorContains(t, err, "no build for "+mac.String())
	assert.Contains(t, api.AsError(err).Fix, "release archive")

	from.checkout = t.TempDir()
	require.NoError(t, os.CopyFS(from.checkout, fstest.MapFS{
		"go.mod":                  {Data: []byte("module example\n")},
		"cmd/tart-remote/main.go": {Data: []byte("package main\nfunc main() {}\n")},
	}))
	compiled, err := macho.Open(find(mac))
	require.NoError(t, err)
	require.NoError(t, compiled.Close())

	packaged := filepath.Join(filepath.Dir(from.executable), Name(mac))
	_, err = Of([]byte("packaged")).Save(packaged)
	require.NoError(t, err)
	assert.Equal(t, packaged, find(mac))
}

func TestAnUnsupportedPlatformIsNamed(t *testing.T) {
	_, err := Find(t.Context(), api.Platform{OS: "freebsd", Arch: "amd64"})
	assert.ErrorContains(t, err, "does not run on freebsd/amd64")
}
