// Package evidence collects and saves what explains a failure.
package evidence

import (
	"slices"

	"tart-remote/pkg/api"
)

// Evidence is what has been saved of a failure. It holds no secret. What could not
// be had is empty, and Missing says why.
type Evidence struct {
	// Elements lists the windows and the front one's controls, and Logs has the ends of the VM's logs.
	Elements, Logs string
	Files          Files
	// Changes are where a picture did not match.
	Changes api.Changes
	Missing []string
}

// Files are absolute paths.
type Files struct {
	// Screen is a PNG with one pixel for each point.
	Screen, Elements, Logs, Video string
	// These come from a picture that did not match.
	Expected, Actual, Difference string
}

// Paths are those of the files that were saved.
func (f Files) Paths() []string {
	paths := []string{f.Screen, f.Elements, f.Expected, f.Actual, f.Difference, f.Video, f.Logs}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}
