package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"

	"tart-remote/internal/evidence"
	"tart-remote/internal/suite"
	"tart-remote/pkg/api"
)

// testEvidence places the evidence of a suite's failures.
type testEvidence struct {
	reports reports
	// artifacts is an absolute path, or empty.
	artifacts string
	// attempts numbers the evidence, since tests in different folders may have one name.
	attempts atomic.Int64
}

var unsafeInNames = regexp.MustCompile(`[^\pL\pN_]+`)

// newPrefix is for one attempt.
func (e *testEvidence) newPrefix(turn suite.Turn) string {
	name := strings.TrimSuffix(filepath.Base(turn.Name), filepath.Ext(turn.Name))
	name = fmt.Sprintf("%03d-%.32s", e.attempts.Add(1), unsafeInNames.ReplaceAllString(name, "-"))
	if e.reports.pageDir == "" && e.artifacts != "" {
		return e.inArtifacts(turn, name)
	}
	return e.reports.evidencePrefix(name)
}

// inArtifacts starts a name with the VM's, since jobs may share the folder.
func (e *testEvidence) inArtifacts(turn suite.Turn, name string) string {
	return filepath.Join(e.artifacts, string(turn.Target.VM)+"-"+name)
}

// copyToArtifacts fills the artifacts' folder if the evidence itself is in the report's.
func (e *testEvidence) copyToArtifacts(ctx context.Context, turn suite.Turn, files evidence.Files) {
	if e.reports.pageDir == "" || e.artifacts == "" {
		return
	}
	for _, path := range files.Paths() {
		if err := copyFile(path, e.inArtifacts(turn, filepath.Base(path))); err != nil {
			api.Warnf(ctx, "cannot add %s to the artifacts: %v", path, err)
		}
	}
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	return writeWhole(to, func(w io.Writer) error {
		_, err := io.Copy(w, source)
		return err
	})
}
