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
	// alertAfter is the age of a record at which macOS shows the alert.
	alertAfter = 30 * day
)

var (
	lastUse = regexp.MustCompile(`(?:^|kScreenCaptureApprovalLastUsed = ")(\d{4}-\d\d-\d\d)`)
	// noBanner is the date that scripts/approve-capture.sh writes.
	noBanner = regexp.MustCompile(`(?:^|kScreenCapturePrivacyHintDate = ")3024-`)
)

// ApproveSSH turns the alert off for captures made over SSH, and reports whether
// it had to write the record.
func ApproveSSH(ctx context.Context, conn *guest.Conn) (changed bool, err error) {
	return approve(ctx, conn, SSHClient)
}

// ApproveApp is ApproveSSH for an app's own captures.
func ApproveApp(ctx context.Context, conn *guest.Conn, bundleID string) (changed bool, err error) {
	names, err := runJSON[[]string](ctx, conn, osascript(appNamesJS, nil, bundleID))
	if err != nil {
		return false, fmt.Errorf("cannot look for %s: %w", bundleID, err)
	}
	if len(names) == 0 {
		api.Warnf(ctx, "macOS knows no app %s yet, so its captures may still raise an alert; open it once, and grant this again", bundleID)
	}
	return approve(ctx, conn, append(names, bundleID)...)
}

func approve(ctx context.Context, conn *guest.Conn, clients ...string) (changed bool, err error) {
	system, err := conn.System(ctx)
	if err != nil || !hasAlert(system.Version) {
		return false, err
	}
	clients = slices.DeleteFunc(clients, func(client string) bool {
		return freshApproval(readApproval(ctx, conn, system.Home, client), system.Version, time.Now())
	})
	if len(clients) == 0 {
		return false, nil
	}
	if Recording(ctx, conn) {
		return false, errors.New("turning the screen capture alert off would end the running recording")
	}
	form := "dictionary"
	if bareDates(system.Version) {
		form = "date"
	}
	_, err = conn.Run(ctx, guest.Script{Text: approveCaptureScript, Args: append([]string{system.Home + approvalsFile, form}, clients...)})
	return err == nil, err
}

// readApproval is empty for a client that has no record.
func readApproval(ctx context.Context, conn *guest.Conn, home, client string) string {
	record, _ := conn.Run(ctx, guest.Script{Text: `defaults read "$@"`, Args: []string{home + approvalsFile, client}})
	return record.Text()
}

// preventAlert runs before each capture, since not every one follows a vm-up:
// a caller may look while the guest boots, or after it has idled for a month.
func (d *Driver) preventAlert(ctx context.Context) (err error) {
	d.approveMu.Lock()
	defer d.approveMu.Unlock()
	now := time.Now().Round(0) // by the wall clock, which goes on while the host sleeps
	if now.Sub(d.approved) < day {
		return nil
	}
	if d.Attached {
		err = checkApproval(ctx, d.conn)
	} else {
		_, err = ApproveSSH(ctx, d.conn)
	}
	if err != nil {
		if ctx.Err() != nil || errors.Is(err, guest.ErrLost) {
			return err
		}
		api.Warnf(ctx, "macOS may put an alert about screen capture on the screen: %v", err)
	}
	d.approved = now
	return nil
}

// checkApproval fails if the next capture would raise the alert. It writes nothing.
func checkApproval(ctx context.Context, conn *guest.Conn) error {
	system, err := conn.System(ctx)
	if err != nil || !hasAlert(system.Version) || usedWithin(readApproval(ctx, conn, system.Home, SSHClient), alertAfter, time.Now()) {
		return err
	}
	return errors.New("click Allow when it appears; `tart-remote provision` turns it off")
}

// freshApproval judges a client's record as `defaults read` prints it.
func freshApproval(record, macOS string, now time.Time) bool {
	return noBanner.MatchString(record) && strings.HasPrefix(record, "{") != bareDates(macOS) && usedWithin(record, approvalLife, now)
}

func usedWithin(record string, age time.Duration, now time.Time) bool {
	found := lastUse.FindStringSubmatch(record)
	if found == nil {
		return false
	}
	used, err := time.Parse(time.DateOnly, found[1])
	return err == nil && now.Sub(used) < age
}

func hasAlert(macOS string) bool { return !strings.HasPrefix(macOS, "14.") }

func bareDates(macOS string) bool { return strings.HasPrefix(macOS+".", "15.0.") }
