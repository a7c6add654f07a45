// Package sshclient logs in to a machine, for --host and for --ssh. It goes through the
// ssh on PATH, so that whatever `ssh HOST` does works, and where there is none
// through a built-in client.
package sshclient

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"unicode"

	"tart-remote/pkg/api"
)

// Request says where to log in, and as whom.
type Request struct {
	// Host is [ssh://][USER@]NAME[:PORT].
	Host string
	// SSHConfig replaces the usual configuration files, if it is not empty.
	SSHConfig string
	// SSH is the ssh program. Empty means the built-in client.
	SSH string
	// Env is the caller's environment, which names its agent.
	Env []string
	// Dir is the caller's working folder, where a configuration's relative paths start.
	Dir string
	// Ask is nil when nobody is there to answer.
	Ask Asker
	// Askpass is a program that hands ssh's questions to Ask.
	Askpass string
	// Password, if not empty, is offered to Host, and never to a jump host.
	Password api.Secret
}

// Check refuses a destination that ssh could take for an option, and a missing
// configuration file.
func (r Request) Check() error {
	destination, port, hasPort := cutPort(r.Host)
	if _, err := api.ParseNumber(port, 1, 65535); hasPort && err != nil {
		return api.Errorf(api.Usage, "what follows the colon in %q is not a port", r.Host).WithFix("write [USER@]NAME or [USER@]NAME:PORT")
	}
	if strings.IndexAny(destination, "-@") == 0 || strings.HasSuffix(destination, "@") || hasPort && destination == "" ||
		strings.ContainsFunc(r.Host, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		return api.Errorf(api.Usage, "%q is not an ssh destination", r.Host).
			WithFix("write [USER@]NAME or [USER@]NAME:PORT, and put ssh's options in a file for --ssh-config")
	}
	if _, err := os.Stat(cmp.Or(r.SSHConfig, "/")); err != nil {
		return api.Errorf(api.Usage, "cannot read the ssh configuration: %w", err)
	}
	return nil
}

// cutPort splits the port off a destination that is no URL, since ssh would take
// it for part of the name. An IPv6 address with a port is in brackets.
func cutPort(destination string) (rest, port string, hasPort bool) {
	afterUser := strings.LastIndex(destination, "@") + 1
	name, port, err := net.SplitHostPort(destination[afterUser:])
	if err != nil || strings.HasPrefix(destination, "ssh://") {
		return destination, "", false
	}
	return destination[:afterUser] + name, port, true
}

// Asker gets a password, a passphrase or a code from the user.
type Asker func(ctx context.Context, question string) (api.Secret, error)

func (r Request) getenv(name string) string {
	for _, entry := range slices.Backward(r.Env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Pipe is the stdin and stdout of a command.
type Pipe struct {
	io.Reader
	io.Writer
	// Stderr is the last that the command, or ssh, has said.
	Stderr fmt.Stringer
	// Close ends the command and its connection. It is safe to repeat.
	Close func()
	// Why says why the pipe broke, and closes it.
	Why func() error

	// exited is closed when a child process has ended.
	exited <-chan struct{}
}

// remoteShell is a command that every login shell reads alike, fish and csh too.
const remoteShell = "exec /bin/sh"

// Shell starts sh on the host. It outlives ctx. A failed login may show only as
// the end of its output.
func Shell(ctx context.Context, req Request) (*Pipe, error) {
	if req.SSH != "" {
		return systemShell(req)
	}
	return builtinShell(ctx, req)
}

// tail keeps the end of what a command wrote to stderr.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const most = 4 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-most):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(strings.ReplaceAll(string(t.text), "\r", ""))
}
