package provision

import (
	"context"
	_ "embed"
	"errors"
	"regexp"
	"strings"
	"time"

	"tart-remote/pkg/desktop/stock"
	"tart-remote/pkg/guest"
)

// What is known about the "private window picker" alert of macOS 15 and later:
//   - replayd raises it when a client's last capture is unrecorded or more than
//     30 days old. Each capture resets that date, so an image's record ages.
//   - On 15.0 a client's record is a bare date. Later it is a dictionary, whose
//     dates must be typed as dates: strings make replayd crash in a loop.
//   - replayd writes its own copy back, so it is stopped first and killed after.
//     That ends any recording, and captures fail for a few seconds.
//
//go:embed scripts/approve-capture.sh
var approveCaptureScript string

const (
	approvalsFile = "/Library/Group Containers/group.com.apple.replayd/ScreenCaptureApprovals.plist"
	// approvalLife leaves a guest weeks to run before its record is too old.
	approvalLife = 7 * 24 * time.Hour
)

var lastUse = regexp.MustCompile(`(?:^|kScreenCaptureApprovalLastUsed = ")(\d{4}-\d\d-\d\d)`)

func (m mac) approveSSHCapture(ctx context.Context) error { return m.approveCapture(ctx, sshWrapper) }

// approveCapture keeps the alert away from a client, named by path or bundle ID.
func (m mac) approveCapture(ctx context.Context, client string) error {
	if strings.HasPrefix(m.system.Version, "14.") || m.approved(ctx, client) {
		return nil
	}
	if stock.Recording(ctx, m.Guest) {
		return errors.New("silencing the screen capture alert would end the recording that runs")
	}
	form := "dictionary"
	if bareDates(m.system.Version) {
		form = "date"
	}
	return said(m.Guest.Run(ctx, guest.Script{Text: approveCaptureScript, Args: []string{m.system.Home + approvalsFile, client, form}}))
}

func (m mac) approved(ctx context.Context, client string) bool {
	output, err := m.Guest.Run(ctx, guest.Script{Text: `defaults read "$@"`, Args: []string{m.system.Home + approvalsFile, client}})
	return err == nil && freshApproval(output.Text(), m.system.Version, time.Now())
}

// freshApproval judges a client's record as `defaults read` prints it.
func freshApproval(record, macOS string, now time.Time) bool {
	found := lastUse.FindStringSubmatch(record)
	if found == nil || strings.HasPrefix(record, "{") == bareDates(macOS) {
		return false
	}
	used, err := time.Parse(time.DateOnly, found[1])
	return err == nil && now.Sub(used) < approvalLife
}

func bareDates(macOS string) bool { return strings.HasPrefix(macOS+".", "15.0.") }
