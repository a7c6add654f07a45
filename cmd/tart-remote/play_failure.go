package main

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"tart-remote/internal/evidence"
	"tart-remote/internal/results"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/steps"
)

// discardLimit is how long the end of a script waits to be rid of its video.
const discardLimit = time.Minute

// explain describes the failure of a command, and saves its evidence.
func (p *player) explain(ctx context.Context, failed scriptCommand, err error) *results.Failure {
	failure := &results.Failure{Step: p.running(failed), Err: p.hidden.HideError(err)}
	failure.Output = p.output.Text(p.hidden)
	if errors.Is(err, errReaderGone) {
		failure.Err = api.AsError(errReaderGone)
		return failure
	}
	if ctx.Err() != nil || len(p.passed) == 0 && (api.Usage.Is(err) || api.Refused.Is(err)) {
		return failure
	}
	j, isStep := failed.job.(stepJob)
	s := p.sessionFor(failed)
	s.streams = p.session.streams
	collected := collectEvidence(ctx, s, j, err, p.hidden, p.exposure)
	failure.Err = collected.HideError(err)
	if j.wantsScreenOf(s, err) && (!p.quiet || !namesStdout(j.out)) {
		j.saveFailure(ctx, s, collected)
	}
	collected.AddLogs(ctx, s.host(), s.target)
	if !collected.IsEmpty() {
		makeEvidenceDir(s, filepath.Dir(p.evidencePrefix))
	}
	files := collected.Save(p.evidencePrefix)
	if files.Screen != "" {
		failure.Picture = &results.Picture{File: files.Screen, Size: collected.Screen.Size, Screen: collected.Screen.Screen}
		if isStep {
			failure.Picture.Marks = steps.Marks(j.step, failure.Err.Point)
		}
	}
	p.keepSteps(s, collected)
	files.Video = p.saveRecording(ctx, s, collected)
	failure.Evidence = collected.Saved(files)
	return failure
}

// keepSteps gives the steps that passed their output, and the pictures that show no secret.
func (p *player) keepSteps(s *session, collected *evidence.Collected) {
	// Once the player knows of a secret, it keeps no more pictures. One that is found only now may be in any.
	foundLate := p.exposure == evidence.Concealed && collected.Exposure == evidence.Exposed
	for i := range p.passed {
		step := &p.passed[i]
		step.Output = step.output.Text(p.hidden)
		if step.picture == nil {
			continue
		}
		if foundLate {
			p.withheldPicture = true
			continue
		}
		makeEvidenceDir(s, filepath.Dir(p.evidencePrefix))
		if file := collected.SaveStep(p.evidencePrefix, i+1, *step.picture); file != "" {
			step.Picture = &results.Picture{File: file, Size: step.picture.Size, Screen: step.picture.Screen, Marks: step.marks}
		}
	}
	if p.withheldPicture {
		collected.Miss("some steps have no picture: %s", collected.Exposure.Reason())
	}
}

// startRecording lets the script run without a video if it must.
func (p *player) startRecording(ctx context.Context) {
	if p.record {
		p.recordErr = p.session.machine().StartRecording(ctx)
		p.recording = p.recordErr == nil
	}
}

func (p *player) saveRecording(ctx context.Context, s *session, collected *evidence.Collected) string {
	if p.recordErr != nil {
		collected.Miss("no video: %v", p.recordErr)
		p.recordErr = nil
	}
	if !p.recording {
		return ""
	}
	return collected.SaveVideo(p.evidencePrefix, func(path string) error {
		ctx, cancel := context.WithTimeout(ctx, cleanUpLimit)
		defer cancel()
		makeEvidenceDir(s, filepath.Dir(path))
		err := stopRecordingTo(ctx, s.machine(), path)
		p.recording = ctx.Err() != nil && err != nil
		return err
	})
}

// discardRecording frees the VM for the next video, also after an interruption.
func (p *player) discardRecording(ctx context.Context) {
	if p.recordErr != nil && ctx.Err() == nil {
		api.Warnf(ctx, "no video was recorded: %v", p.hidden.HideError(p.recordErr))
	}
	if !p.recording {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), discardLimit)
	defer cancel()
	if err := p.session.machine().DiscardRecording(ctx); err != nil {
		api.Warnf(ctx, "%s may still have a video: %v", p.session.target.VM, p.hidden.HideError(err))
	}
}
