package main

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tart-remote/internal/evidence"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/steps"
)

var errOnlyScreenshotFailed = errors.New("the step was done, but its screenshot failed")

// collectEvidence reads the desktop after a failure. failed is zero if the command was no step.
func collectEvidence(ctx context.Context, s *session, failed stepJob, err error, secrets evidence.Secrets, known evidence.Exposure) *evidence.Collected {
	failure := api.AsError(err)
	foundNoField := failed.step.Fill != nil && failure.Step > 0 && failure.Point == nil && !errors.Is(err, errOnlyScreenshotFailed)
	return evidence.Collect(ctx, s.machine(), evidence.Request{
		Mismatch: failure.Mismatch, Secrets: secrets, Exposure: known,
		WasTyping: steps.SecretText(failed.step) != "" && !foundNoField,
	})
}

// wantsScreenOf reports whether the evidence of err goes to the OUT of the job's --screenshot.
func (j stepJob) wantsScreenOf(s *session, err error) bool {
	return j.out != "" && j.step.Screenshot == nil && failedOnDesktop(err) && !j.wouldReplaceImage(s)
}

// wouldReplaceImage reports whether saveFailure would write over the picture that the
// step expects, after which the next try would pass.
func (j stepJob) wouldReplaceImage(s *session) bool {
	if j.image == nil {
		return false
	}
	image, _ := os.Stat(j.image.path) // nil is the same as no file
	var out output
	out.path, _ = s.outputPath(j.out) // the step has opened it
	return slices.ContainsFunc(append(evidence.PicturesBeside(out.stem()), out.path), func(path string) bool {
		file, _ := os.Stat(path)
		return os.SameFile(file, image)
	})
}

func failedOnDesktop(err error) bool {
	failure := api.AsError(err)
	return failure.Step > 0 && (failure.Kind == api.Failed || failure.Kind == api.TimedOut) && !errors.Is(err, errOnlyScreenshotFailed)
}

// leaveEvidence saves what explains the failure of a step on the command line, and returns that without secrets.
func (j stepJob) leaveEvidence(ctx context.Context, s *session, err error) error {
	if ctx.Err() != nil || !failedOnDesktop(err) {
		return err
	}
	secrets := secretsOf(s, []scriptCommand{{job: j}}, nil)
	wantsScreen := j.wantsScreenOf(s, err)
	if !wantsScreen && api.AsError(err).Mismatch == nil {
		return secrets.HideError(err)
	}
	collected := collectEvidence(ctx, s, j, err, secrets, evidence.Concealed)
	if wantsScreen {
		j.saveFailure(ctx, s, collected)
		warnOfMissing(ctx, collected.Missing)
	} else {
		dir := defaultEvidenceDir(s)
		makeEvidenceDir(s, dir)
		logEvidence(ctx, collected.Saved(collected.Save(filepath.Join(dir, "failure"))))
	}
	return collected.HideError(err)
}

// saveFailure writes the screen to the job's OUT, and the rest beside it if that is a file.
func (j stepJob) saveFailure(ctx context.Context, s *session, collected *evidence.Collected) {
	quiet := *s
	if !namesStdout(j.out) {
		quiet.out = io.Discard // a path on stdout means that the step worked
	}
	out, err := quiet.openOutput(j.out)
	if err != nil {
		collected.Miss("no screenshot: %v", err)
		return
	}
	defer out.discard()
	var files evidence.Files
	if out.isFile() {
		files = collected.SaveBeside(out.stem())
	}
	if collected.Screen != nil {
		screen, err := collected.ScreenAs(formatOf(j.out))
		if err == nil {
			err = savePicture(out, screen)
		}
		if err != nil {
			collected.Miss("no screenshot: %v", err)
		} else {
			files.Screen = out.path
		}
	}
	logEvidence(ctx, evidence.Evidence{Files: files})
}

// logEvidence says in one line where the files are, if there are any, and then what they lack.
func logEvidence(ctx context.Context, saved evidence.Evidence) {
	paths := saved.Files.Paths()
	if len(paths) == 0 {
		return
	}
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = filepath.Base(path)
	}
	api.Logf(ctx, "evidence is in %s: %s", filepath.Dir(paths[0]), strings.Join(names, ", "))
	warnOfMissing(ctx, saved.Missing)
}

func warnOfMissing(ctx context.Context, missing []string) {
	for _, what := range missing {
		api.Warnf(ctx, "%s", what)
	}
}
