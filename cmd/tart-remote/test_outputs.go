package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"

	"tart-remote/internal/evidence"
	"tart-remote/internal/junit"
	"tart-remote/internal/pages"
	"tart-remote/internal/results"
	"tart-remote/internal/suite"
	"tart-remote/pkg/api"
)

// testOutputs are the files that a run of tests leaves.
type testOutputs struct {
	// These are the flags' values.
	junit, report, artifacts string

	junitFile *output
	// page is the report's, once it is written.
	page string
	// evidenceStart begins the path of each file of evidence.
	evidenceStart string
	// attempts numbers the evidence, since tests in different folders may have one name.
	attempts *atomic.Int64
}

func (o *testOutputs) open(s *session) (err error) {
	o.attempts, o.evidenceStart = &atomic.Int64{}, defaultEvidenceDir(s)+string(filepath.Separator)
	if o.junit != "" {
		if namesStdout(o.junit) {
			return api.Errorf(api.Usage, "--junit needs a file, because stdout has the results")
		}
		silent := *s
		silent.out = io.Discard
		if o.junitFile, err = openJUnit(&silent, o.junit); err != nil {
			return err
		}
		if o.junitFile.isFile() {
			o.evidenceStart = o.junitFile.stem() + "-failure-"
		}
	}
	if o.artifacts, err = prepareArtifacts(o.artifacts); err != nil {
		return err
	} else if o.artifacts != "" {
		o.evidenceStart = o.artifacts + string(filepath.Separator)
	}
	if o.report != "" {
		if o.report, err = s.localPath(o.report); err != nil {
			return err
		}
		files, err := pages.PrepareReport(o.report)
		if err != nil {
			return err
		}
		o.evidenceStart = files + string(filepath.Separator)
	}
	return o.markUnfinished()
}

// markUnfinished keeps a killed run from leaving an earlier run's JUnit report.
func (o *testOutputs) markUnfinished() error {
	if o.junitFile == nil || !o.junitFile.isFile() {
		return nil
	}
	run := results.Run{Tests: []results.Test{{Name: "finish the run", Unfinished: true}}, Stopped: api.Errorf(api.Failed, "the run has not ended, or was killed")}
	return writeWhole(o.junitFile.path, func(w io.Writer) error { return junit.WriteSuite(w, run) })
}

func (o *testOutputs) discard() {
	if o.junitFile != nil {
		o.junitFile.discard()
	}
}

// write tries each report, whatever becomes of the other.
func (o *testOutputs) write(run results.Run) (err error) {
	if o.report != "" {
		o.page, err = pages.WriteReport(o.report, run)
	}
	if o.junitFile == nil {
		return err
	}
	if failure := junit.WriteSuite(o.junitFile, run); failure != nil {
		return errors.Join(err, failure)
	}
	return errors.Join(err, o.junitFile.commit())
}

var unsafeInNames = regexp.MustCompile(`[^\pL\pN_]+`)

// evidencePrefix is new for each attempt. It starts with the VM's name where jobs may share a folder.
func (o *testOutputs) evidencePrefix(turn suite.Turn) string {
	name := strings.TrimSuffix(filepath.Base(turn.Name), filepath.Ext(turn.Name))
	name = fmt.Sprintf("%03d-%.32s", o.attempts.Add(1), unsafeInNames.ReplaceAllString(name, "-"))
	if o.report == "" && o.artifacts != "" {
		name = string(turn.Target.VM) + "-" + name
	}
	return o.evidenceStart + name
}

// copyToArtifacts fills the artifacts' folder if the evidence itself is in the report's.
func (o *testOutputs) copyToArtifacts(ctx context.Context, turn suite.Turn, files evidence.Files) {
	if o.report == "" || o.artifacts == "" {
		return
	}
	for _, path := range files.Paths() {
		if err := copyFile(path, filepath.Join(o.artifacts, string(turn.Target.VM)+"-"+filepath.Base(path))); err != nil {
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
