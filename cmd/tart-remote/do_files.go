package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tart-remote/pkg/api"
)

// fileJob is a job that names a file or folder of this machine.
type fileJob struct {
	jobFunc
	reads, writes string
}

// writtenFiles are the absolute paths that the lines of a test have written so far.
type writtenFiles []string

// checkAndAdd refuses a command whose input is missing, unless an earlier one may make it.
func (w *writtenFiles) checkAndAdd(c scriptCommand) error {
	var reads, writes string
	switch j := c.job.(type) {
	case fileJob:
		reads, writes = j.reads, j.writes
	case stepJob:
		writes = j.out
	}
	s := session{dir: c.dir}
	if reads != "" {
		path, err := s.localPath(reads)
		if err != nil {
			return err
		}
		_, err = os.Stat(path)
		if failed, ok := errors.AsType[*fs.PathError](err); ok && !w.mayMake(path) {
			return api.Errorf(api.Usage, "cannot read %s: %w", path, failed.Err).WithFix("a path in a test is relative to the file that names it")
		}
	}
	if writes == "" || namesStdout(writes) {
		return nil
	}
	path, err := s.localPath(writes)
	*w = append(*w, path)
	return err
}

// mayMake is also true inside a folder that was pulled, and of a written file's folders.
func (w writtenFiles) mayMake(path string) bool {
	const separator = string(filepath.Separator)
	return slices.ContainsFunc(w, func(written string) bool {
		return strings.HasPrefix(path+separator, written+separator) || strings.HasPrefix(written, path+separator)
	})
}
