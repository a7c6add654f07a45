package testkit

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// WriteBundle makes a folder with all that is hard to copy: modes, links of every kind, and odd names.
func WriteBundle(t testing.TB, dir string) {
	t.Helper()
	for name, mode := range map[string]fs.FileMode{
		"Contents/Info.plist": 0o644, "Contents/MacOS/demo": 0o755, "Contents/Frameworks/Versions/A/lib": 0o444,
		"sealed/key": 0o600, ".hidden": 0o666, "café 日本 \"q\" 'r': *\n-": 0o640, strings.Repeat("long/", 60) + "name": 0o644,
	} {
		file := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o755))
		require.NoError(t, os.WriteFile(file, []byte(name), mode))
		require.NoError(t, os.Chmod(file, mode))
	}
	for name, target := range map[string]string{"Contents/Frameworks/Versions/Current": "A", "dangling": "nowhere", "absolute": "/etc", "up": "../.."} {
		require.NoError(t, os.Symlink(target, filepath.Join(dir, name)))
	}
	require.NoError(t, os.Mkdir(filepath.Join(dir, "empty"), 0o700))
	require.NoError(t, os.Chmod(filepath.Join(dir, "sealed"), 0o555))
	Unseal(t, dir)
}

// Unseal makes a bundle's read-only folder writable when the test ends, so that any user can delete it.
func Unseal(t testing.TB, bundle string) {
	t.Cleanup(func() { _ = os.Chmod(filepath.Join(bundle, "sealed"), 0o755) })
}

// Tree describes all that a folder holds: each path's mode, and its content or target.
func Tree(t testing.TB, dir string) map[string]string {
	t.Helper()
	tree := map[string]string{}
	require.NoError(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			var data []byte
			data, err = os.ReadFile(path)
			content = string(data)
		}
		tree[strings.TrimPrefix(path, dir)] = fmt.Sprint(info.Mode(), " ", content)
		return err
	}))
	return tree
}
