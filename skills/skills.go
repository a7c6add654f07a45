// Package skills holds the Agent Skills that teach an agent to use tart-remote,
// and installs them.
package skills

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

//go:embed */SKILL.md
var embedded embed.FS

// receiptName is the file beside a skill that holds the checksum with which it
// was installed. It tells an older skill of ours from one that the user changed.
const receiptName = ".installed.sha256"

// Outcome is what Install did about one skill.
type Outcome string

// The outcomes.
const (
	Written   Outcome = "written"
	Unchanged Outcome = "unchanged"
	// Kept means that the user has changed the file, so it was left alone.
	Kept Outcome = "kept"
)

// Result is one skill's file, and what became of it.
type Result struct {
	Path    string  `json:"path"`
	Outcome Outcome `json:"outcome"`
}

// Install writes every skill into an agent's skills folder.
func Install(folder string) ([]Result, error) {
	names, err := fs.Glob(embedded, "*/SKILL.md")
	if err != nil {
		return nil, err
	}
	var results []Result
	for _, name := range names {
		text, err := embedded.ReadFile(name)
		if err != nil {
			return nil, err
		}
		path := filepath.Join(folder, name)
		outcome, err := install(path, text)
		if err != nil {
			return nil, fmt.Errorf("cannot install %s: %w", path, err)
		}
		results = append(results, Result{path, outcome})
	}
	return results, nil
}

func install(path string, text []byte) (Outcome, error) {
	receipt := filepath.Join(filepath.Dir(path), receiptName)
	installed, _ := os.ReadFile(receipt) // with none, a file that differs is the user's
	present, err := os.ReadFile(path)
	info, _ := os.Lstat(path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return "", err
	case checksum(present) == checksum(text):
		return Unchanged, renameio.WriteFile(receipt, []byte(checksum(text)), 0o666)
	case info != nil && (!info.Mode().IsRegular() || checksum(present) != string(bytes.TrimSpace(installed))):
		return Kept, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", err
	}
	if err := renameio.WriteFile(path, text, 0o666); err != nil {
		return "", err
	}
	return Written, renameio.WriteFile(receipt, []byte(checksum(text)), 0o666)
}

// checksum ignores line endings, which Git may change in a project's skills.
func checksum(text []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))))
}
