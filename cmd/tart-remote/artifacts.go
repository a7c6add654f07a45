package main

import (
	"context"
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
// name, so that jobs can share the folder.
func (j ciJob) saveArtifacts(ctx context.Context, s *session, wasUp bool) {
	ctx, cancel := context.WithTimeout(ctx, cleanUpLimit)
	defer cancel()
	save := func(suffix string, write func(io.Writer) error) {
		path := filepath.Join(j.artifacts, string(s.target.VM)+suffix)
		if err := writeWhole(path, write); err != nil {
			api.Warnf(ctx, "cannot save %s: %v", path, err)
			return
		}
		api.Logf(ctx, "saved %s", path)
	}
	save(".png", func(w io.Writer) error {
		return s.machine().Perform(ctx, api.Batch{Steps: []api.Step{{Screenshot: &api.Screenshot{}}}}, func(outcome api.Outcome) error {
			_, err := w.Write(outcome.Picture.Data)
			return err
		})
	})
	if j.record && wasUp {
		save(".mp4", func(w io.Writer) error { return s.machine().StopRecording(ctx, api.MP4, w) })
	}
	save(".log", func(w io.Writer) error {
		logs, err := s.host().Logs(ctx, s.target)
		if err != nil {
			return err
		}
		return printLine(w, formatLogs(logs))
	})
}
