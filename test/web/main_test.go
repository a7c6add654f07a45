// Package web_test uses the page of `view --web` in a real Chromium, on the native desktop.
// With TEST_PICTURES=FOLDER it saves a screenshot of each state of the page.
package web_test

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/apps"
	"tart-remote/internal/testkit/chromium"
	"tart-remote/internal/testkit/native"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/label"
)

func TestMain(m *testing.M) { testkit.RunParallel(m, 2) }

var screen = api.Size{Width: native.Width, Height: native.Height}

// serve starts `view --web`, and returns the page's address.
func serve(t *testing.T, vm testkit.VM, flags ...string) string {
	t.Helper()
	return chromium.AddressOf(t, vm.In(t).Start(append([]string{"view", "--web"}, flags...)...))
}

// watch opens a page, and waits until it shows the screen.
func watch(t *testing.T, browser *chromium.Browser, url string) chromium.Viewer {
	t.Helper()
	page := browser.OpenViewer(t, url, screen)
	page.AwaitScreen()
	return page
}

// centreOf is where a person sees a control. It takes the first of several.
func centreOf(vm testkit.VM, name string, role api.Role) (centre api.Point) {
	vm.T.Helper()
	apps.Await(vm.T, name+" shows", true, func() bool {
		var listing api.Listing
		require.NoError(vm.T, json.Unmarshal([]byte(vm.Run("elements", "--json").OK(vm.T).Stdout), &listing))
		i := slices.IndexFunc(listing.Elements, func(e api.Element) bool { return label.Equal(e.Label, name) && (role == "" || e.Role == role) })
		if i >= 0 {
			centre = listing.Elements[i].Frame.Centre()
		}
		return i >= 0
	})
	return centre
}
