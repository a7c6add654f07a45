package stock

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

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
)

type recorder struct {
	conn     *guest.Conn
	attached bool
	limit    time.Duration
	// mu orders Start, Finish and Discard.
	mu      sync.Mutex
	current atomic.Pointer[recording]
}

// Recorder records with screencapture. A recording ends when the connection
// to the guest does, and any recorder can fetch it afterwards.
func (d *Driver) Recorder() desktop.Recorder {
	return &recorder{conn: d.conn, attached: d.Attached, limit: api.MaxRecording}
}

func (r *recorder) Start(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	// A still wakes the display, prevents the alert, and waits for replayd.
	stills := &Driver{conn: r.conn, Attached: r.attached}
	if err := stills.proveScreen(ctx); err != nil {
		return err
	}
	if _, err := stills.Capture(ctx, nil); err != nil {
		return err
	}
	t, err := startRecording(ctx, r.conn, r.limit)
	if exit, ok := errors.AsType[*guest.ExitError](err); ok && exit.Code == movieDirExists {
		return api.Errorf(api.Failed, "the guest holds a recording that has not been fetched").
			WithFix("run `tart-remote record stop OUT` first")
	}
	if err != nil {
		return errors.Join(fmt.Errorf("cannot record the guest's screen: %w", err), r.removeFailed(ctx, t))
	}
	r.current.Store(t)
	return nil
}

// removeFailed removes the folder of a recording that did not start, unless it
// may be an earlier recording's.
func (r *recorder) removeFailed(ctx context.Context, t *recording) error {
	if t == nil {
		return nil
	}
	r.current.Store(t)
	return r.discard(context.WithoutCancel(ctx))
}

func (r *recorder) Recording() bool {
	t := r.current.Load()
	return t != nil && t.running()
}

func (r *recorder) Finish(ctx context.Context, container api.Container, video io.Writer) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	length, err := r.end(ctx)
	if err != nil {
		return err
	}
	err = r.conn.WithSFTP(ctx, func(client *sftp.Client) error { return fetch(client, container, length, video) })
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, mp4.ErrDamaged) {
		// Asking again would not help, and the folder would block the next recording.
		err = api.Errorf(api.Failed, "screencapture saved no usable movie: %w%s", err, r.current.Load().outputSuffix()).
			WithFix("record again; if it comes back, run `tart-remote provision`")
	} else if err != nil {
		return err
	}
	return errors.Join(err, r.remove(ctx))
}

// end stops the recording, and says how long it ran by the clock.
func (r *recorder) end(ctx context.Context) (time.Duration, error) {
	t := r.current.Load()
	if t != nil {
		if err := t.stop(ctx); err != nil {
			return 0, err
		}
		if length, whole := t.length(); whole {
			if length >= r.limit {
				api.Warnf(ctx, "the recording ended at its limit of %s", r.limit)
			}
			return length, nil
		}
	}
	output, err := r.conn.Run(ctx, guest.Script{Text: awaitMovieScript, Args: []string{movieDir}})
	if exit, ok := errors.AsType[*guest.ExitError](err); ok && exit.Code == movieDirAbsent {
		r.current.Store(nil)
		return 0, api.Errorf(api.Failed, "there is no recording").WithFix("run `tart-remote record start` first")
	} else if err != nil {
		return 0, fmt.Errorf("cannot end the recording: %w", err)
	}
	seconds, _ := strconv.Atoi(output.Text()) // unknown leaves the movie as long as it is
	api.Warnf(ctx, "the recording ended early, after about %d s: its connection broke, or macOS stopped it", seconds)
	return min(time.Duration(seconds)*time.Second-warmUp, r.limit), nil
}

func fetch(client *sftp.Client, container api.Container, length time.Duration, video io.Writer) error {
	movie, err := client.Open(movieFile)
	if err != nil {
		return err
	}
	defer movie.Close()
	info, err := movie.Stat()
	if err != nil {
		return err
	}
	return mp4.Remux(video, io.NewSectionReader(movie, 0, info.Size()), container, length)
}

func (r *recorder) Discard(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.discard(ctx)
}

// discard leaves a dead supervisor's recording alone, for its owner to fetch.
func (r *recorder) discard(ctx context.Context) error {
	t := r.current.Load()
	if t == nil {
		return nil
	}
	// Killed, screencapture would leave its unfinished movie elsewhere on the disk.
	return errors.Join(t.stop(ctx), r.remove(ctx))
}

func (r *recorder) remove(ctx context.Context) error {
	r.current.Store(nil)
	// A caller may hang up as soon as it has the video.
	_, err := r.conn.Run(context.WithoutCancel(ctx), guest.Script{Text: `rm -rf "$1"`, Args: []string{movieDir}})
	if err != nil {
		return fmt.Errorf("cannot remove the recording from the guest: %w", err)
	}
	return nil
}

// Recording reports whether a macOS guest is being recorded, by any supervisor.
func Recording(ctx context.Context, conn *guest.Conn) bool {
	_, err := conn.Run(ctx, guest.Script{Text: `[ -d "$1" ] && [ ! -e "$1/seconds" ] && pgrep -x screencapture`, Args: []string{movieDir}})
	return err == nil
}
