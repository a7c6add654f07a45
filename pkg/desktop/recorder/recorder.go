// Package recorder makes a video of any desktop.Screen, with ffmpeg on the host.
// The recording is on disk beside the VM, so it outlives its supervisor.
package recorder

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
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
	screen desktop.Screen
	// streamFile exists from Start until Discard. It is raw H.264, which needs no
	// index: it stays valid wherever it is cut off, and can be appended to.
	streamFile string
	// planFile holds a plan, until the recording is stopped.
	planFile string
	// movieFile exists while the video is fetched.
	movieFile string
	current   atomic.Pointer[part]
}

var _ desktop.Recorder = (*Recorder)(nil)

// plan is what the next supervisor needs to continue a recording.
type plan struct {
	Size  api.Size  `json:"size"`
	Until time.Time `json:"until"`
}

// New makes a Recorder that keeps its files in dir.
func New(screen desktop.Screen, dir string) *Recorder {
	base := filepath.Join(dir, "recording")
	return &Recorder{screen: screen, streamFile: base + ".h264", planFile: base + ".json", movieFile: base + ".mp4"}
}

// Start implements desktop.Recorder.
func (r *Recorder) Start(ctx context.Context, limit time.Duration) error {
	if _, err := os.Stat(r.streamFile); err == nil {
		return desktop.ErrNotFetched()
	}
	first, err := capture(ctx, r.screen)
	if err != nil {
		return err
	}
	planned := plan{Size: picture.SizeOf(first), Until: time.Now().Add(limit)}
	stored, _ := json.Marshal(planned) // plain values cannot fail
	p := newPart(r.screen, planned)
	if err = os.WriteFile(r.planFile, stored, 0o600); err == nil {
		err = p.begin(r.streamFile, first)
	}
	if err != nil {
		p.abort()
		return errors.Join(err, r.Discard(ctx))
	}
	r.current.Store(p)
	go p.run(p.encodeFrames)
	return nil
}

// Resume continues an earlier supervisor's recording, as soon as the screen can be captured.
func (r *Recorder) Resume() {
	var planned plan
	if stored, err := os.ReadFile(r.planFile); err != nil || json.Unmarshal(stored, &planned) != nil {
		return
	}
	p := newPart(r.screen, planned)
	p.resumed = true
	r.current.Store(p)
	go p.run(func() error { return p.resume(r.streamFile) })
}

// Recording implements desktop.Recorder.
func (r *Recorder) Recording() bool {
	p := r.current.Load()
	return p != nil && p.running()
}

// Finish writes the video with its index first.
func (r *Recorder) Finish(ctx context.Context, container api.Container, video io.Writer) error {
	if err := os.RemoveAll(r.planFile); err != nil {
		return err
	}
	if p := r.current.Load(); p != nil {
		p.stop()
		if err := p.wait(ctx); err != nil {
			return err
		}
		p.reportGaps(ctx)
	}
	stream, err := openLocked(ctx, r.streamFile, os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return api.Errorf(api.Failed, "this VM is not being recorded").WithFix("run `tart-remote record start` first")
	} else if err != nil {
		return err
	}
	defer stream.Close()
	if info, err := stream.Stat(); err == nil && info.Size() == 0 {
		// Asking again would not help, and the file would block the next recording.
		return errors.Join(api.Errorf(api.Failed, "the recording has no frame"), r.Discard(ctx))
	}
	defer os.Remove(r.movieFile)
	if err := makeMovie(ctx, stream, r.movieFile); err != nil {
		return err
	}
	movie, err := os.Open(r.movieFile)
	if err != nil {
		return err
	}
	defer movie.Close()
	info, err := movie.Stat()
	if err != nil {
		return err
	}
	return mp4.Remux(video, io.NewSectionReader(movie, 0, info.Size()), container, 0)
}

// Discard implements desktop.Recorder.
func (r *Recorder) Discard(ctx context.Context) error {
	if p := r.current.Swap(nil); p != nil {
		p.abort()
		if err := p.wait(ctx); err != nil {
			return err
		}
	}
	return errors.Join(os.RemoveAll(r.planFile), os.RemoveAll(r.streamFile))
}

// Close stops capturing, and leaves the recording for the next supervisor to resume.
func (r *Recorder) Close() error {
	p := r.current.Load()
	if p == nil {
		return nil
	}
	p.abort()
	return p.wait(context.Background())
}
