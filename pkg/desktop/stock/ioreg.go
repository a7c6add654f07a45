package stock

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/session"
	"tart-remote/pkg/guest"
)

// What is known about who has the screen:
//   - /dev/console belongs to the user at the console, or to root at the login window.
//   - ioreg's IOConsoleUsers has a record for each login session. A record has
//     CGSSessionScreenIsLocked only while that session is locked.
//   - xnu also sets IOConsoleLocked for a locked session in the background, so
//     that key counts only when there is a single session.
//   - Neither needs a permission.
const consoleScript = `stat -f %Su /dev/console && ioreg -n Root -d1 -w0`

var (
	consoleUsers  = regexp.MustCompile(`"IOConsoleUsers" = \((.*)\)`)
	sessionRecord = regexp.MustCompile(`\{(?:"[^"]*"|[^"}])*\}`)
)

// CheckSession says why input would not reach the apps of a macOS guest's user.
func CheckSession(ctx context.Context, conn *guest.Conn) error {
	system, err := conn.System(ctx)
	if err != nil {
		return err
	}
	output, err := conn.Run(ctx, guest.Script{Text: consoleScript})
	if err != nil {
		return api.Errorf(api.AsError(err).Kind, "cannot tell whether the screen is locked: %w", err)
	}
	owner, registry, _ := strings.Cut(output.Text(), "\n")
	return checkConsole(system.User, owner, registry)
}

func checkConsole(user, owner, registry string) error {
	// Accounts such as _mbsetupuser and _windowserver are macOS's own.
	if owner == "root" || strings.HasPrefix(owner, "_") {
		return session.AtLoginWindow(user)
	}
	if owner != user {
		return session.OtherUser(owner, user)
	}
	users := consoleUsers.FindStringSubmatch(registry)
	if users == nil {
		return api.Errorf(api.Failed, "cannot tell whether the screen is locked: ioreg printed no IOConsoleUsers")
	}
	records := sessionRecord.FindAllString(users[1], -1)
	i := slices.IndexFunc(records, func(record string) bool { return strings.Contains(record, `"kCGSSessionOnConsoleKey"=Yes`) })
	switch {
	case i < 0 || strings.Contains(records[i], `"kCGSessionLoginDoneKey"=No`):
		return session.AtLoginWindow(user)
	case strings.Contains(records[i], `"CGSSessionScreenIsLocked"=Yes`),
		len(records) == 1 && strings.Contains(registry, `"IOConsoleLocked" = Yes`):
		return session.Locked("")
	}
	return nil
}
