package console

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"sync/atomic"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
	"tart-remote/pkg/mp4"
)

// Recorder films the console with the host's ffmpeg. The video has the size
// that the screen had at the start.
type Recorder struct {
	driver  *Driver
	current atomic.Pointer[take]
}

var _ desktop.Recorder = (*Recorder)(nil)

// take is one recording. Its results are set once done is closed.
type take struct {
	encoder *encoder
	stop    context.CancelFunc
	done    chan struct{}

	length time.Duration
	// cutShort is why the screen could no longer be read.
	cutShort error
	// failure is why there is no movie.
	failure error
}

// Recorder makes the driver's recorder. Make one for each driver.
func (d *Driver) Recorder() *Recorder { return &Recorder{driver: d} }

func (r *Recorder) movie() string { return r.driver.socket + ".mp4" }

// Start drops an earlier recording that nobody fetched, and records until
// Finish, Discard or api.MaxRecording.
func (r *Recorder) Start(ctx context.Context) error {
	if err := r.Discard(ctx); err != nil {
		return err
	}
	size, err := r.driver.Size(ctx)
	if err != nil {
		return err
	}
	var first bytes.Buffer
	if err := r.grab(ctx, &first); err != nil {
		return err
	}
	t := &take{done: make(chan struct{})}
	if t.encoder, err = startEncoder(r.movie(), size); err != nil {
		return err
	}
	if err := t.encoder.write(first.Bytes(), 0); err != nil {
		return errors.Join(t.encoder.finish(), err)
	}
	var rolling context.Context
	rolling, t.stop = context.WithTimeout(context.Background(), api.MaxRecording)
	r.current.Store(t)
	began := time.Now()
	go func() {
		defer close(t.done)
		defer t.stop()
		t.cutShort = r.roll(rolling, t, &first, began)
		t.failure = t.encoder.finish()
	}()
	return nil
}

func (r *Recorder) grab(ctx context.Context, frame *bytes.Buffer) error {
	dump, err := r.driver.dump(ctx)
	if err != nil {
		return err
	}
	defer dump.Close()
	frame.Reset()
	_, err = frame.ReadFrom(dump)
	return err
}

// roll encodes each frame that differs from the one before, until ctx ends. The
// last is taken after that, so the video ends with what was last done.
func (r *Recorder) roll(ctx context.Context, t *take, shown *bytes.Buffer, began time.Time) error {
	ticker := time.NewTicker(time.Second / framesPerSecond)
	defer ticker.Stop()
	next, shownAt := new(bytes.Buffer), int64(0)
	for last := false; !last; {
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
		t.length, last = time.Since(began), ctx.Err() != nil
		if err := r.grab(context.WithoutCancel(ctx), next); err != nil {
			return err
		}
		// ffmpeg repeats a frame to fill a gap, but takes a long one for a fault.
		number := max(frameNumber(t.length), shownAt+1)
		if last || number-shownAt >= framesPerSecond || !bytes.Equal(next.Bytes(), shown.Bytes()) {
			if err := t.encoder.write(next.Bytes(), number); err != nil {
				return err
			}
			shown, next, shownAt = next, shown, number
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
	if t.cutShort != nil {
		api.Warnf(ctx, "the recording ended after %s: %v", t.length.Round(time.Second), t.cutShort)
	}
	movie, err := os.Open(r.movie())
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
	return os.RemoveAll(r.movie())
}

func (t *take) end(ctx context.Context) error {
	t.stop()
	select {
	case <-t.done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
