package mac_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/standin"
	"tart-remote/internal/standin/spec"
	"tart-remote/internal/testkit"
	"tart-remote/pkg/api"
)

const (
	cacheDir  = standin.Home + "/tart-skills-cache"
	latestIDE = "ide/IIU-2026.1.10/IntelliJ IDEA.app"
)

// ideMac is a Mac whose release list is on its own loopback.
type ideMac struct {
	*standin.Mac
	site *standin.JetBrains
}

func newIDEMac(t *testing.T, options standin.Options) ideMac {
	mac := standin.New(t, options)
	return ideMac{mac, mac.ServeJetBrains()}
}

func (m ideMac) line(args string) string {
	return "TART_VM=demo TART_IDE_RELEASES=" + m.site.Releases + " ~/bin/tart-remote " + args
}

func (m ideMac) run(args string) testkit.Result { return m.SSH(m.line(args)) }

// cached lists the apps, the default first, by their paths in the cache.
func (m ideMac) cached(t *testing.T) []string {
	t.Helper()
	var status api.CacheStatus
	require.NoError(t, json.Unmarshal([]byte(m.run("cache-status --json").OK(t).Stdout), &status))
	for i, app := range status.IDEs {
		status.IDEs[i] = strings.TrimPrefix(app, cacheDir+"/")
	}
	return status.IDEs
}

func (m ideMac) requireTidyCache(t *testing.T) {
	t.Helper()
	require.NotContains(t, m.Run("cat /proc/mounts").OK(t).Stdout, "tart-skills-cache")
	require.False(t, m.Exists(cacheDir+"/.work"))
}

func (m ideMac) requireWholeIDE(t *testing.T) {
	t.Helper()
	require.Equal(t, []string{latestIDE}, m.cached(t))
	require.Len(t, m.ReadFile(cacheDir+"/"+latestIDE+"/Contents/lib/app.jar"), len("2026.1.10")<<15)
	m.requireTidyCache(t)
}

// fillAsPredecessor leaves an app, a lock and a half copy, as a killed tart-skills can.
func (m ideMac) fillAsPredecessor(t *testing.T, dir string) {
	m.WriteFile("~/old.tar", string(standin.IDEImage("IntelliJ IDEA CE.app", "IC", "2025.2.6")))
	m.Run(fmt.Sprintf(`mkdir -p %s/{.setup.lock,ide/.staging-123/IntelliJ.app} && tar -xf ~/old.tar -C %[1]s/ide 'IntelliJ IDEA CE.app'`, dir)).OK(t)
}

func TestCacheSetupDownloadsOnceAndThenNeedsNoNetwork(t *testing.T) {
	t.Parallel()
	mac := newIDEMac(t, standin.Options{})
	assert.Equal(t, "cache_dir="+cacheDir+"\nexists=no\nsize=0B\nide=none\n", mac.run("cache-status").OK(t).Stdout)
	assert.False(t, mac.Exists(cacheDir), "cache-status made the cache")

	assert.Empty(t, mac.run("cache-setup").OK(t).Stdout)

	mac.requireWholeIDE(t)
	assert.False(t, mac.Exists(cacheDir+"/"+latestIDE+"/"+spec.Quarantine))
	assert.Equal(t, "cache_dir="+cacheDir+"\nexists=yes\nsize=288.3K\nide="+cacheDir+"/"+latestIDE+"\n", mac.run("cache-status").OK(t).Stdout)
	requests := mac.site.Requests("")
	for _, args := range []string{"", "--ide iiu", "--ide ' IIU:2026.1.10 '"} {
		mac.run("cache-setup " + args).OK(t)
	}
	assert.Equal(t, requests, mac.site.Requests(""))
}

func TestVersionsAndProductsStandSideBySide(t *testing.T) {
	t.Parallel()
	mac := newIDEMac(t, standin.Options{HostMacOS: 27})
	mac.run("cache-setup --ide IIU:2026.1.2").OK(t)
	first, err := os.Stat(mac.Path(cacheDir + "/ide/IIU-2026.1.2"))
	require.NoError(t, err)

	for _, args := range []string{"--ide PCP", "--ide IIU:latest", "--ide IIU:LATEST", "--ide-url '" + mac.site.URL + "/IIU-2025.3-aarch64.dmg?token=hush'"} {
		assert.NotContains(t, mac.run("cache-setup "+args).OK(t).Stderr, "hush")
	}

	assert.Regexp(t, `^\[`+latestIDE+` ide/IIU-2026.1.2/IntelliJ IDEA.app ide/url-\w{12}/IntelliJ IDEA.app ide/PCP-2026.2/PyCharm.app\]$`, fmt.Sprint(mac.cached(t)))
	assert.Len(t, mac.site.Requests(".dmg"), 4)
	assert.Len(t, mac.site.Requests(".sha256"), 4)
	later, err := os.Stat(mac.Path(cacheDir + "/ide/IIU-2026.1.2"))
	require.NoError(t, err)
	assert.Equal(t, first.ModTime(), later.ModTime())
	mac.requireTidyCache(t)
}

func TestFiveCacheSetupsAtOnceMakeOneDownload(t *testing.T) {
	t.Parallel()
	mac := newIDEMac(t, standin.Options{})
	release := make(chan struct{})
	mac.site.Intercept(func(_ http.ResponseWriter, r *http.Request, _ []byte) bool {
		select {
		case <-release:
		case <-r.Context().Done():
		}
		return false
	})
	var setups []*testkit.Process
	for range 5 {
		setups = append(setups, testkit.Start(t, mac.SSHCommand(mac.line("cache-setup"))))
	}
	testkit.Eventually(t, "four wait for the fifth", func() bool {
		waiting := 0
		for _, setup := range setups {
			waiting += strings.Count(setup.Stderr(), "waiting for another command")
		}
		return waiting == 4
	})
	close(release)

	for _, setup := range setups {
		setup.Wait().OK(t)
	}
	assert.Len(t, mac.site.Requests(".dmg"), 1)
	mac.requireWholeIDE(t)
}

func TestAKilledDownloadIsResumed(t *testing.T) {
	t.Parallel()
	mac := newIDEMac(t, standin.Options{})
	mac.site.Intercept(func(w http.ResponseWriter, r *http.Request, file []byte) bool {
		if !strings.HasSuffix(r.URL.Path, ".dmg") {
			return false
		}
		_, _ = w.Write(file[:100_000])
		w.(http.Flusher).Flush()
		<-r.Context().Done()
		return true
	})
	setup := testkit.Start(t, mac.SSHCommand(mac.line("cache-setup")))
	testkit.Eventually(t, "the start has arrived", func() bool {
		part, err := os.Stat(mac.Path(cacheDir + "/.work/IIU-2026.1.10.dmg.part"))
		return err == nil && part.Size() == 100_000
	})
	mac.Signal("tart-remote cache-setup", syscall.SIGKILL)
	setup.Wait()
	mac.site.Intercept(nil)

	mac.run("cache-setup").OK(t)

	assert.Equal(t, []string{"/IIU-2026.1.10-aarch64.dmg", "/IIU-2026.1.10-aarch64.dmg bytes=100000-"}, mac.site.Requests(".dmg"))
	mac.requireWholeIDE(t)
}

func TestAKillWhileUnpackingLeavesNothingInTheWay(t *testing.T) {
	t.Parallel()
	// Each tool does some of its work and then stays, as the orphan of a killed run would.
	for name, test := range map[string]struct {
		tool, script string
		signal       syscall.Signal
	}{
		"mounted":     {"hdiutil", `/usr/bin/hdiutil "$@"`, syscall.SIGKILL},
		"half copied": {"ditto", `mkdir -p "$2/Contents"; cd "$1"`, syscall.SIGKILL},
		"published":   {"hdiutil", `[ "$1" = detach ] || exec /usr/bin/hdiutil "$@"`, syscall.SIGKILL},
		"interrupted": {"ditto", `mkdir -p "$2/Contents"`, syscall.SIGINT},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mac := newIDEMac(t, standin.Options{})
			mac.WriteFile("~/slow/"+test.tool, "#!/bin/sh\n"+test.script+"\ntouch ~/paused\nexec sleep 600\n")
			setup := testkit.Start(t, mac.SSHCommand("chmod +x ~/slow/*; PATH=~/slow:$PATH "+mac.line("cache-setup")))
			testkit.Eventually(t, test.tool+" has paused", func() bool { return mac.Exists("~/paused") })
			mac.Signal("tart-remote cache-setup", test.signal)
			setup.Wait()
			if name != "published" {
				assert.Empty(t, mac.cached(t))
			}
			if test.signal == syscall.SIGINT {
				assert.NotContains(t, mac.Run("cat /proc/mounts").Stdout, "tart-skills-cache")
			}

			assert.NotContains(t, mac.run("cache-setup").OK(t).Stderr, "waiting")

			mac.requireWholeIDE(t)
			assert.Len(t, mac.site.Requests(".dmg"), 1)
		})
	}
}

func TestThePredecessorsCacheIsUsedAsItIs(t *testing.T) {
	t.Parallel()
	mac := newIDEMac(t, standin.Options{})
	mac.fillAsPredecessor(t, cacheDir)
	before := mac.Run("find " + cacheDir).OK(t).Stdout

	mac.run("cache-setup").OK(t)
	mac.run("cache-setup --ide IIC").OK(t)

	assert.Empty(t, mac.site.Requests(""))
	assert.Equal(t, before, mac.Run("find "+cacheDir).OK(t).Stdout)
	mac.run("cache-setup --ide IIU").OK(t)
	assert.Equal(t, []string{latestIDE, "ide/IntelliJ IDEA CE.app"}, mac.cached(t))
}

func TestCacheSetupRefusesWhatItCannotTrustAndKeepsNothing(t *testing.T) {
	t.Parallel()
	mac := newIDEMac(t, standin.Options{})
	for _, test := range []struct {
		args string
		// The site answers with body at paths that end with suffix.
		suffix, body string
		code         int
		says         string
	}{
		{args: "--ide ../x", code: 2, says: "is not a JetBrains product code"},
		{args: "--ide IIU:../../x", code: 2, says: "is not a JetBrains product code"},
		{args: "--ide-url idea.dmg", code: 2, says: "is not a URL"},
		{args: "--ide IIU --ide-url " + mac.site.URL, code: 2, says: "give only one"},
		{args: "--ide XYZ", code: 1, says: "no product with the code XYZ"},
		{args: "--ide IIU:1999", code: 1, says: "2026.1.10, 2026.1.2, 2025.3"},
		{args: "--cache-dir /etc/cache", code: 1, says: "TART_CACHE_DIR"},
		{args: "--ide-url " + mac.site.URL + "/gone.dmg", code: 1, says: "404 Not Found"},
		{args: "--ide-url " + mac.site.URL + "/page.dmg", suffix: ".dmg", body: "<html>", code: 1, says: "image not recognized"},
		{suffix: "/releases", body: "<html>", code: 1, says: "TART_IDE_RELEASES"},
		{suffix: "/releases", body: `{"IIU": [{"version": "../x", "downloads": {"macM1": {"link": "x"}}}]}`, code: 1, says: "no IIU for Apple Silicon"},
		{suffix: ".sha256", body: "<html>", code: 1, says: "cannot get the checksum"},
		{suffix: ".dmg", body: string(standin.IDEImage("Other.app", "IU", "1")), code: 1, says: "but the published one is"},
	} {
		mac.site.Intercept(func(w http.ResponseWriter, r *http.Request, _ []byte) bool {
			answered := test.suffix != "" && strings.HasSuffix(r.URL.Path, test.suffix)
			if answered {
				fmt.Fprint(w, test.body)
			}
			return answered
		})

		mac.run("cache-setup "+test.args).Exits(t, test.code, test.says)

		assert.Empty(t, mac.Run("find "+cacheDir+" -type f").Stdout, test.says)
	}
}
