package ide

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/standin"
	"tart-remote/internal/standin/spec"
	"tart-remote/internal/testkit"
	"tart-remote/pkg/api"
	"tart-remote/pkg/guest"
)

const (
	copies     = spec.GuestHome + "/" + vmCopies
	latestApp  = copies + "/IIU-2026.1.10/IntelliJ IDEA.app"
	latestDMG  = "/IIU-2026.1.10-aarch64.dmg"
	ideProgram = "/Contents/MacOS/idea"
)

// cacheless is a stand-in guest with no shared folder. site is what it reaches, and
// callerSite what the test's process reaches at the same URL.
type cacheless struct {
	*standin.Guest
	t                *testing.T
	site, callerSite *standin.JetBrains
	conn             *guest.Conn

	mu     sync.Mutex
	events []api.Event
}

func newCacheless(t *testing.T, options standin.Options) *cacheless {
	t.Helper()
	t.Parallel()
	options.NoTartRemote = true
	c := &cacheless{Guest: standin.New(t, options).Boot("x"), t: t}
	c.site, c.callerSite = c.ServeJetBrainsToBoth()
	c.conn = c.connect()
	return c
}

func (c *cacheless) connect() *guest.Conn {
	endpoint := guest.Direct(c.ExposeSSH(), "admin", "admin")
	conn := guest.New(guest.Config{Connect: func(context.Context) (guest.Endpoint, error) { return endpoint, nil }})
	c.t.Cleanup(func() { conn.Close() })
	require.NoError(c.t, conn.Await(c.t.Context()))
	return conn
}

func (c *cacheless) startOver(ctx context.Context, conn *guest.Conn, ide api.IDE) error {
	ide.Releases = c.site.Releases
	return Start(api.WithReporter(ctx, func(event api.Event) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.events = append(c.events, event)
	}), conn, "", api.IDELaunch{IDE: ide}, false)
}

func (c *cacheless) start(ide api.IDE) error { return c.startOver(c.t.Context(), c.conn, ide) }

func (c *cacheless) reported(text string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(c.events, func(event api.Event) bool { return strings.HasPrefix(event.Message, text) })
}

// launches checks which app comes to the front, and quits it.
func (c *cacheless) launches(ide api.IDE, app string) {
	c.t.Helper()
	require.NoError(c.t, c.start(ide))
	desktop := c.Desktop()
	assert.Equal(c.t, app+ideProgram, desktop.Focused().Command[0])
	c.Signal(ideProgram, syscall.SIGKILL)
	testkit.Eventually(c.t, "the IDE has quit", func() bool { return len(c.Find(ideProgram)) == 0 })
}

// holdsOnly checks that the guest has these builds, and no download, mount or process besides.
func (c *cacheless) holdsOnly(builds ...string) {
	c.t.Helper()
	assert.ElementsMatch(c.t, append(builds, ".lock"), strings.Fields(c.Run("ls -A "+copies).OK(c.t).Stdout))
	assert.NotContains(c.t, c.Run("cat /proc/mounts").OK(c.t).Stdout, copies)
	assert.Empty(c.t, slices.Concat(c.Find("curl"), c.Find("perl")))
}

// stall makes the guest's downloads stop half way, until resume is called.
func (c *cacheless) stall() (resume func()) {
	resumed := make(chan struct{})
	c.site.Intercept(func(w http.ResponseWriter, r *http.Request, file []byte) bool {
		_, _ = w.Write(file[:len(file)/2])
		_ = http.NewResponseController(w).Flush()
		select {
		case <-resumed:
			_, _ = w.Write(file[len(file)/2:])
		case <-r.Context().Done():
		}
		return true
	})
	return func() { close(resumed) }
}

// startStalled returns once a download shows progress.
func (c *cacheless) startStalled(ctx context.Context, ide api.IDE) <-chan error {
	c.events = nil
	result := make(chan error, 1)
	go func() { result <- c.startOver(ctx, c.conn, ide) }()
	testkit.Eventually(c.t, "the download shows progress", func() bool { return c.reported("downloading ") })
	return result
}

func TestAGuestWithNoCacheDownloadsEachIDEOnce(t *testing.T) {
	c := newCacheless(t, standin.Options{})
	c.WriteFile("~/ce.tar", string(standin.IDEImage("IntelliJ IDEA CE.app", "IC", "2025.2")))
	c.Run("tar -xf ~/ce.tar -C /Applications 'IntelliJ IDEA CE.app'").OK(t)
	c.launches(api.IDE{}, "/Applications/IntelliJ IDEA CE.app")
	assert.Empty(t, slices.Concat(c.site.Requests(""), c.callerSite.Requests("")))
	c.Run("rm -r /Applications/IntelliJ*").OK(t)

	c.launches(api.IDE{}, latestApp)
	assert.Equal(t, []string{latestDMG}, c.site.Requests(""))
	assert.Equal(t, []string{"/products/releases", latestDMG + ".sha256"}, c.callerSite.Requests(""))
	assert.Equal(t, strings.Repeat("2026.1.10", 1<<15), c.ReadFile(latestApp+"/Contents/lib/app.jar"))
	assert.False(t, c.Exists(latestApp+"/"+spec.Quarantine))

	older := api.IDE{Code: "IIU", Version: "2025.3"}
	c.launches(older, copies+"/IIU-2025.3/IntelliJ IDEA.app")
	asked := len(c.callerSite.Requests(""))
	c.launches(older, copies+"/IIU-2025.3/IntelliJ IDEA.app")
	c.launches(api.IDE{}, latestApp)
	assert.Len(t, c.callerSite.Requests(""), asked, "an IDE that is there needs no network")
	c.launches(api.IDE{Code: "IIU", Version: api.LatestIDE}, latestApp)
	assert.Len(t, c.site.Requests(""), 2)
	c.holdsOnly("IIU-2026.1.10", "IIU-2025.3")
}

func TestAURLReachesTheServerAsItIsAndNoCommandLine(t *testing.T) {
	c := newCacheless(t, standin.Options{MacOS: 27}) // whose hdiutil cannot detach
	const (
		query = `token=s3cret"\n$(id)'[1-2]{a,b}`
		app   = `It's "my" $(IDE).app`
	)
	c.site.Intercept(func(w http.ResponseWriter, r *http.Request, _ []byte) bool {
		if r.URL.Path == "/own.dmg" {
			assert.Equal(t, query, r.URL.RawQuery)
			assert.NotEmpty(t, c.Find("curl"))
			assert.Empty(t, c.Find("s3cret"))
			http.Redirect(w, r, "/moved.dmg", http.StatusFound)
		} else {
			_, _ = w.Write(standin.IDEImage(app, "IU", "2026.1"))
		}
		return true
	})
	own := api.IDE{URL: c.site.URL + "/own.dmg?" + query}

	require.NoError(t, c.start(own))
	require.NoError(t, c.start(own))

	build := c.Run("ls " + copies).OK(t).Line()
	desktop := c.Desktop()
	assert.Equal(t, copies+"/"+build+"/"+app+ideProgram, desktop.Focused().Command[0])
	assert.Equal(t, []string{"/own.dmg", "/moved.dmg"}, c.site.Requests(""))
	assert.True(t, c.reported("own.dmg has no published checksum"))
	for _, event := range c.events {
		assert.NotContains(t, event.String(), "s3cret")
	}
	c.holdsOnly(build)
}

func TestAFailedDownloadLeavesNothingInTheGuest(t *testing.T) {
	c := newCacheless(t, standin.Options{})
	send := func(content []byte) {
		c.site.Intercept(func(w http.ResponseWriter, _ *http.Request, _ []byte) bool {
			_, _ = w.Write(content)
			return true
		})
	}
	fails := func(ide api.IDE, message, fix string) {
		t.Helper()
		err := c.start(ide)
		require.ErrorContains(t, err, message)
		assert.Contains(t, api.AsError(err).Fix, fix)
		c.holdsOnly()
	}
	unlisted := api.IDE{URL: c.site.URL + "/own.dmg"}

	fails(unlisted, "404", "the guest's network")
	send(standin.IDEImage("IntelliJ IDEA.app", "IU", "1.0"))
	fails(api.IDE{}, "download of IIU 2026.1.10 is damaged", "run the command again")
	send([]byte("<html>"))
	fails(unlisted, "image not recognized", ".dmg")
	assert.Len(t, c.Calls("hdiutil"), 1, "the damaged image was not mounted")
	send(standin.IDEImage("Documents", "IU", "1.0"))
	fails(unlisted, "exactly one app, and has 0", "")
	fails(api.IDE{URL: "file://" + t.TempDir() + "/own.dmg"}, "no shared cache", "https://")

	// Only the caller has a server at this URL.
	elsewhere := httptest.NewServer(http.NotFoundHandler())
	defer elsewhere.Close()
	fails(api.IDE{URL: elsewhere.URL + "/own.dmg?s3cret"}, "the guest cannot download "+elsewhere.URL+"/own.dmg: curl: (7)", "/Applications")
}

func TestAnInterruptedDownloadIsRemoved(t *testing.T) {
	c := newCacheless(t, standin.Options{})
	c.stall()
	ctx, interrupt := context.WithCancel(t.Context())
	result := c.startStalled(ctx, api.IDE{})
	interrupt()
	require.ErrorIs(t, <-result, context.Canceled)
	c.holdsOnly()

	result = c.startStalled(t.Context(), api.IDE{})
	require.NoError(t, c.conn.Close())
	require.ErrorIs(t, <-result, guest.ErrLost)
	c.site.Intercept(nil)
	c.launches(api.IDE{}, latestApp)
	testkit.Eventually(t, "the lost connection's curl has ended", func() bool { return len(c.Find("curl")) == 0 })
	c.holdsOnly("IIU-2026.1.10")

	// As after a kill between publishing and ejecting.
	c.WriteFile(copies+"/.work/old/image.dmg", string(standin.IDEImage("IntelliJ IDEA.app", "IU", "1.0")))
	c.Run("cd " + copies + "/.work/old && mkdir mount && hdiutil attach -mountpoint $PWD/mount image.dmg").OK(t)
	require.Contains(t, c.Run("cat /proc/mounts").OK(t).Stdout, copies)
	c.launches(api.IDE{}, latestApp)
	c.holdsOnly("IIU-2026.1.10")
}

func TestTwoCallersShareOneDownload(t *testing.T) {
	c := newCacheless(t, standin.Options{})
	resume, other := c.stall(), c.connect()
	first, second := c.startStalled(t.Context(), api.IDE{}), make(chan error, 1)
	go func() { second <- c.startOver(t.Context(), other, api.IDE{}) }()
	testkit.Eventually(t, "the second waits", func() bool { return c.reported("waiting for another command") })
	assert.False(t, c.Exists(latestApp))

	resume()

	require.NoError(t, <-first)
	require.NoError(t, <-second)
	assert.Equal(t, []string{latestDMG}, c.site.Requests(""))
	c.holdsOnly("IIU-2026.1.10")
}
