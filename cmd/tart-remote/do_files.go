package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tart-remote/internal/script"
	"tart-remote/pkg/api"
)

// fileJob is a job that names a file or folder of this machine.
type fileJob struct {
	jobFunc
	reads, writes string
}

// writtenFiles are the absolute paths that the earlier commands of a script write.
type writtenFiles []string

func (w *writtenFiles) add(c scriptCommand) {
	var name string
	switch j := c.job.(type) {
	case fileJob:
		name = j.writes
	case stepJob:
		name = j.out
	}
	if name == "" || namesStdout(name) {
		return
	}
	if path, err := api.LocalPath(script.FromDir(c.dir, name)); err == nil { // or else the command fails when it runs
		*w = append(*w, path)
	}
}

// checkInput refuses a command whose input is missing, unless an earlier one may make it.
func (w writtenFiles) checkInput(c scriptCommand) error {
	j, _ := c.job.(fileJob)
	if j.reads == "" {
		return nil
	}
	path, err := api.LocalPath(script.FromDir(c.dir, j.reads))
	if err != nil {
		return err
	}
	_, err = os.Stat(path)
	if failed, ok := errors.AsType[*fs.PathError](err); ok && !w.mayMake(path) {
		return api.Errorf(api.Usage, "cannot read %s: %w", path, failed.Err).WithFix("a path in a test is relative to the file that names it")
	}
	return nil
}

// mayMake is also true inside a folder that was pulled, and of a written file's folders.
func (w writtenFiles) mayMake(path string) bool {
	const separator = string(filepath.Separator)
	return slices.ContainsFunc(w, func(written string) bool {
		return strings.HasPrefix(path+separator, written+separator) || strings.HasPrefix(written, path+separator)
	})
}
