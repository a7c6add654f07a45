package tools

import (
	"fmt"
	"os"
	"os/signal"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"

	"tart-remote/internal/standin/spec"
	"tart-remote/internal/standin/tool"
)

const frameInterval = 100 * time.Millisecond

// record writes a QuickTime movie with its index last, and with a frame only where the screen
// changed, so that it ends at the last change.
//
// With -v alone it ends on a byte or the end of stdin, or on SIGINT unless that was ignored when it
// started. With -V it cannot be ended early: SIGINT loses the movie.
func (c camera) record(file, limit string) error {
	time.Sleep(tool.Machine().Options.RecordDelay)
	stop := make(chan os.Signal, 2)
	if limit != "" {
		seconds, err := strconv.Atoi(limit)
		if err != nil || seconds <= 0 {
			return tool.Unmodelled("-V %s", limit)
		}
		time.AfterFunc(time.Duration(seconds)*time.Second, func() { stop <- nil })
	} else {
		if !signal.Ignored(syscall.SIGINT) {
			signal.Notify(stop, syscall.SIGINT)
		}
		if term.IsTerminal(int(os.Stdin.Fd())) {
			fmt.Println("type any character (or ctrl-c) to stop screen recording")
		}
		go func() {
			_, _ = os.Stdin.Read(make([]byte, 1)) // a byte, the end or an error: all stop it
			stop <- nil
		}()
	}
	frames, err := os.MkdirTemp(spec.Control, "movie")
	if err != nil {
		return err
	}
	defer os.RemoveAll(frames)
	playlist, err := c.collect(frames, stop)
	if err != nil {
		return err
	}
	if file, err = filepath.Abs(file); err != nil || tool.Exists(file) || strings.HasPrefix(path.Base(file), ".") {
		return tool.Exit(1, "screencapture: Failed to save to final location")
	}
	ffmpeg := tool.Linux("ffmpeg", "-v", "error", "-f", "concat", "-safe", "0", "-protocol_whitelist", "file,pipe", "-i", "-",
		"-fps_mode", "vfr", "-vf", "crop=trunc(iw/2)*2:trunc(ih/2)*2", "-c:v", "libx264", "-preset", "ultrafast",
		"-pix_fmt", "yuv420p", "-video_track_timescale", "600", "-f", "mov", file)
	ffmpeg.Stdin = strings.NewReader(playlist)
	ffmpeg.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of reach of the terminal's SIGINT
	return ffmpeg.Run()
}

// collect saves each new frame until it is stopped or replayd dies, and returns ffmpeg's playlist.
func (c camera) collect(dir string, stop <-chan os.Signal) (string, error) {
	var playlist strings.Builder
	var shown time.Time
	lost := c.replayd.Go("Replayd.Stream", spec.None{}, &spec.None{}, nil).Done
	for last, stopping := -1, false; ; {
		frame, err := c.desktop.Paint()
		if err != nil {
			return "", err
		}
		if now := time.Now(); frame.Number != last {
			if last >= 0 {
				fmt.Fprintf(&playlist, "duration %.3f\n", now.Sub(shown).Seconds())
			}
			last, shown = frame.Number, now
			name := path.Join(dir, fmt.Sprint(last, ".png"))
			picture, err := c.grab(frame)
			if err != nil {
				return "", err
			}
			if err := savePicture(name, "png", picture); err != nil {
				return "", err
			}
			fmt.Fprintf(&playlist, "file 'file:%s'\n", name)
		}
		if stopping {
			return playlist.String(), nil
		}
		select {
		case <-stop:
			stopping = true
		case <-lost:
			stopping = true
		case <-time.After(frameInterval):
		}
	}
}
