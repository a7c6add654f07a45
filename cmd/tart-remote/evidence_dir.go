package main

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// keptFailures is how many folders of defaultEvidenceDir stay.
const keptFailures = 20

func failuresDir(s *session) string { return filepath.Join(s.stateDir, "failures") }

// defaultEvidenceDir is a new folder for when no flag names a place. It is made only by a failure.
func defaultEvidenceDir(s *session) string {
	return filepath.Join(failuresDir(s), time.Now().UTC().Format("20060102-150405.000-")+strings.ToLower(rand.Text()[:4]))
}

// makeEvidenceDir makes a folder private, and deletes the oldest of its kind, if it is in
// one of defaultEvidenceDir. Saving makes any other, and reports what fails here.
func makeEvidenceDir(s *session, dir string) {
	inside, isDefault := strings.CutPrefix(dir, failuresDir(s)+"/")
	if !isDefault || os.MkdirAll(dir, 0o700) != nil {
		return
	}
	own, _, _ := strings.Cut(inside, "/")
	others, _ := os.ReadDir(failuresDir(s))
	others = slices.DeleteFunc(others, func(entry os.DirEntry) bool { return entry.Name() == own })
	for _, old := range others[:max(0, len(others)+1-keptFailures)] {
		_ = os.RemoveAll(filepath.Join(failuresDir(s), old.Name()))
	}
}
