package machine

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"tart-remote/pkg/trace"
)

// ClearState removes the recording, the trace and the count of refs that a Machine
// with this Config.Dir and Config.RefsFile leaves to the next.
func ClearState(dir, refsFile string) error {
	files, err := os.ReadDir(dir)
	for _, file := range files {
		if file.Name() == trace.FileName || strings.HasPrefix(file.Name(), "recording.") {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, file.Name())))
		}
	}
	return errors.Join(err, os.RemoveAll(refsFile))
}
