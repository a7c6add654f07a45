package sshclient

import (
	"cmp"
	"errors"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"tart-remote/pkg/api"
)

func systemShell(req Request) (*Pipe, error) {
	// A master that is running is used, but this ssh does not become one, or its
	// end would cut off the user's own sessions.
	return StartChild(req.command([]string{"-o", "ControlMaster=no"}, remoteShell), req.explain)
}

// command is ssh with these options, which outrank the usual ones.
func (r Request) command(options []string, remote ...string) *exec.Cmd {
	// These undo what a configuration sets up for people: a terminal, a command, forwards.
	options = append(options, "-T", "-a", "-x", "-e", "none", "-o", "RemoteCommand=none", "-o", "ClearAllForwardings=yes", "-o", "PermitLocalCommand=no")
	env := r.Env
	if own := r.getenv("SSH_ASKPASS_REQUIRE"); own != "force" && own != "prefer" || r.Password != "" {
		// A jump host's ssh gets no options of ours, but it does get this.
		env = append(slices.Clone(env), "SSH_ASKPASS="+cmp.Or(r.Askpass, "false"), "SSH_ASKPASS_REQUIRE=force")
		if r.Ask == nil && r.Password == "" {
			options = append(options, "-o", "BatchMode=yes")
		}
	}
	cmd := exec.Command(r.SSH, slices.Concat(options, r.destinationArgs("--"), remote)...)
	cmd.Env, cmd.Dir = env, r.Dir
	return cmd
}

// destinationArgs are the arguments that pick the host, with separator before its name.
func (r Request) destinationArgs(separator ...string) (args []string) {
	if r.SSHConfig != "" {
		args = append(args, "-F", r.SSHConfig)
	}
	destination, port, hasPort := cutPort(r.Host)
	if hasPort {
		args = append(args, "-p", port)
	}
	return slices.Concat(args, separator, []string{destination})
}

var (
	forgetKey  = regexp.MustCompile(`ssh-keygen -f \S.* -R \S+`)
	changedKey = regexp.MustCompile(`Host key for \S+ has changed|REMOTE HOST IDENTIFICATION HAS CHANGED`)
)

// explain adds the fix to what ssh said as it ended.
func (r Request) explain(said string) error {
	ssh := shellescape.QuoteCommand(slices.Concat([]string{"ssh"}, r.destinationArgs()))
	switch {
	case changedKey.MatchString(said):
		return api.Errorf(api.Failed, "%w", errChangedKey).
			WithFix("if the host was reinstalled, run `%s` and then `%s true`; if not, someone may be in between",
				cmp.Or(forgetKey.FindString(said), "ssh-keygen -R HOSTNAME"), ssh)
	case strings.Contains(said, "Host key verification failed"):
		return api.Errorf(api.Failed, "%w", errUnknownKey).
			WithFix("run `%s true` once on a terminal, compare the fingerprint and accept it", ssh)
	case strings.Contains(said, "Permission denied ("):
		return api.Errorf(api.Failed, "%w: %s", ErrRefused, said).WithFix("%s, until `%s true` asks nothing", loginFix, ssh)
	default:
		return api.Errorf(api.Failed, "%s", said).WithFix("check that `%s true` works", ssh)
	}
}

// ErrRefused means that the server accepted no key or password.
var ErrRefused = errors.New("the login was refused")

var (
	errUnknownKey = errors.New("its host key is not known")
	errChangedKey = errors.New("its host key has changed")
)

const loginFix = "add your public key to ~/.ssh/authorized_keys on the host, or load the key with ssh-add"
