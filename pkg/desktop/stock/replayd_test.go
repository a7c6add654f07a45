package stock

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/standin"
	"tart-remote/internal/testkit"
	"tart-remote/pkg/api"
)

const approvals = `"$HOME` + approvalsFile + `" `

func TestOnlyARecentApprovalInTheReleasesOwnFormCounts(t *testing.T) {
	now := time.Date(2030, 6, 20, 12, 0, 0, 0, time.UTC)
	dictionary := func(used, banner string) string {
		return "{\n kScreenCaptureApprovalLastAlerted = \"3024-01-01 00:00:00 +0000\";\n kScreenCaptureApprovalLastUsed = \"" + used +
			" 00:00:00 +0000\";\n kScreenCapturePrivacyHintDate = \"" + banner + " 00:00:00 +0000\";\n}"
	}
	const bare, never = "3024-01-01 00:00:00 +0000", "3024-01-01"
	assert.True(t, freshApproval(dictionary("2030-06-19", never), "26.6.2", now))
	assert.False(t, freshApproval(dictionary("2030-05-25", never), "26.6.2", now), "it would lapse while the guest runs")
	assert.False(t, freshApproval(dictionary("2030-06-19", "2030-06-21"), "26.6.2", now), "the banner is due")
	assert.False(t, freshApproval(bare, "15.1", now))
	assert.True(t, freshApproval(bare, "15.0", now))
	assert.False(t, freshApproval(dictionary("2030-06-19", never), "15.0.1", now))
}

// setApprovalDate changes one date of the SSH client's record to one long past.
func setApprovalDate(t *testing.T, g *standin.Guest, key string) {
	t.Helper()
	g.Run("pkill -STOP -x replayd; defaults write " + approvals + SSHClient + " -dict-add " + key +
		" -date '2025-01-01 00:00:00 +0000' && pkill -KILL -x replayd").OK(t)
}

func TestNoCaptureRaisesAnAlertThoughNothingHasPreparedTheGuest(t *testing.T) {
	t.Parallel()
	g, conn := connect(t)
	d := New(conn)
	_, err := d.Capture(t.Context(), nil)
	require.NoError(t, err)
	assert.Empty(t, g.Alerts(), "at the first capture")

	setApprovalDate(t, g, "kScreenCapturePrivacyHintDate")
	testkit.Eventually(t, "replayd is back", g.LoggedIn)
	d.approved = d.approved.Add(-day)
	_, err = d.Capture(t.Context(), nil)
	require.NoError(t, err)
	assert.Empty(t, g.Alerts(), "when the banner has become due")

	setApprovalDate(t, g, "kScreenCaptureApprovalLastUsed")
	r := New(conn).Recorder(t.TempDir())
	require.NoError(t, r.Start(t.Context(), api.MaxRecording))
	require.NoError(t, r.Discard(t.Context()))
	assert.Empty(t, g.Alerts(), "at a recording after a month without a capture")
}

func TestAnAppIsApprovedUnderEachOfItsNames(t *testing.T) {
	t.Parallel()
	g, conn := connect(t)
	g.WriteFile("/Applications/My App.app/Contents/Info.plist", `<plist version="1.0"><dict>
		<key>CFBundleIdentifier</key><string>com.example.App</string><key>CFBundleExecutable</key><string>main</string></dict></plist>`)
	var warnings []string
	ctx := api.WithReporter(t.Context(), func(e api.Event) { warnings = append(warnings, e.Message) })

	changed, err := ApproveApp(ctx, conn, "com.example.App")
	require.NoError(t, err)
	assert.True(t, changed)
	assert.Empty(t, warnings)
	changed, err = ApproveApp(ctx, conn, "com.example.Absent")
	require.NoError(t, err)
	assert.True(t, changed)
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "no app com.example.Absent")
	for _, name := range []string{"com.example.App", "file:///Applications/My%20App.app/", "/Applications/My App.app/Contents/MacOS/main", "com.example.Absent"} {
		assert.Contains(t, g.Run("defaults read "+approvals+"'"+name+"'").OK(t).Stdout, `LastUsed = "3024`)
	}
}
