package guest

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/crypto/ssh"

	"tart-remote/pkg/api"
)

// ErrWrongGuest means that the machine which answers failed the check of its Identity.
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

	// readsSh is false for a login shell such as fish or tcsh.
	readsSh bool
}

const identifyScript = `uname -sm; id -un; id -u; printf '%s\n' "$HOME"
if [ "$(uname -s)" = Darwin ]; then sw_vers -productVersion; else echo; fi
`

// identify asks who answered, and refuses another machine than the wanted one.
func identify(client *ssh.Client, identity Identity) (System, error) {
	s, err := client.NewSession()
	if err != nil {
		return System{}, err
	}
	defer s.Close()
	output, complaint := &boundedBuffer{limit: 64 << 10}, &boundedBuffer{limit: maxComplaint}
	stdout := newPreamble(output)
	s.Stdout, s.Stderr = stdout, complaint
	err = s.Run(throughSh(announcePID+`printf '%s\n' "$1"; `+shellCommand(identifyScript+identity.Script)) + " '" + quotingProbe + "'")
	if _, exited := errors.AsType[*ssh.ExitError](err); (exited || err == nil) && stdout.pid == 0 {
		return System{}, api.Errorf(api.Failed, "%w: it printed %.300q", errLoginShell, strings.TrimSpace(string(stdout.held)+complaint.String())).
			WithFix("give the user bash, zsh, fish or tcsh, with a start-up file that lets a command run")
	} else if err != nil {
		return System{}, fmt.Errorf("cannot identify the guest: %w", err)
	}
	probe, facts, _ := strings.Cut(output.String(), "\n")
	lines := strings.SplitN(facts, "\n", 6)
	if len(lines) < 6 {
		return System{}, fmt.Errorf("cannot identify the guest: it printed %q", output.String())
	}
	if identity.Check != nil {
		if err := identity.Check(lines[5]); err != nil {
			return System{}, err
		}
	}
	system := System{User: lines[1], Home: lines[3], Version: lines[4], readsSh: probe == quotingProbe}
	if system.Platform, err = api.ParsePlatform(lines[0]); err != nil {
		return System{}, err
	}
	system.UID, err = strconv.Atoi(lines[2])
	return system, err
}
