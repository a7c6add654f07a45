package api

import (
	"os"
	"path/filepath"
	"strings"
)

// LocalPath makes a path of this machine absolute, and expands a leading ~,
// which a shell leaves alone inside quotes and after a colon.
func LocalPath(path string) (string, error) {
	if path == "~" || strings.HasPrefix(path, "~/") {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		path = home + path[1:]
	}
	return filepath.Abs(path)
}
