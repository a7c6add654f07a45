package stock

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/renameio/v2"
	"github.com/pkg/sftp"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
	"tart-remote/pkg/guest"
	"tart-remote/pkg/mp4"
)

//go:embed scripts/await-movie.sh
var awaitMovieScript string

const (
	// movieDir exists from the start of a recording until it has been fetched,
	// which is how a new supervisor finds the recording of a dead one.
	movieDir  = "/tmp/tart-remote-recording"
	movieFile = movieDir + "/screen.mov"
	// The scripts' exit codes.
	movieDirAbsent = 2
	movieDirExists = 17

	// On the host: an empty file that says that movieDir may exist, and the movie
	// once it has been moved out of the guest.
	markerName = "recording.in-guest"
	movedName  = "recording.mov"
)

// Recorder records with screencapture. A recording ends when the connection
// to the guest does, and any Recorder can fetch it afterwards.
type Recorder struct {
	conn          *guest.Conn
	attached      bool
	marker, moved string
	// mu orders every method but Recording.
	mu      sync.Mutex
	current atomic.Pointer[recording]
}

var _ desktop.Recorder = (*Recorder)(nil)

// Recorder makes a Recorder that keeps its files on the host in dir.
func (d *Driver) Recorder(dir string) *Recorder {
	return &Recorder{conn: d.conn, attached: d.Attached, marker: filepath.Join(dir, markerName), moved: filepath.Join(dir, movedName)}
}

// HasRecording reports whether the guest of dir's Recorder may hold a recording.
func HasRecording(dir string) bool { return exists(filepath.Join(dir, markerName)) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Start implements desktop.Recorder.
func (r *Recorder) Start(ctx context.Context, limit time.Duration) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if exists(r.moved) {
		return desktop.ErrNotFetched()
	}
	// A still wakes the display, prevents the alert, and waits for replayd.
	stills := &Driver{conn: r.conn, Attached: r.attached}
	if err := stills.proveScreen(ctx); err != nil {
		return err
	}
	if _, err := stills.Capture(ctx, nil); err != nil {
		return err
	}
	if err := os.WriteFile(r.marker, nil, 0o600); err != nil {
		return err
	}
	t, err := startRecording(ctx, r.conn, limit)
	if exit, ok := errors.AsType[*guest.ExitError](err); ok && exit.Code == movieDirExists {
		return desktop.ErrNotFetched()
	}
	if err != nil {
		return errors.Join(fmt.Errorf("cannot record the guest's screen: %w", err), r.removeFailed(ctx, t))
	}
	r.current.Store(t)
	return nil
}

// removeFailed removes the folder of a recording that did not start, unless it
// may be an earlier recording's.
func (r *Recorder) removeFailed(ctx context.Context, t *recording) error {
	if t == nil {
		return nil
	}
	r.current.Store(t)
	return r.discard(context.WithoutCancel(ctx))
}

// Recording implements desktop.Recorder.
func (r *Recorder) Recording() bool {
	t := r.current.Load()
	return t != nil && t.running()
}

// Finish implements desktop.Recorder.
func (r *Recorder) Finish(ctx context.Context, container api.Container, video io.Writer) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	movie, err := os.Open(r.moved)
	if errors.Is(err, fs.ErrNotExist) {
		return r.finishInGuest(ctx, container, video)
	} else if err != nil {
		return err
	}
	defer movie.Close()
	api.Warnf(ctx, "the recording ended early, when the guest was stopped, restored or detached")
	return remux(movie, container, 0, video)
}

// MoveToHost ends the recording and takes it out of the guest, where a reboot or a
// restore would lose it.
func (r *Recorder) MoveToHost(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !exists(r.marker) {
		return nil
	} else if exists(r.moved) { // by a supervisor that was killed before it had finished
		return r.remove(ctx)
	}
	movie, err := renameio.NewPendingFile(r.moved, renameio.WithTempDir(filepath.Dir(r.moved)))
	if err != nil {
		return err
	}
	defer movie.Cleanup() //nolint:errcheck // a draft that stays goes with the VM
	if err := r.finishInGuest(ctx, api.QuickTime, movie); err != nil {
		if exists(r.marker) {
			return err
		}
		api.Warnf(ctx, "no recording was kept: %v", err)
		return nil
	}
	if err := movie.CloseAtomicallyReplace(); err != nil {
		return err
	}
	api.Report(ctx, api.Event{Message: "the recording has ended", Fix: "`tart-remote record stop OUT` fetches it whenever the VM runs"})
	return r.remove(ctx)
}

// finishInGuest removes the marker if it finds that there is nothing to fetch.
func (r *Recorder) finishInGuest(ctx context.Context, container api.Container, video io.Writer) error {
	length, err := r.end(ctx)
	if err != nil {
		return err
	}
	err = r.conn.WithSFTP(ctx, func(client *sftp.Client) error { return fetch(client, container, length, video) })
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, mp4.ErrDamaged) {
		// Asking again would not help, and the folder would block the next recording.
		err = api.Errorf(api.Failed, "screencapture saved no usable movie: %w%s", err, r.current.Load().outputSuffix()).
			WithFix("record again; if it comes back, run `tart-remote provision`")
		return errors.Join(err, r.remove(ctx))
	}
	return err
}

// end stops the recording, and says how long it ran by the clock.
func (r *Recorder) end(ctx context.Context) (time.Duration, error) {
	t := r.current.Load()
	if t != nil {
		if err := t.stop(ctx); err != nil {
			return 0, err
		}
		if length, whole := t.length(); whole {
			if length >= t.limit {
				api.Warnf(ctx, "the recording ended at its limit of %s", t.limit)
			}
			return length, nil
		}
	}
	output, err := r.conn.Run(ctx, guest.Script{Text: awaitMovieScript, Args: []string{movieDir}})
	if exit, ok := errors.AsType[*guest.ExitError](err); ok && exit.Code == movieDirAbsent {
		r.current.Store(nil)
		message := "there is no recording"
		if os.Remove(r.marker) == nil {
			message += ": the guest has lost it, as it does when it restarts"
		}
		return 0, api.Errorf(api.Failed, "%s", message).WithFix("run `tart-remote record start` first")
	} else if err != nil {
		return 0, fmt.Errorf("cannot end the recording: %w", err)
	}
	seconds, _ := strconv.Atoi(output.Text()) // unknown leaves the movie as long as it is
	api.Warnf(ctx, "the recording ended early, after about %d s: its connection broke, or macOS stopped it", seconds)
	return min(time.Duration(seconds)*time.Second-warmUp, api.MaxRecording), nil
}

func fetch(client *sftp.Client, container api.Container, length time.Duration, video io.Writer) error {
	movie, err := client.Open(movieFile)
	if err != nil {
		return err
	}
	defer movie.Close()
	return remux(movie, container, length, video)
}

// openMovie is a file in the guest or on the host.
type openMovie interface {
	io.ReaderAt
	Stat() (fs.FileInfo, error)
}

func remux(movie openMovie, container api.Container, length time.Duration, video io.Writer) error {
	info, err := movie.Stat()
	if err != nil {
		return err
	}
	return mp4.Remux(video, io.NewSectionReader(movie, 0, info.Size()), container, length)
}

// Discard implements desktop.Recorder.
func (r *Recorder) Discard(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return errors.Join(r.discard(ctx), os.RemoveAll(r.moved))
}

func (r *Recorder) discard(ctx context.Context) (err error) {
	if t := r.current.Load(); t != nil {
		// Killed, screencapture would leave its unfinished movie elsewhere on the disk.
		err = t.stop(ctx)
	}
	return errors.Join(err, r.remove(ctx))
}

func (r *Recorder) remove(ctx context.Context) error {
	r.current.Store(nil)
	// A caller may hang up as soon as it has the video.
	_, err := r.conn.Run(context.WithoutCancel(ctx), guest.Script{Text: `rm -rf "$1"`, Args: []string{movieDir}})
	if err != nil {
		return fmt.Errorf("cannot remove the recording from the guest: %w", err)
	}
	return os.RemoveAll(r.marker)
}

// Recording reports whether a macOS guest is being recorded, by any supervisor.
func Recording(ctx context.Context, conn *guest.Conn) bool {
	_, err := conn.Run(ctx, guest.Script{Text: `[ -d "$1" ] && [ ! -e "$1/seconds" ] && pgrep -x screencapture`, Args: []string{movieDir}})
	return err == nil
}
