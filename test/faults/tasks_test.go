package faults_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/pkg/api"
	"tart-remote/pkg/mp4"
)

// A task makes a job of some kind. A round has each at most once.
var (
	savingTasks = []func(*round, *job){pulling, screenshot, recording}
	tasks       = append(savingTasks, typing, longTyping, pasting, chord, heldKey, clicking, dragging, executing, backgrounding, pushing, replacing)
)

// sameBoot reports whether the guest has kept what it had not synced.
func (r *round) sameBoot() bool { return len(r.boots) == 1 }

func executing(r *round, j *job) {
	runs := fmt.Sprint("in/runs-", r.number)
	j.args, j.takes = []string{"exec", "--", "sh", "-c", `echo ran >>"$0"; sleep 0.3; echo done`, runs}, 400*time.Millisecond
	j.check = func() {
		ran, _ := os.ReadFile(r.guest().Path("~/" + runs))
		assert.True(r.t, string(ran) == "ran\n" || len(ran) == 0 && (!j.worked() || !r.sameBoot()), "%s left %q", j.args, ran)
		assert.True(r.t, !j.worked() || j.result.Stdout == "done\n", "%s printed %q", j.args, j.result.Stdout)
	}
}

// leftOnPurpose is no leak.
const leftOnPurpose = "sleep 86401"

func backgrounding(r *round, j *job) {
	j.args, j.takes = []string{"guest", leftOnPurpose + " >/dev/null 2>&1 &"}, 100*time.Millisecond
	j.check = func() {
		left := len(r.guest().Find(leftOnPurpose))
		assert.True(r.t, left == 1 || left == 0 && (!j.worked() || !r.sameBoot()), "%s left %d processes", j.args, left)
		if left > 0 {
			r.guest().Signal(leftOnPurpose, syscall.SIGKILL)
		}
	}
}

// wholeOrAbsent checks a copy of the parcel, and removes it.
func (r *round) wholeOrAbsent(j *job, path string, promised bool) {
	if _, err := os.Lstat(path); err != nil {
		assert.False(r.t, promised, "%s has worked, and its copy is missing", j.args)
		return
	}
	assert.True(r.t, maps.Equal(r.parcel, testkit.Tree(r.t, path)), "%s left a copy that differs", j.args)
	require.NoError(r.t, os.RemoveAll(path))
}

func pushing(r *round, j *job) {
	to := fmt.Sprint("~/in/parcel-", r.number)
	j.args, j.takes = []string{"push", j.client.path("parcel"), to}, 150*time.Millisecond
	j.check = func() { r.wholeOrAbsent(j, r.guest().Path(to), j.worked() && r.sameBoot()) }
}

// replacing pushes a file over another.
func replacing(r *round, j *job) {
	to := fmt.Sprint("~/in/file-", r.number)
	j.args, j.takes = []string{"push", j.client.path("parcel/large"), to}, 150*time.Millisecond
	j.prepare = func() { r.boots[0].WriteFile(to, "old") }
	j.check = func() {
		if !r.guest().Exists(to) {
			assert.False(r.t, r.sameBoot(), "%s lost the old file", j.args)
			return
		}
		got, pushed := r.guest().ReadFile(to), r.guest().ReadFile("~/parcel/large")
		assert.True(r.t, got == pushed || got == "old" && (!j.worked() || !r.sameBoot()), "%s left %d bytes", j.args, len(got))
		require.NoError(r.t, os.Remove(r.guest().Path(to)))
	}
}

func pulling(r *round, j *job) {
	j.args, j.takes, j.writes = []string{"pull", "parcel", j.client.path("out/parcel")}, 150*time.Millisecond, !j.client.linked
	j.check = func() { r.wholeOrAbsent(j, filepath.Join(j.client.folder, "out/parcel"), j.worked()) }
}

// saved returns and removes the file that a job was to write, or nil if it has failed to.
func (r *round) saved(j *job, name string) []byte {
	path := filepath.Join(j.client.folder, name)
	data, err := os.ReadFile(path)
	if err != nil {
		assert.False(r.t, j.worked(), "%s has worked, and its file is missing", j.args)
		return nil
	}
	require.NoError(r.t, os.Remove(path))
	return data
}

func screenshot(r *round, j *job) {
	j.args, j.takes, j.writes = []string{"screenshot", j.client.path("out/shot.png")}, 200*time.Millisecond, !j.client.linked
	j.check = func() {
		if picture := r.saved(j, "out/shot.png"); picture != nil && r.sameBoot() {
			assert.Equal(r.t, screenWidth, testkit.PNG(r.t, string(picture)).Bounds().Dx())
		} else if picture != nil {
			testkit.PNG(r.t, string(picture)) // a guest that boots has another size at first
		}
	}
}

func assertVideo(r *round, video []byte) {
	assert.NoError(r.t, mp4.Remux(io.Discard, io.NewSectionReader(bytes.NewReader(video), 0, int64(len(video))), api.MP4, 0))
}

func recording(r *round, j *job) {
	j.args, j.takes, j.writes = []string{"record", "0.5", j.client.path("out/video.mp4")}, 1600*time.Millisecond, !j.client.linked
	j.check = func() {
		if video := r.saved(j, "out/video.mp4"); video != nil {
			assertVideo(r, video)
		}
		// The VM keeps what a failed command has recorded, in the guest or on the host.
		if !j.worked() {
			stop := r.run("record", "stop", "-")
			if r.callerIsFull { // nothing else has happened to it
				assertVideo(r, []byte(stop.OK(r.t).Stdout))
			}
			assert.True(r.t, stop.Code == 0 || strings.Contains(stop.Stderr, "no usable movie") || strings.Contains(stop.Stderr, "no recording"), "%s", stop.Stderr)
		}
	}
}
