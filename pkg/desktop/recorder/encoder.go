package recorder

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/daemon"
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

func startEncoder(movie string, size api.Size) (*encoder, error) {
	ffmpeg, found := daemon.LookPath("ffmpeg")
	if !found {
		return nil, api.Errorf(api.Failed, "recording this guest needs ffmpeg on the host, and it is not installed").WithFix("apt install ffmpeg (Homebrew: ffmpeg)")
	}
	// H.264's sizes are even. Padding moves no pixel, unlike scaling.
	filter := fmt.Sprintf("scale=%d:%d:force_original_aspect_ratio=decrease,pad=%d:%d:-1:-1,setsar=1,format=yuv420p",
		size.Width, size.Height, size.Width+size.Width%2, size.Height+size.Height%2)
	e := &encoder{cmd: exec.Command(ffmpeg, "-v", "error", "-y",
		"-probesize", "32", "-f", "ivf", "-c:v", "pam", "-i", "-", "-vf", filter, "-r", strconv.Itoa(framesPerSecond),
		"-c:v", "libx264", "-preset", "ultrafast", "-colorspace", "smpte170m", "-f", "mp4", "file:"+movie)}
	e.cmd.Stderr = &e.stderr
	var err error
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

// finish waits until the movie is whole.
func (e *encoder) finish() error {
	e.frames.Close()
	if err := e.cmd.Wait(); err != nil {
		return api.Errorf(api.Failed, "ffmpeg could not encode the video (%w): %s", err, strings.TrimSpace(e.stderr.String()))
	}
	return nil
}
