package standin_test

import (
	"fmt"
	"image"
	"image/color"
	"os/exec"
	"strings"
	"testing"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"tart-remote/internal/standin"
	"tart-remote/internal/standin/screen"
	"tart-remote/internal/standin/spec"
	"tart-remote/internal/testkit"
)

const cliclick = "/opt/homebrew/bin/cliclick "

func jxa(script string) string { return "osascript -l JavaScript -e " + shellescape.Quote(script) }

func capture(t *testing.T, guest *standin.Guest) image.Image {
	t.Helper()
	return testkit.PNG(t, guest.Run("screencapture -x shot.png && cat shot.png").OK(t).Stdout)
}

func colourAt(picture image.Image, at image.Point) color.Color {
	return color.RGBAModel.Convert(picture.At(at.X, at.Y))
}

func TestTheGuestsSSHAllowsAPasswordAndTenSessions(t *testing.T) {
	guest := newMac(t, standin.Options{}).Boot("x")
	conn, err := guest.Dial("127.0.0.1:22")
	require.NoError(t, err)
	transport, channels, requests, err := ssh.NewClientConn(conn, "guest",
		&ssh.ClientConfig{User: "admin", Auth: []ssh.AuthMethod{ssh.Password("admin")}, HostKeyCallback: ssh.InsecureIgnoreHostKey()})
	require.NoError(t, err)
	client := ssh.NewClient(transport, channels, requests)
	defer client.Close()
	var session *ssh.Session
	for range 10 {
		session, err = client.NewSession()
		require.NoError(t, err)
	}
	_, err = client.NewSession()
	require.Error(t, err)
	out, err := session.CombinedOutput("uname -sm; sudo -n id -u; whence brew || echo no brew")
	require.NoError(t, err)
	assert.Equal(t, "Darwin arm64\n0\nno brew\n", string(out))
}

func TestCliclickSkipsCharactersAndStopsHalfway(t *testing.T) {
	guest := newMac(t, standin.Options{}).Boot("x")
	guest.Run(cliclick+"-V").Exits(t, 127)
	guest.Run("/opt/homebrew/bin/brew install cliclick").OK(t)
	guest.Run(cliclick+"'t:Aé\n!'").Exits(t, 0, "Unable to get key code for é")
	assert.Equal(t, "A!", guest.Text())
	guest.Run(cliclick+"kd:cmd kp:a ku:cmd").Exits(t, 1, "Invalid key")
	assert.Equal(t, []string{"cmd"}, guest.Held())

	guest.Run(cliclick + "ku:cmd m:100,100 dc:+5,-5").OK(t)
	click := standin.Event{Kind: spec.Down, X: 105, Y: 95, Button: "left", Clicks: 1, App: screen.Editor}
	second := click
	second.Clicks = 2
	assert.Equal(t, []standin.Event{click, second}, guest.Events(spec.Down))
}

func TestWithoutGrantsToolsExitZeroAndDoNothing(t *testing.T) {
	guest := newMac(t, standin.Options{NoGrants: true, Cliclick: true, MacOS: 15}).Boot("x")
	guest.Run(cliclick+"c:100,100").Exits(t, 0, "Accessibility privileges not enabled")
	assert.Empty(t, guest.Events(spec.Down))
	assert.NotEqual(t, screen.MarkerColour, colourAt(capture(t, guest), screen.Marker.Min), "only the wallpaper is captured")

	guest.Run(`sudo sqlite3 '/Library/Application Support/com.apple.TCC/TCC.db' "INSERT INTO access
		(service, client, client_type, auth_value, auth_reason, auth_version)
		VALUES ('kTCCServiceScreenCapture', '/usr/libexec/sshd-keygen-wrapper', 1, 2, 0, 1)"`).OK(t)
	assert.Equal(t, screen.MarkerColour, colourAt(capture(t, guest), screen.Marker.Min))
}

func TestSIPAndMacOS27KeepTheirTCCDatabasesAway(t *testing.T) {
	guest := newMac(t, standin.Options{NoGrants: true, SIP: true, MacOS: 27}).Boot("x")
	guest.Run(`sudo sqlite3 '/Library/Application Support/com.apple.TCC/TCC.db' 'DELETE FROM access'`).Exits(t, 8, "readonly")
	assert.False(t, guest.Exists("~/Library/Application Support/com.apple.TCC/TCC.db"))
	testkit.Eventually(t, "tccd runs", func() bool { return guest.Run("pgrep -x -U 501 tccd").Code == 0 })
	columns := guest.Run(`sqlite3 "$(sudo lsof -a -u 501 -c tccd -Fn | sed -n 's/^n\(.*TCC.db\)$/\1/p')" 'PRAGMA table_info(access)'`).OK(t)
	assert.Equal(t, 19, strings.Count(columns.Stdout, "\n"))
	guest.Run("screencapture -x -R 0,0,9,9 shot.png").Exits(t, 1, "could not create image from rect")
	assert.Empty(t, guest.ReadFile("~/shot.png"))
}

func TestScreencaptureHasItsSilentFailures(t *testing.T) {
	guest := newMac(t, standin.Options{Retina: true, MacOS: 26}).Boot("x")
	picture := capture(t, guest)
	assert.Equal(t, image.Pt(2048, 1536), picture.Bounds().Size(), "macOS 26 ignores `tart set --display`")
	assert.Equal(t, screen.MarkerColour, colourAt(picture, screen.Marker.Min.Mul(2)))
	small := guest.Run("sips -Z 512 -s format png shot.png --out small.png && cat small.png").OK(t)
	assert.Equal(t, image.Pt(512, 384), testkit.PNG(t, small.Stdout).Bounds().Size())

	guest.Run("screencapture -x .hidden.png").Exits(t, 0, "cannot write file")
	assert.False(t, guest.Exists("~/.hidden.png"))
	guest.Run("pmset displaysleepnow").OK(t)
	assert.Equal(t, color.RGBA{A: 0xff}, colourAt(capture(t, guest), image.Pt(200, 200)))
}

func TestThePickerAlertIsSilencedOnlyBehindReplaydsBack(t *testing.T) {
	t.Parallel()
	const approve = `defaults write ~/Library/Group\ Containers/group.com.apple.replayd/ScreenCaptureApprovals.plist ` +
		`/usr/libexec/sshd-keygen-wrapper -dict kScreenCaptureApprovalLastUsed -date '3024-01-01 00:00:00 +0000'`
	for signal, alerts := range map[string]int{"TERM": 1, "KILL": 0} {
		t.Run(signal, func(t *testing.T) {
			guest := newMac(t, standin.Options{}).Boot("x")
			guest.Run(approve + " && pkill -" + signal + " -x replayd && while pgrep -x replayd; do sleep 0.01; done").OK(t)
			testkit.Eventually(t, "replayd is back", guest.LoggedIn)
			capture(t, guest)
			assert.Len(t, guest.Alerts(), alerts)
		})
	}
}

func TestAMovieEndsAtItsLastChangeAndHasItsIndexLast(t *testing.T) {
	guest := newMac(t, standin.Options{Cliclick: true}).Boot("x")
	probe := func(file string) (frames int, seconds float64) {
		out := testkit.Run(t, exec.Command("ffprobe", "-v", "error", "-show_entries", "stream=codec_name,duration,nb_frames", "-of", "csv=p=0", guest.Path(file)))
		_, err := fmt.Sscanf(out.OK(t).Line(), "h264,%f,%d", &seconds, &frames)
		require.NoError(t, err, "%s", out)
		return frames, seconds
	}
	guest.Run("screencapture -v still.mov </dev/null").OK(t)
	frames, seconds := probe("~/still.mov")
	assert.Equal(t, 1, frames)
	assert.Less(t, seconds, 0.1)
	guest.Run("screencapture -v still.mov </dev/null").Exits(t, 1, "Failed to save to final location")

	const begun = "until [ -n \"$(find /System/Control -name '*.png')\" ]; do sleep 0.05; done; "
	guest.Run("{ " + begun + cliclick + "t:abc; echo; } | screencapture -v typed.mov").OK(t)
	frames, _ = probe("~/typed.mov")
	assert.Greater(t, frames, 1)
	movie := guest.ReadFile("~/typed.mov")
	assert.Equal(t, "ftypqt  ", movie[4:12])
	assert.Greater(t, strings.LastIndex(movie, "moov"), strings.Index(movie, "mdat"))

	guest.Run("{ "+begun+"pkill -INT -x screencapture; } | screencapture -V 600 cut.mov").Exits(t, 130)
	assert.False(t, guest.Exists("~/cut.mov"))
}

func TestTheClipboardNeedsALocaleAndIsReadLate(t *testing.T) {
	guest := newMac(t, standin.Options{Cliclick: true, PasteDelay: time.Hour}).Boot("x")
	guest.Run("printf é | pbcopy").OK(t)
	assert.Equal(t, "√©", guest.Desktop().Clipboard)
	guest.Run("printf é | LC_ALL=en_US.UTF-8 pbcopy").OK(t)
	assert.Equal(t, "é", guest.Desktop().Clipboard)
	guest.Run(cliclick + "kd:cmd t:v ku:cmd").OK(t)
	assert.Empty(t, guest.Events(spec.Paste))
}

func TestAPosterThatExitsAtOnceLosesItsEvents(t *testing.T) {
	guest := newMac(t, standin.Options{Cliclick: true, GrantCheck: time.Hour}).Boot("x")
	guest.Run(cliclick + "kp:return").OK(t)
	assert.Empty(t, guest.Events(spec.KeyDown))
}

func TestTheBridgeIsAsAwkwardAsTheRealOne(t *testing.T) {
	guest := newMac(t, standin.Options{Retina: true}).Boot("x")
	const graphics = `ObjC.import("CoreGraphics");`
	guest.Run(jxa(`$.CGMainDisplayID()`)).Exits(t, 1, "execution error")
	guest.Run(jxa(graphics+`$.CGPreflightScreenCaptureAccess()`)).Exits(t, 1, "execution error")
	guest.Run(jxa(graphics+`$.CGEventCreateScrollWheelEvent(null, 1, 2, 1, 1)`)).Exits(t, 70, "does not model")
	assert.Equal(t, "10241", guest.Run(jxa(graphics+`$.CGDisplayModeGetWidth($.CGDisplayCopyDisplayMode(1)) + 1`)).OK(t).Line(), "64 bits come as text")

	setLastMode := func(scope int) screen.Mode {
		guest.Run(jxa(graphics + fmt.Sprintf(`const modes = ObjC.castRefToObject($.CGDisplayCopyAllDisplayModes(1, null)), config = Ref();
			$.CGBeginDisplayConfiguration(config);
			$.CGConfigureDisplayWithDisplayMode(config[0], 1, modes.objectAtIndex(modes.count - 1), null);
			$.CGCompleteDisplayConfiguration(config[0], %d)`, scope))).OK(t)
		return guest.Desktop().Mode
	}
	assert.Equal(t, screen.Mode{Width: 1024, Height: 768, Scale: 2}, setLastMode(0), "a mode for the app alone ends with it")
	assert.Equal(t, screen.Mode{Width: 1600, Height: 900, Scale: 1}, setLastMode(2), "2x modes are listed only on request")

	guest.Run(jxa(graphics + `const event = $.CGEventCreateKeyboardEvent(null, 0, false); $.CGEventSetFlags(event, 1 << 20); $.CGEventPost(0, event)`)).OK(t)
	assert.Equal(t, []string{"cmd"}, guest.Held(), "a flag without its key sticks")
}

func TestOpenFindsAppsByNameOnlyInTheUsualFolders(t *testing.T) {
	guest := newMac(t, standin.Options{}).Boot("x")
	guest.WriteFile("~/Far.app/Contents/MacOS/Far", "#!/bin/sh\necho \"$STANDIN_SESSION $1\" >/tmp/ran\n")
	guest.Run("chmod +x Far.app/Contents/MacOS/Far; open -a Far").Exits(t, 1, "Unable to find application named 'Far'")
	guest.Run("open -a ~/Far.app Desktop; until [ -s /tmp/ran ]; do sleep 0.05; done").OK(t)
	assert.Equal(t, "Aqua /Users/admin/Desktop\n", guest.ReadFile("/tmp/ran"))
	guest.Run("echo note >note.txt; open note.txt").OK(t)
	testkit.Eventually(t, "TextEdit shows the file", func() bool { return guest.Text() == "note\n" })
}

func TestInputToALockedScreenSucceedsAndReachesNoApp(t *testing.T) {
	t.Parallel()
	g := standin.New(t, standin.Options{NoTartRemote: true, Cliclick: true}).Boot("x")
	assert.NotContains(t, g.Run("ioreg -n Root -d1").OK(t).Stdout, "CGSSessionScreenIsLocked")

	g.Lock(true)
	g.Run("/opt/homebrew/bin/cliclick t:a w:1").OK(t)

	assert.Empty(t, g.Text())
	assert.Equal(t, screen.LockScreen, g.Events(spec.KeyDown)[0].App)
	assert.Contains(t, g.Run("ioreg -n Root -d1").OK(t).Stdout, `"CGSSessionScreenIsLocked"=Yes`)
	g.SwitchUser(spec.OtherUser)
	assert.Equal(t, spec.OtherUser, g.Run("stat -f %Su /dev/console").OK(t).Line())
}
