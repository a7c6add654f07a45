package stock

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/guest"
)

// What is known about the "private window picker" alert of macOS 15 and later:
//   - replayd raises it when a client's last capture is unrecorded or more than
//     30 days old. Each capture resets that date, so an image's record ages.
//     Once raised, the alert stays until someone clicks it.
//   - A second date schedules a banner, "… is accessing your screen".
//   - On 15.0 a client's record is a bare date. Later it is a dictionary, whose
//     dates must be typed as dates: strings make replayd crash in a loop.
//   - An app's record goes by its bundle ID, by its program's path or, if it is
//     signed ad hoc as test builds are, by its bundle's URL.
//   - replayd writes its own copy back, so it is stopped first and killed after.
//     That ends any recording, and captures fail for a few seconds.
//
//go:embed scripts/approve-capture.sh
var approveCaptureScript string

// SSHClient is the program that macOS holds responsible for all that runs over SSH.
const SSHClient = "/usr/libexec/sshd-keygen-wrapper"

const (
	approvalsFile = "/Library/Group Containers/group.com.apple.replayd/ScreenCaptureApprovals.plist"
	day           = 24 * time.Hour
	// approvalLife leaves a guest weeks to run before its record is too old.
	approvalLife = 7 * day
)

var (
	lastUse = regexp.MustCompile(`(?:^|kScreenCaptureApprovalLastUsed = ")(\d{4}-\d\d-\d\d)`)
	// noBanner is the date that scripts/approve-capture.sh writes.
	noBanner = regexp.MustCompile(`(?:^|kScreenCapturePrivacyHintDate = ")3024-`)
)

// ApproveSSH keeps the alert away from captures made over SSH.
func ApproveSSH(ctx context.Context, conn *guest.Conn) error { return approve(ctx, conn, SSHClient) }

// ApproveApp keeps the alert away from an app's own captures.
func ApproveApp(ctx context.Context, conn *guest.Conn, bundleID string) error {
	names, err := ask[[]string](ctx, conn, osascript(appNamesJS, nil, bundleID))
	if err != nil {
		return fmt.Errorf("cannot look for %s: %w", bundleID, err)
	}
	if len(names) == 0 {
		api.Warnf(ctx, "macOS knows no app %s yet, so its captures may still raise an alert; open it once, and grant this again", bundleID)
	}
	return approve(ctx, conn, append(names, bundleID)...)
}

func approve(ctx context.Context, conn *guest.Conn, clients ...string) error {
	system, err := conn.System(ctx)
	if err != nil || strings.HasPrefix(system.Version, "14.") {
		return err
	}
	file := system.Home + approvalsFile
	clients = slices.DeleteFunc(clients, func(client string) bool {
		record, err := conn.Run(ctx, guest.Script{Text: `defaults read "$@"`, Args: []string{file, client}})
		return err == nil && freshApproval(record.Text(), system.Version, time.Now())
	})
	if len(clients) == 0 {
		return nil
	}
	if Recording(ctx, conn) {
		return errors.New("silencing the screen capture alert would end the recording that runs")
	}
	form := "dictionary"
	if bareDates(system.Version) {
		form = "date"
	}
	_, err = conn.Run(ctx, guest.Script{Text: approveCaptureScript, Args: append([]string{file, form}, clients...)})
	return err
}

// keepAlertAway comes before each capture, since not every one follows a vm-up:
// a caller may look while the guest boots, or after it has idled for a month.
func (d *Driver) keepAlertAway(ctx context.Context) error {
	d.approveMu.Lock()
	defer d.approveMu.Unlock()
	now := time.Now().Round(0) // by the wall clock, which goes on while the host sleeps
	if now.Sub(d.approved) < day {
		return nil
	}
	if err := ApproveSSH(ctx, d.conn); err != nil {
		if ctx.Err() != nil || errors.Is(err, guest.ErrLost) {
			return err
		}
		api.Warnf(ctx, "macOS may put an alert about screen capture on the screen: %v", err)
	}
	d.approved = now
	return nil
}

// freshApproval judges a client's record as `defaults read` prints it.
func freshApproval(record, macOS string, now time.Time) bool {
	found := lastUse.FindStringSubmatch(record)
	if found == nil || !noBanner.MatchString(record) || strings.HasPrefix(record, "{") == bareDates(macOS) {
		return false
	}
	used, err := time.Parse(time.DateOnly, found[1])
	return err == nil && now.Sub(used) < approvalLife
}

func bareDates(macOS string) bool { return strings.HasPrefix(macOS+".", "15.0.") }
