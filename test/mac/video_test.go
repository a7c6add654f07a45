package mac_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/standin"
	"tart-remote/internal/testkit"
)

// movie is what ffprobe says of a video.
type movie struct {
	Format struct {
		Seconds float64 `json:"duration,string"`
		Tags    struct {
			Brand string `json:"major_brand"`
		}
	}
	Streams []struct {
		Codec  string `json:"codec_name"`
		Width  int
		Frames int `json:"nb_read_frames,string"`
	}
}

// playable requires H.264 that decodes, with the index first.
func playable(t *testing.T, video string) (m movie) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "video")
	require.NoError(t, os.WriteFile(path, []byte(video), 0o600))
	probe := testkit.Run(t, exec.Command("ffprobe", "-v", "error", "-of", "json", "-count_frames", "-show_format", "-show_streams", path)).OK(t)
	require.Empty(t, probe.Stderr)
	require.NoError(t, json.Unmarshal([]byte(probe.Stdout), &m))
	require.Equal(t, "h264", m.Streams[0].Codec)
	require.Less(t, strings.Index(video, "moov"), strings.Index(video, "mdat"))
	return m
}

func TestRecording(t *testing.T) {
	t.Parallel()
	booted := bootedVM(t, standin.Options{Cliclick: true}, "TART_DISPLAY=1024x768")
	g := booted.guest()
	run := func(name string, test func(t *testing.T, v vm)) {
		t.Run(name, func(t *testing.T) {
			test(t, booted.in(t))
			testkit.Eventually(t, "nothing of the recording is left in the guest", func() bool {
				return len(g.Find("screen.mov")) == 0 && !g.Exists("/tmp/tart-remote-recording")
			})
		})
	}

	run("a still screen lasts as long as was asked", func(t *testing.T, v vm) {
		m := playable(t, v.run("record", "2", "-").OK(t).Stdout)
		assert.Equal(t, "isom", m.Format.Tags.Brand)
		assert.Equal(t, 1024, m.Streams[0].Width)
		assert.InDelta(t, 2.5, m.Format.Seconds, 0.5)
	})

	run("other commands work meanwhile, and a failed stop can be repeated", func(t *testing.T, v vm) {
		asked := time.Now()
		v.run("record", "start").OK(t)
		began := time.Now()
		v.run("record", "start").Exits(t, 1, "record stop")
		v.run("type", "moving").OK(t)
		v.run("screenshot", "-").OK(t)
		v.run("vm-up").OK(t)
		v.run("record", "stop", "/System/demo.mov").Exits(t, 1, "cannot write")
		atLeast := time.Since(began)
		saved := v.run("record", "stop", "demo.MOV").OK(t)
		assert.Empty(t, saved.Stderr)
		m := playable(t, v.mac.ReadFile(saved.Line()))
		assert.Equal(t, "qt  ", m.Format.Tags.Brand)
		assert.Greater(t, m.Streams[0].Frames, 1)
		assert.GreaterOrEqual(t, m.Format.Seconds, atLeast.Seconds())
		assert.LessOrEqual(t, m.Format.Seconds, time.Since(asked).Seconds())
	})

	run("a bad request captures nothing", func(t *testing.T, v vm) {
		before := len(g.Calls("screencapture"))
		v.run("record", "1", "/System/demo.mp4").Exits(t, 1, "cannot write")
		v.run("record", "1801").Exits(t, 2, "1800")
		v.run("record", "soon").Exits(t, 2, "soon")
		assert.Empty(t, v.run("record", "stop").Exits(t, 1, "no recording").Stdout)
		assert.Len(t, g.Calls("screencapture"), before)
	})

	run("a caller that dies ends its recording", func(t *testing.T, v vm) {
		caller := v.start("record", "600", "-")
		testkit.Eventually(t, "the recording runs", func() bool { return len(g.Find("screencapture -x -v")) > 0 })
		v.mac.Signal("record 600", syscall.SIGKILL)
		assert.Empty(t, caller.Wait().Stdout)
	})

	run("a killed supervisor's recording is kept until it is fetched", func(t *testing.T, v vm) {
		v.run("record", "start").OK(t)
		v.run("type", "before").OK(t)
		v.mac.Signal("supervise", syscall.SIGKILL)
		v.run("record", "1", "-").Exits(t, 1, "record stop")
		fetched := v.run("record", "stop").Exits(t, 0, "ended early")
		assert.Greater(t, playable(t, fetched.Stdout).Streams[0].Frames, 1)
	})

	run("a recorder that saves nothing is an error", func(t *testing.T, v vm) {
		v.run("record", "start").OK(t)
		g.Run("pkill -KILL -x screencapture").OK(t)
		assert.Empty(t, v.run("record", "stop").Exits(t, 1, "no usable movie").Stdout)
	})
}
