// Package recorder makes a video of any desktop.Screen, with ffmpeg on the host.
package recorder

import (
	"bytes"
	"context"
	"errors"
	"image"
	"io"
	"os"
	"sync/atomic"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
	"tart-remote/pkg/desktop/picture"
	"tart-remote/pkg/mp4"
)

// Recorder captures a screen ten times a second. The video has the size that the
// screen had at the start.
type Recorder struct {
	screen  desktop.Screen
	movie   string
	current atomic.Pointer[recording]
}

var _ desktop.Recorder = (*Recorder)(nil)

// recording is one recording. Its results are set once done is closed.
type recording struct {
	encoder *encoder
	stop    context.CancelFunc
	done    chan struct{}

	length time.Duration
	// captureErr is why the screen could no longer be read.
	captureErr error
	// failure is why there is no movie.
	failure error
}

// New makes a Recorder that keeps its unfinished video in the file movie.
func New(screen desktop.Screen, movie string) *Recorder {
	return &Recorder{screen: screen, movie: movie}
}

// Start drops an earlier recording that nobody fetched, and records until
// Finish, Discard or api.MaxRecording.
func (r *Recorder) Start(ctx context.Context) error {
	if err := r.Discard(ctx); err != nil {
		return err
	}
	// A driver that has crashed works again only after a proof.
	if driver, ok := r.screen.(desktop.Driver); ok {
		if err := driver.Prove(ctx, api.AbilityScreen); err != nil {
			return err
		}
	}
	first, err := r.screen.Capture(ctx, nil)
	if err != nil {
		return err
	}
	t := &recording{done: make(chan struct{})}
	if t.encoder, err = startEncoder(r.movie, picture.SizeOf(first.Image)); err != nil {
		return err
	}
	if err := t.encoder.write(first.Image, 0); err != nil {
		return errors.Join(t.encoder.finish(), err)
	}
	var running context.Context
	running, t.stop = context.WithTimeout(context.Background(), api.MaxRecording)
	r.current.Store(t)
	began := time.Now()
	go func() {
		defer close(t.done)
		defer t.stop()
		t.captureErr = r.encodeFrames(running, t, first.Image, began)
		t.failure = t.encoder.finish()
	}()
	return nil
}

// encodeFrames encodes each frame that differs from the one before, until ctx ends. The
// last is taken after that, so the video ends with what was last done.
func (r *Recorder) encodeFrames(ctx context.Context, t *recording, shown *image.RGBA, began time.Time) error {
	ticker := time.NewTicker(time.Second / framesPerSecond)
	defer ticker.Stop()
	var shownAt int64
	for last := false; !last; {
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
		t.length, last = time.Since(began), ctx.Err() != nil
		next, err := r.screen.Capture(context.WithoutCancel(ctx), nil)
		if err != nil {
			return err
		}
		// ffmpeg repeats a frame to fill a gap, but takes a long one for a fault.
		number := max(frameNumber(t.length), shownAt+1)
		if last || number-shownAt >= framesPerSecond || !bytes.Equal(next.Image.Pix, shown.Pix) {
			if err := t.encoder.write(next.Image, number); err != nil {
				return err
			}
			shown, shownAt = next.Image, number
		}
	}
	return nil
}

// Recording reports whether frames are being recorded now.
func (r *Recorder) Recording() bool {
	t := r.current.Load()
	if t == nil {
		return false
	}
	select {
	case <-t.done:
		return false
	default:
		return true
	}
}

// Finish writes the video with its index first.
func (r *Recorder) Finish(ctx context.Context, container api.Container, video io.Writer) error {
	t := r.current.Load()
	if t == nil {
		return api.Errorf(api.Failed, "this VM is not being recorded").WithFix("run `tart-remote record start` first")
	}
	if err := t.end(ctx); err != nil {
		return err
	}
	if t.failure != nil {
		return errors.Join(t.failure, r.Discard(ctx))
	}
	if t.captureErr != nil {
		api.Warnf(ctx, "the recording ended after %s: %v", t.length.Round(time.Second), t.captureErr)
	}
	movie, err := os.Open(r.movie)
	if err != nil {
		return err
	}
	defer movie.Close()
	info, err := movie.Stat()
	if err != nil {
		return err
	}
	if err := mp4.Remux(video, io.NewSectionReader(movie, 0, info.Size()), container, t.length); err != nil {
		return err
	}
	return r.Discard(ctx)
}

// Discard also removes the movie of a predecessor that was killed.
func (r *Recorder) Discard(ctx context.Context) error {
	if t := r.current.Swap(nil); t != nil {
		_ = t.encoder.cmd.Process.Kill() // it may have ended already
		if err := t.end(ctx); err != nil {
			return err
		}
	}
	return os.RemoveAll(r.movie)
}

func (t *recording) end(ctx context.Context) error {
	t.stop()
	select {
	case <-t.done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
