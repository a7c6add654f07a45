package provision

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/stock"
	"tart-remote/pkg/guest"
)

var (
	//go:embed scripts/preferences.sh
	preferencesScript string
	//go:embed scripts/stay-awake.sh
	stayAwakeScript string
	//go:embed scripts/no-reopening.sh
	noReopeningScript string
	//go:embed scripts/no-notices.sh
	noNoticesScript string
)

// mac is the steps of a macOS guest.
type mac struct {
	*Provisioner
	system guest.System
}

// bootSteps make a desktop usable. A capture before the alert is dealt with
// would raise it, so the order matters.
func (m mac) bootSteps() []step {
	return []step{
		{name: "login", run: m.awaitLogin},
		{name: "SSH permissions", run: m.grantSSH},
		{name: "no screen capture alert", run: m.approveSSHCapture, optional: true},
		{name: displayStep, run: m.setDisplaySize, optional: !m.SizesDisplay || m.displayIsDefault()},
		{name: "capture", run: m.awaitPicture},
	}
}

func (m mac) allSteps() []step {
	return []step{
		{name: "login", run: m.awaitLogin},
		{name: "SSH permissions", run: m.grantSSH},
		{name: "automation permissions", run: m.grantSSHAutomation, optional: true},
		{name: "no screen capture alert", run: m.approveSSHCapture, optional: true},
		{name: displayStep, run: m.setDisplaySize, optional: m.displayIsDefault()},
		{name: "no sleep", run: m.disableSleep, optional: true},
		{name: "preferences", run: m.scriptStep(guest.Script{Text: preferencesScript}), optional: true},
		{name: "no notices", run: m.scriptStep(guest.Script{Text: noNoticesScript, Args: []string{"updates"}}), optional: true},
		{name: "no reopened apps", run: m.scriptStep(guest.Script{Text: noReopeningScript}), optional: true},
		{name: "cliclick", run: m.installCliclick},
		{name: "capture", run: m.awaitPicture},
		{name: "input", run: m.proveInput},
		{name: "OCR", run: m.warmUpOCR, optional: true},
	}
}

// SSH answers before the login has ended.
const loginScript = `
console=$(stat -f %Su /dev/console) || exit
[ "$console" = "$1" ] || { echo "$1 is not logged in: the console belongs to $console" >&2; exit 1; }
for app in Dock Finder; do
	pgrep -x -u "$1" $app >/dev/null || { echo "$app is not running" >&2; exit 1; }
done`

func (m mac) awaitLogin(ctx context.Context) error {
	fix := fmt.Sprintf("use an image that logs %s in by itself, such as %s", m.system.User, api.DefaultImage)
	return await(ctx, "the desktop session", fix, func(ctx context.Context) error {
		return scriptError(m.Guest.Run(ctx, guest.Script{Text: loginScript, Args: []string{m.system.User}}))
	})
}

func (m mac) approveSSHCapture(ctx context.Context) error {
	changed, err := stock.ApproveSSH(ctx, m.Guest)
	m.reportApproval(ctx, changed, "over SSH")
	return err
}

func (m mac) reportApproval(ctx context.Context, changed bool, whose string) {
	if changed {
		m.reportChanges(ctx, "turned off the alert about screen capture "+whose+" (ScreenCaptureApprovals.plist in ~/Library/Group Containers/group.com.apple.replayd)")
	}
}

func (m mac) warmUpOCR(ctx context.Context) error { return stock.WarmUpOCR(ctx, m.Guest) }

// disableSleep needs sudo only if there is something to change.
func (m mac) disableSleep(ctx context.Context) error {
	if m.run(ctx, stayAwakeScript, "check") == nil {
		return nil
	}
	return m.scriptStep(guest.Script{Text: stayAwakeScript, Root: true})(ctx)
}

// setDisplaySize undoes the guest's own choice: macOS 26 boots at 1024x768 whatever
// Tart was told.
func (m mac) setDisplaySize(ctx context.Context) error {
	want := m.wantedDisplay()
	hasSize := func(ctx context.Context) error {
		session, err := stock.Inspect(ctx, m.Guest)
		if err == nil && session.Screen != want {
			return fmt.Errorf("the display is %s", session.Screen)
		}
		return err
	}
	if want == (api.Size{}) || hasSize(ctx) == nil {
		return nil
	}
	if stock.Recording(ctx, m.Guest) {
		return m.keepSizeForRecording(ctx)
	}
	if err := stock.Resize(ctx, m.Guest, want); err != nil {
		return m.withDisplayFix(err)
	}
	return m.awaitDisplay(ctx, hasSize)
}

const (
	cliclickScript = `
command -v cliclick >/dev/null && exit
command -v brew >/dev/null || { echo "the guest has no Homebrew" >&2; exit 1; }
HOMEBREW_NO_AUTO_UPDATE=1 HOMEBREW_NO_INSTALL_CLEANUP=1 brew install cliclick >/dev/null && cliclick -V >/dev/null &&
	echo 'installed cliclick with Homebrew'`
	installLimit = 10 * time.Minute
)

// installCliclick fails only if input cannot do without it.
func (m mac) installCliclick(ctx context.Context) error {
	err := m.scriptStep(guest.Script{Text: cliclickScript, Timeout: installLimit})(ctx)
	if err == nil || ctx.Err() != nil || errors.Is(err, guest.ErrLost) {
		return err
	}
	if m.proveInput(ctx) == nil {
		api.Warnf(ctx, "cannot install cliclick, so the helper has no fallback: %v", err)
		return nil
	}
	return api.Errorf(api.Failed, "cannot install cliclick: %w", err).
		WithFix("check the guest's network and Homebrew, or `tart-remote push` a cliclick binary and move it to /usr/local/bin; then provision again")
}
