package desktop

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/wait"
)

const (
	// recorderCheck is how soon a timed recording notices that its recorder died.
	recorderCheck = 250 * time.Millisecond
	discardLimit  = 15 * time.Second
	// overrun is how long a timed recording goes on if no supervisor stops it.
	overrun = 10 * time.Second
	// handOver is how long a call waits for the one before it, whose caller may have just failed.
	handOver = time.Second
)

// videoRecorder lets one caller at a time use the recorder.
type videoRecorder struct {
	recorder Recorder
	inUse    chan struct{}
}

// Recording reports whether a video is being recorded.
func (c *videoRecorder) Recording() bool { return c.recorder != nil && c.recorder.Recording() }

func (c *videoRecorder) use(work func() error) error {
	if c.recorder == nil {
		return api.Errorf(api.Failed, "this guest's screen cannot be recorded")
	}
	select {
	case c.inUse <- struct{}{}:
		defer func() { <-c.inUse }()
		return work()
	case <-time.After(handOver):
		return api.Errorf(api.Failed, "another command is recording this VM").WithFix("try again when it has ended")
	}
}

// Record implements api.Video. A caller that leaves before the time is up cancels the recording.
func (c *videoRecorder) Record(ctx context.Context, length time.Duration, out api.VideoOutput) error {
	if err := errors.Join(checkContainer(out.Container), api.CheckRange("the length of a recording", length, time.Millisecond, api.MaxRecording)); err != nil {
		return err
	}
	return c.use(func() error {
		if err := c.start(ctx, length+overrun); err != nil {
			return err
		}
		if err := c.keepRecording(ctx, length); err != nil {
			return err
		}
		return c.deliver(ctx, out)
	})
}

func (c *videoRecorder) keepRecording(ctx context.Context, length time.Duration) error {
	began := time.Now()
	for time.Since(began) < length {
		if !c.recorder.Recording() {
			ended := api.Errorf(api.Failed, "the recording ended by itself after %s of %s", time.Since(began).Round(time.Second), length)
			if cause := c.recorder.Finish(ctx, api.MP4, io.Discard); cause != nil {
				return errors.Join(ended, cause)
			}
			return ended.WithFix("`tart-remote record stop OUT` fetches what there is")
		}
		// A VM that is stopped under its caller keeps what was recorded.
		if err := wait.Sleep(ctx, min(recorderCheck, length-time.Since(began))); api.NotRunning.Is(err) {
			return err
		} else if err != nil {
			return errors.Join(err, c.discard(ctx))
		}
	}
	return nil
}

// StartRecording implements api.Video.
func (c *videoRecorder) StartRecording(ctx context.Context) error {
	return c.use(func() error { return c.start(ctx, api.MaxRecording) })
}

func (c *videoRecorder) start(ctx context.Context, limit time.Duration) error {
	if c.recorder.Recording() {
		return api.Errorf(api.Failed, "this VM is already being recorded").WithFix("run `tart-remote record stop OUT` first")
	}
	if err := c.recorder.Start(ctx, limit); err != nil {
		return err
	}
	if ctx.Err() != nil { // the caller has gone, so nobody would stop it
		return errors.Join(context.Cause(ctx), c.discard(ctx))
	}
	return nil
}

// StopRecording implements api.Video.
func (c *videoRecorder) StopRecording(ctx context.Context, out api.VideoOutput) error {
	if err := checkContainer(out.Container); err != nil {
		return err
	}
	return c.use(func() error { return c.deliver(ctx, out) })
}

// DiscardRecording implements api.Video. It waits for no other caller, as a machine that is detached must keep no video.
func (c *videoRecorder) DiscardRecording(ctx context.Context) error {
	if c.recorder == nil {
		return nil
	}
	return c.recorder.Discard(ctx)
}

func (c *videoRecorder) deliver(ctx context.Context, out api.VideoOutput) error {
	if err := c.recorder.Finish(ctx, out.Container, out.Writer); err != nil {
		return err
	}
	if err := out.Commit(); err != nil {
		return err
	}
	if err := c.discard(ctx); err != nil {
		return fmt.Errorf("the video is saved, but the VM still has it too: %w", err)
	}
	return nil
}

func (c *videoRecorder) discard(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), discardLimit)
	defer cancel()
	return c.recorder.Discard(ctx)
}

func checkContainer(container api.Container) error {
	return api.CheckChoice("a video container", container, api.MP4, api.QuickTime)
}
