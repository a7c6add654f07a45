package ide

import (
	"context"
	"fmt"
	"strings"

	"tart-remote/pkg/cache"
	"tart-remote/pkg/guest"
)

// guestMac is a guest as a cache.Mac.
type guestMac struct {
	conn *guest.Conn
	// holder is the process that holds the lock, once lock has taken it.
	holder *guest.Process
}

// toolScript passes a tool's output through a file that has no name: hdiutil leaves a
// helper running, which may hold its output, and so the SSH session, open.
const toolScript = `log=$(mktemp /tmp/tart-remote-tool.XXXXXX) || exit
exec 3>"$log" 4<"$log"
rm "$log"
"$@" </dev/null >&3 2>&3 3>&- 4<&-
code=$?
cat <&4 >&2
exit $code`

// Run implements cache.Mac.
func (m guestMac) Run(ctx context.Context, tool string, args ...string) error {
	script := guest.Script{Text: toolScript, Args: append([]string{tool}, args...), Timeout: cache.UnpackLimit, KillOnDisconnect: true}
	if _, err := m.run(ctx, script); err != nil {
		return fmt.Errorf("%s: %w", tool, err)
	}
	return nil
}

// AppsIn implements cache.Mac.
func (m guestMac) AppsIn(ctx context.Context, dir string) ([]string, error) {
	return m.list(ctx, `for app in "$1"/*.app; do [ ! -d "$app" ] || [ -L "$app" ] || printf '%s\0' "$app"; done`, dir)
}

// RemoveMountPoint implements cache.Mac.
func (m guestMac) RemoveMountPoint(ctx context.Context, mount string) bool {
	_, err := m.run(ctx, guest.Script{Text: `[ ! -e "$1" ] || rmdir "$1"`, Args: []string{mount}})
	return err == nil
}

// list runs a script that ends each item with a NUL.
func (m guestMac) list(ctx context.Context, script string, args ...string) ([]string, error) {
	output, err := m.run(ctx, guest.Script{Text: script, Args: args})
	if err != nil {
		return nil, err
	}
	items := strings.Split(string(output.Stdout), "\x00")
	return items[:len(items)-1], nil
}

// run does not go on over a new connection once the lock has ended with the old one:
// another caller may have it by then.
func (m guestMac) run(ctx context.Context, script guest.Script) (guest.Output, error) {
	if m.holder != nil {
		select {
		case <-m.holder.Done():
			return guest.Output{}, guest.ErrLost
		default:
		}
	}
	return m.conn.Run(ctx, script)
}
