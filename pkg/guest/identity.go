package guest

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/crypto/ssh"

	"tart-remote/pkg/api"
)

// ErrWrongGuest means that another machine has the VM's address.
var ErrWrongGuest = errors.New("another machine answers at the VM's address")

// System describes a guest and the user that is logged in to it.
type System struct {
	api.Platform
	// Version is macOS's, such as 26.1, and empty elsewhere.
	Version string
	User    string
	UID     int
	Home    string
	// Address is where the guest was found.
	Address string
}

const identifyScript = `uname -sm; id -un; id -u; printf '%s\n' "$HOME"
if [ "$(uname -s)" = Darwin ]; then sw_vers -productVersion; /sbin/ifconfig en0
else echo; cat /sys/class/net/*/address; fi`

// identify asks who answered, and refuses a guest with another MAC address: a
// stale DHCP lease or a reused port can lead into a neighbour's VM.
func identify(client *ssh.Client, mac string) (System, error) {
	s, err := client.NewSession()
	if err != nil {
		return System{}, err
	}
	defer s.Close()
	output := &boundedBuffer{limit: 64 << 10}
	stdout := newPreamble(output)
	s.Stdout = stdout
	if err := s.Run(announcePID + shellCommand(identifyScript)); err != nil {
		return System{}, fmt.Errorf("asking the guest who it is (it needs a POSIX shell): %w", err)
	}
	lines := strings.SplitN(output.String(), "\n", 6)
	if len(lines) < 6 {
		return System{}, fmt.Errorf("asked who it is, the guest said %q", output.String())
	}
	if mac == "" || !strings.Contains(strings.ToLower(lines[5]), strings.ToLower(mac)) {
		return System{}, api.Errorf(api.Failed, "%w: its MAC address is not %s", ErrWrongGuest, mac).
			WithFix("run `tart-remote vm-down --force` and `tart-remote vm-up`; if it comes back, see \"DHCP leases\" in docs/mac.md")
	}
	system := System{User: lines[1], Home: lines[3], Version: lines[4]}
	if system.Platform, err = api.ParsePlatform(lines[0]); err != nil {
		return System{}, err
	}
	system.UID, err = strconv.Atoi(lines[2])
	return system, err
}
