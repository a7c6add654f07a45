package chromium

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/pkg/api"
)

// AddressOf waits until `view --web` or `run --web` has printed its page's address.
func AddressOf(t testing.TB, server *testkit.Process) (url string) {
	t.Helper()
	testkit.Eventually(t, "the address is printed", func() bool {
		wasRunning := server.Running()
		url = regexp.MustCompile(`http://127\.0\.0\.1:\d+/#token=\w+`).FindString(server.Stdout() + server.Stderr())
		require.True(t, url != "" || wasRunning, server.Stderr())
		return url != ""
	})
	return url
}

// Viewer is a tab with the page of `view --web`.
type Viewer struct {
	*Tab
	// Screen is the guest's size, which the test gives.
	Screen api.Size
}

// OpenViewer opens the page. At the end of the test it requires that no script has failed, and closes the tab.
func (b *Browser) OpenViewer(t testing.TB, url string, screen api.Size) Viewer {
	t.Helper()
	v := Viewer{b.NewTab(t, 1440, 860), screen}
	v.Go(url)
	t.Cleanup(func() {
		if v.target != "" {
			assert.Empty(t, Eval[[]string](v.Tab, "witness.errors"))
		}
		v.Close()
	})
	return v
}

// AwaitScreen waits until the guest's screen shows, and nothing covers it.
func (v Viewer) AwaitScreen() {
	v.T.Helper()
	v.Await(`witness.shown("canvas")?.width > 1 && !witness.shown("#outage")`)
}

// At is the middle of a point of the guest's screen.
func (v Viewer) At(x, y int) Place {
	return Eval[Place](v.Tab, fmt.Sprintf(`{
		const box = document.querySelector("canvas").getBoundingClientRect();
		({X: box.x + (%d + 0.5) * box.width / %d, Y: box.y + (%d + 0.5) * box.height / %d})
	}`, x, v.Screen.Width, y, v.Screen.Height))
}

// ClickOn clicks a point of the guest's screen.
func (v Viewer) ClickOn(at api.Point) { v.ClickAt(v.At(at.X, at.Y), Left, 1, 0) }
