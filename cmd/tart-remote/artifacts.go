package main

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"tart-remote/pkg/api"
)

func (j *ciJob) prepareArtifacts() (err error) {
	if j.artifacts == "" {
		return nil
	}
	if j.artifacts, err = api.LocalPath(j.artifacts); err == nil {
		err = os.MkdirAll(j.artifacts, 0o777)
	}
	if err != nil {
		return api.Errorf(api.Usage, "--artifacts: %w", err)
	}
	return nil
}

// saveArtifacts keeps what explains a failed job. Each file starts with the VM's
// name, so that jobs can share the folder. It reports whether the VM still has a
// video that could not be saved here.
func (j ciJob) saveArtifacts(ctx context.Context, s *session, wasUp bool) (videoLeft bool) {
	ctx, cancel := context.WithTimeout(ctx, cleanUpLimit)
	defer cancel()
	saveWith := func(suffix string, saveAs func(path string) error) error {
		path := filepath.Join(j.artifacts, string(s.target.VM)+suffix)
		err := saveAs(path)
		if err != nil {
			api.Warnf(ctx, "cannot save %s: %v", path, err)
		} else {
			api.Logf(ctx, "saved %s", path)
		}
		return err
	}
	save := func(suffix string, write func(io.Writer) error) {
		_ = saveWith(suffix, func(path string) error { return writeWhole(path, write) }) // it has warned
	}
	save(".png", func(w io.Writer) error {
		return s.machine().Perform(ctx, api.Batch{Steps: []api.Step{{Screenshot: &api.Screenshot{}}}}, func(outcome api.Outcome) error {
			_, err := w.Write(outcome.Picture.Data)
			return err
		})
	})
	if j.record && wasUp {
		err := saveWith(".mp4", func(path string) error { return stopRecordingTo(ctx, s.machine(), path) })
		videoLeft = errors.Is(err, errVideoNotSaved)
	}
	save(".log", func(w io.Writer) error {
		logs, err := s.host().Logs(ctx, s.target)
		if err != nil {
			return err
		}
		return printLine(w, formatLogs(logs))
	})
	return videoLeft
}

func stopRecordingTo(ctx context.Context, machine api.Machine, path string) error {
	out, err := openFile(path)
	if err != nil {
		return videoNotSaved(err)
	}
	defer out.discard()
	return machine.StopRecording(ctx, videoOutput(out, api.MP4))
}
