package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"tart-remote/internal/evidence"
	"tart-remote/pkg/api"
)

// prepareArtifacts makes the folder, if one is named, and returns its absolute path.
func prepareArtifacts(name string) (dir string, err error) {
	if name == "" {
		return "", nil
	}
	if dir, err = api.LocalPath(name); err == nil {
		err = os.MkdirAll(dir, 0o777)
	}
	if err != nil {
		return "", api.Errorf(api.Usage, "--artifacts: %w", err)
	}
	return dir, nil
}

// saveArtifacts keeps what explains a failed job. Each file starts with the VM's
// name, so that jobs can share the folder. It reports whether the VM still has a
// video that could not be saved here.
func (j ciJob) saveArtifacts(ctx context.Context, s *session, wasUp bool) (videoLeft bool) {
	ctx, cancel := context.WithTimeout(ctx, cleanUpLimit)
	defer cancel()
	prefix := filepath.Join(j.artifacts, string(s.target.VM))
	collected := evidence.Collect(ctx, s.machine(), evidence.Request{Secrets: secretsOf(s, nil, nil)})
	collected.AddLogs(ctx, s.host(), s.target)
	files := collected.Save(prefix)
	if j.record && wasUp {
		files.Video = collected.SaveVideo(prefix, func(path string) error {
			err := stopRecordingTo(ctx, s.machine(), path)
			videoLeft = errors.Is(err, errVideoNotSaved)
			return err
		})
	}
	for _, path := range files.Paths() {
		api.Logf(ctx, "saved %s", path)
	}
	warnOfMissing(ctx, collected.Missing)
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
