package desktop

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/wait"
)

const (
	// recorderCheck is how soon a timed recording notices that its recorder died.
	recorderCheck = 250 * time.Millisecond
	discardLimit  = 15 * time.Second
)

// videoRecorder lets one caller at a time use the recorder.
type videoRecorder struct {
	recorder Recorder
	inUse    sync.Mutex
}

// Recording reports whether a video is being recorded.
func (c *videoRecorder) Recording() bool { return c.recorder != nil && c.recorder.Recording() }

func (c *videoRecorder) use(work func() error) error {
	if c.recorder == nil {
		return api.Errorf(api.Failed, "this guest's screen cannot be recorded")
	}
	if !c.inUse.TryLock() {
		return api.Errorf(api.Failed, "another command is recording this VM").WithFix("try again when it has ended")
	}
	defer c.inUse.Unlock()
	return work()
}

// Record records for a time and writes the video. If it fails, nothing is kept.
func (c *videoRecorder) Record(ctx context.Context, length time.Duration, container api.Container, video io.Writer) error {
	if err := errors.Join(checkContainer(container), api.CheckRange("the length of a recording", length, time.Millisecond, api.MaxRecording)); err != nil {
		return err
	}
	return c.use(func() error {
		if err := c.start(ctx); err != nil {
			return err
		}
		err := c.keepRecording(ctx, length)
		if err == nil {
			err = c.recorder.Finish(ctx, container, video)
		}
		if err != nil {
			return errors.Join(err, c.discard(ctx))
		}
		return nil
	})
}

func (c *videoRecorder) keepRecording(ctx context.Context, length time.Duration) error {
	began := time.Now()
	for time.Since(began) < length {
		// The recorder's own limit runs from a little earlier.
		if !c.recorder.Recording() && time.Since(began) < api.MaxRecording-time.Minute {
			ended := time.Since(began).Round(time.Second)
			cause := c.recorder.Finish(ctx, api.MP4, io.Discard)
			return errors.Join(api.Errorf(api.Failed, "the recording ended by itself after %s of %s", ended, length), cause)
		}
		if err := wait.Sleep(ctx, min(recorderCheck, length-time.Since(began))); err != nil {
			return err
		}
	}
	return nil
}

// StartRecording returns once frames are being recorded.
func (c *videoRecorder) StartRecording(ctx context.Context) error {
	return c.use(func() error { return c.start(ctx) })
}

func (c *videoRecorder) start(ctx context.Context) error {
	if c.recorder.Recording() {
		return api.Errorf(api.Failed, "this VM is already being recorded").WithFix("run `tart-remote record stop OUT` first")
	}
	if err := c.recorder.Start(ctx); err != nil {
		return err
	}
	if ctx.Err() != nil { // the caller has gone, so nobody would stop it
		return errors.Join(context.Cause(ctx), c.discard(ctx))
	}
	return nil
}

// StopRecording writes the video. If it fails, it can be called again.
func (c *videoRecorder) StopRecording(ctx context.Context, container api.Container, video io.Writer) error {
	if err := checkContainer(container); err != nil {
		return err
	}
	return c.use(func() error { return c.recorder.Finish(ctx, container, video) })
}

func (c *videoRecorder) discard(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), discardLimit)
	defer cancel()
	return c.recorder.Discard(ctx)
}

func checkContainer(container api.Container) error {
	return api.CheckChoice("a video container", container, api.MP4, api.QuickTime)
}
