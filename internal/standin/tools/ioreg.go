package tools

import (
	"fmt"
	"os"
	"strings"
	"syscall"

	"tart-remote/internal/standin/screen"
	"tart-remote/internal/standin/spec"
	"tart-remote/internal/standin/tool"
)

func init() { tool.Register("/usr/sbin/ioreg", tool.Guest, ioreg) }

// ioreg knows the registry's root, which lists the login sessions. As in xnu's
// IOService::updateConsoleUsers, IOConsoleLocked is also Yes when nobody is at the console, and
// when a session in the background is locked.
func ioreg(args []string) error {
	flags, rest, err := tool.Getopt(args, "n:d:w:")
	if err != nil || len(rest) > 0 || flags['n'] != "Root" || flags['d'] != "1" {
		return tool.Unmodelled("%q", args)
	}
	console, err := os.Stat("/dev/console")
	if err != nil {
		return err
	}
	desktop, err := screen.Dial()
	if err != nil {
		return err
	}
	defer desktop.Close()
	state, err := desktop.State()
	if err != nil {
		return err
	}
	owner := int(console.Sys().(*syscall.Stat_t).Uid)
	var sessions []string
	if owner == spec.UID || state.Locked {
		sessions = append(sessions, loginSession(spec.GuestUser, spec.UID, owner == spec.UID, state.Locked))
	}
	if owner == spec.OtherUID {
		sessions = append(sessions, loginSession(spec.OtherUser, spec.OtherUID, true, false))
	}
	fmt.Printf(`+-o Root  <class IORegistryEntry, id 0x100000100, retain 31>
    {
      "IOConsoleLocked" = %s
      "IOConsoleUsers" = (%s)
    }
`, yesOrNo(owner == 0 || state.Locked), strings.Join(sessions, ","))
	return nil
}

// loginSession has the two keys of a lock only while it is locked.
func loginSession(user string, uid int, onConsole, locked bool) string {
	lock := ""
	if locked {
		lock = `"CGSSessionScreenLockedTime"=1786984979,"CGSSessionScreenIsLocked"=Yes,`
	}
	return fmt.Sprintf(`{"kCGSSessionOnConsoleKey"=%s,"kCGSessionLoginDoneKey"=Yes,"kCGSSessionUserNameKey"=%q,%s"kCGSSessionUserIDKey"=%d}`,
		yesOrNo(onConsole), user, lock, uid)
}

func yesOrNo(value bool) string {
	if value {
		return "Yes"
	}
	return "No"
}
