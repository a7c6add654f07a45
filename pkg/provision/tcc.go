package provision

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/stock"
	"tart-remote/pkg/guest"
)

// What is known about TCC, macOS's record of privacy permissions:
//   - Releases add columns to its table, so rows are written by column name.
//   - New rows apply at once, though a prompt that is showing stays.
//   - Only with System Integrity Protection off can root write to it.
//   - All that runs over SSH counts as sshd, which goes by two names.
//
//go:embed scripts/tcc.sh
var tccScript string

const (
	sshSession = "com.apple.sshd-session"

	denied  = 0
	allowed = 2
)

// database is one of TCC's two.
type database int

const (
	userDB database = iota
	systemDB
)

// entry is the key of a row.
type entry struct {
	// service lacks the prefix kTCCService.
	service string
	// client is a path or a bundle ID.
	client string
	// target is the app that the client may control, for AppleEvents.
	target string
}

func sqlText(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

const keyColumns = "service, client, client_type, indirect_object_identifier"

// key is the values of keyColumns.
func (e entry) key() string {
	clientType := 0
	if strings.HasPrefix(e.client, "/") {
		clientType = 1
	}
	return fmt.Sprintf("%s, %s, %d, %s", sqlText("kTCCService"+e.service), sqlText(e.client), clientType, sqlText(cmp.Or(e.target, "UNUSED")))
}

func (e entry) remove() string {
	return fmt.Sprintf("DELETE FROM access WHERE (%s) = (%s);", keyColumns, e.key())
}

// ensure leaves a row alone if it has the value. A new one has no code
// requirement, so it fits every build of the client.
func (e entry) ensure(value int) string {
	const setBySystem = 4
	return fmt.Sprintf(`INSERT OR REPLACE INTO access (%[1]s, auth_value, auth_reason, auth_version, indirect_object_identifier_type, flags)
SELECT %[2]s, %[3]d, %[4]d, 1, 0, 0 WHERE NOT EXISTS (SELECT 1 FROM access WHERE (%[1]s, auth_value) = (%[2]s, %[3]d));`,
		keyColumns, e.key(), value, setBySystem)
}

// errSIP means that TCC's databases cannot be written.
var errSIP = errors.New("System Integrity Protection is on in the guest, so its permissions cannot be set") //nolint:staticcheck // it starts with a name

func (m mac) hasSIP(ctx context.Context) bool {
	return m.run(ctx, `csrutil status | grep -q 'status: enabled'`) == nil
}

// writeTCC runs statements as one transaction, and returns what they print.
func (m mac) writeTCC(ctx context.Context, db database, statements ...string) (string, error) {
	args := []string{"BEGIN IMMEDIATE;" + strings.Join(statements, "") + "COMMIT;"}
	if db == userDB {
		args = append(args, strconv.Itoa(m.system.UID), m.system.Home)
	}
	output, err := m.Guest.Run(ctx, guest.Script{Text: tccScript, Args: args, Root: true})
	if _, ended := errors.AsType[*guest.ExitError](err); !ended {
		return output.Text(), err
	}
	if m.hasSIP(ctx) {
		return "", api.Errorf(api.Failed, "%w", errSIP).
			WithFix("use an image that has it off: the -base and -xcode images do, such as %s, and the -vanilla ones do not", api.DefaultImage)
	}
	return "", m.explainSudo(output, api.Errorf(api.Failed, "cannot write the guest's TCC database: %w", scriptError(output, err)).
		WithFix("check that %s may use sudo in the guest", m.system.User))
}

// grant is an entry without its client, and what it allows in plain words.
type grant struct {
	entry
	allows string
}

// grantToSSH allows each entry to both of sshd's names, and reports whether a row changed.
func (m mac) grantToSSH(ctx context.Context, db database, grants ...grant) (changed bool, err error) {
	var statements []string
	for _, g := range grants {
		for _, g.client = range []string{stock.SSHClient, sshSession} {
			change := fmt.Sprintf("allowed every SSH session to %s (kTCCService%s for %s)", g.allows, g.service, g.client)
			statements = append(statements, g.ensure(allowed), "SELECT "+sqlText(change)+" WHERE changes() > 0;")
		}
	}
	changes, err := m.writeTCC(ctx, db, statements...)
	m.reportChanges(ctx, changes)
	return changes != "", err
}

// grantSSH lets SSH sessions see and control the desktop.
func (m mac) grantSSH(ctx context.Context) error {
	changed, err := m.grantToSSH(ctx, systemDB,
		grant{entry{service: "ScreenCapture"}, "record the screen"},
		grant{entry{service: "Accessibility"}, "read and control apps"},
		grant{entry{service: "PostEvent"}, "send keys and clicks"})
	if err == nil && !changed {
		return nil
	}
	m.Desktop.Reset()
	// After a failure, someone may have given the grants in System Settings.
	if missing, unknown := m.missingPermissions(ctx); unknown == nil && len(missing) == 0 {
		return nil
	}
	if err != nil {
		return err
	}
	// This connection's sshd was refused before; the next one asks afresh.
	return m.Guest.Close()
}

// grantSSHAutomation prevents the first prompts for AppleScript that people run
// with `guest`. tart-remote itself sends no Apple events.
func (m mac) grantSSHAutomation(ctx context.Context) error {
	_, err := m.grantToSSH(ctx, userDB,
		grant{entry{service: appleEvents, target: "com.apple.systemevents"}, "script System Events"},
		grant{entry{service: appleEvents, target: "com.apple.finder"}, "script the Finder"})
	return err
}
