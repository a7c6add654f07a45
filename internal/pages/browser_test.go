package pages_test

import (
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/pages"
	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/chromium"
	"tart-remote/pkg/api"
)

// shown is what testdata/inspect.js finds.
type shown struct {
	Text                        string
	Pictures, Videos            []int
	Marks                       [][2]int
	Scripts                     int
	Styled, Overflows, RunsCode bool
}

func TestThePagesWorkFromDiskInABrowser(t *testing.T) {
	testkit.SkipIfShort(t, "a browser")
	testkit.Needs(t, "ffmpeg")
	const markup = `</pre></bdi><script>alert(1)</script><img src=x>&amp;WWWWWWWWWWWWWWWWWWWW`
	home := t.TempDir()
	r := prepare(t, filepath.Join(home, "report"))
	run := r.fullRun(markup)
	video := run.Tests[0].Attempts[0].Failure.Evidence.Files.Video
	output, err := exec.Command("ffmpeg", "-f", "lavfi", "-i", "testsrc=s=64x48:d=0.2", "-pix_fmt", "yuv420p", video).CombinedOutput()
	require.NoError(t, err, "%s", output)
	r.write(run)

	file, err := os.Create(filepath.Join(home, "trace.html"))
	require.NoError(t, err)
	trace, err := pages.NewTrace(file, "vm")
	require.NoError(t, err)
	require.NoError(t, trace.Add(pages.TraceRow{
		Command: markup + "[command]", Note: markup + "[note]", Omitted: markup + "[omitted]", Failure: markup + "[failure]",
		Picture: &api.Picture{Data: []byte(read(t, r.picture("trace.png"))), Screen: api.Size{Width: 160, Height: 100}}, Marks: []api.Point{{X: 40, Y: 75}},
	}))
	require.NoError(t, trace.Close())
	require.NoError(t, file.Close())

	moved := filepath.Join(home, "moved #1 100% é")
	require.NoError(t, os.Rename(r.dir, moved))
	tab := chromium.Start(t).NewTab(t, 320, 800)
	check := func(path string, fields []string, want shown) {
		tab.Go((&url.URL{Scheme: "file", Path: path}).String())
		got := chromium.Eval[shown](tab, read(t, "testdata/inspect.js"))
		for _, field := range fields {
			assert.Contains(t, got.Text, markup+"["+field+"]")
		}
		got.Text = ""
		assert.Equal(t, want, got, path)
	}
	mark := [][2]int{{25, 75}}
	check(filepath.Join(moved, "index.html"), fields, shown{Pictures: []int{80, 80, 80, 80, 80, 80}, Videos: []int{64}, Marks: mark, Styled: true})
	check(file.Name(), []string{"command", "note", "omitted", "failure"}, shown{Pictures: []int{80}, Videos: []int{}, Marks: mark, Styled: true})
}
