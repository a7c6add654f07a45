package recorder

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/daemon"
	"tart-remote/pkg/wait"
)

const framesPerSecond = 10

// encoder is an ffmpeg that turns captures into H.264. They reach it in IVF,
// the simplest container with a time on each frame, so a late frame or a still
// screen leaves the video's length true. ffmpeg fits frames of another size.
type encoder struct {
	cmd    *exec.Cmd
	frames io.WriteCloser
	stderr bytes.Buffer
}

func findFFmpeg() (string, error) {
	ffmpeg, found := daemon.LookPath("ffmpeg")
	if !found {
		return "", api.Errorf(api.Failed, "recording this guest needs ffmpeg on the host, and it is not installed").WithFix("apt install ffmpeg (Homebrew: ffmpeg)")
	}
	return ffmpeg, nil
}

// openLocked waits for the ffmpeg of a killed supervisor, which inherited the lock
// and is writing its last frames.
func openLocked(ctx context.Context, streamFile string, flags int) (*os.File, error) {
	stream, err := os.OpenFile(streamFile, flags, 0o600)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, api.Errorf(api.TimedOut, "an earlier ffmpeg is still writing %s", streamFile))
	defer cancel()
	err = wait.Poll(ctx, 10*time.Millisecond, func() (bool, error) {
		err := syscall.Flock(int(stream.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return false, nil
		}
		return true, err
	})
	if err != nil {
		return nil, errors.Join(err, stream.Close())
	}
	return stream, nil
}

// startEncoder appends to streamFile, each frame as it comes.
func startEncoder(ctx context.Context, streamFile string, size api.Size) (*encoder, error) {
	ffmpeg, err := findFFmpeg()
	if err != nil {
		return nil, err
	}
	stream, err := openLocked(ctx, streamFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	// H.264's sizes are even. Padding moves no pixel, unlike scaling.
	filter := fmt.Sprintf("scale=%d:%d:force_original_aspect_ratio=decrease,pad=%d:%d:-1:-1,setsar=1,format=yuv420p",
		size.Width, size.Height, size.Width+size.Width%2, size.Height+size.Height%2)
	e := &encoder{cmd: exec.Command(ffmpeg, "-v", "error",
		"-probesize", "32", "-f", "ivf", "-c:v", "pam", "-i", "-", "-vf", filter, "-r", strconv.Itoa(framesPerSecond),
		"-c:v", "libx264", "-preset", "ultrafast", "-tune", "zerolatency", "-colorspace", "smpte170m", "-flush_packets", "1", "-f", "h264", "-")}
	e.cmd.Stdout, e.cmd.Stderr = stream, &e.stderr
	if e.frames, err = e.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := e.cmd.Start(); err != nil {
		return nil, err
	}
	// If ffmpeg has failed already, writing the first frame says so.
	_ = binary.Write(e.frames, binary.LittleEndian, ivfHeader{
		Magic: [4]byte([]byte("DKIF")), Length: 32,
		Width: uint16(size.Width), Height: uint16(size.Height), Rate: framesPerSecond, Scale: 1,
	})
	return e, nil
}

type ivfHeader struct {
	Magic           [4]byte
	Version, Length uint16
	Codec           [4]byte
	Width, Height   uint16
	Rate, Scale     uint32
	Frames, _       uint32
}

// frameNumber is the frame that is on show at a time in the video.
func frameNumber(at time.Duration) int64 { return int64(at * framesPerSecond / time.Second) }

// write sends a frame as a PAM image, which is a header and then the pixels as they are.
func (e *encoder) write(frame *image.RGBA, number int64) error {
	pam := fmt.Sprintf("P7\nWIDTH %d\nHEIGHT %d\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n", frame.Rect.Dx(), frame.Rect.Dy())
	header := binary.LittleEndian.AppendUint32(nil, uint32(len(pam)+len(frame.Pix)))
	header = binary.LittleEndian.AppendUint64(header, uint64(number))
	if _, err := e.frames.Write(append(header, pam...)); err != nil {
		return err
	}
	_, err := e.frames.Write(frame.Pix)
	return err
}

// finish waits until every frame is in the stream.
func (e *encoder) finish() error {
	e.frames.Close()
	if err := e.cmd.Wait(); err != nil {
		return api.Errorf(api.Failed, "ffmpeg could not encode the video (%w): %s", err, strings.TrimSpace(e.stderr.String()))
	}
	return nil
}

// makeMovie puts the stream's frames, as they are, into an MP4 file.
func makeMovie(ctx context.Context, stream *os.File, movieFile string) error {
	ffmpeg, err := findFFmpeg()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, ffmpeg, "-v", "error", "-y", "-f", "h264", "-r", strconv.Itoa(framesPerSecond), "-i", "-",
		"-c", "copy", "-f", "mp4", "file:"+movieFile)
	cmd.Stdin = stream
	if output, err := cmd.CombinedOutput(); err != nil {
		return api.Errorf(api.Failed, "ffmpeg could not make a video of the recording (%w): %s", err, bytes.TrimSpace(output)).
			WithFix("run `tart-remote record stop OUT` again; to give the recording up, delete %s on the host", stream.Name())
	}
	return nil
}
