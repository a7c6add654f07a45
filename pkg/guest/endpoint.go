package guest

import (
	"context"
	"errors"
	"net"
	"regexp"
	"slices"

	"golang.org/x/crypto/ssh"

	"tart-remote/pkg/api"
)

// Endpoint is a back end's way into one guest.
type Endpoint struct {
	// Address is what users are shown.
	Address string
	// Dialers are tried in order, until one reaches the SSH server.
	Dialers []Dialer
	// LogIn authenticates over a connection that a Dialer has made.
	LogIn func(context.Context, net.Conn) (*ssh.Client, error)
	// Identity is checked after every login, before anything else is sent.
	Identity Identity
	// Fix, if not empty, is the advice for when the guest does not answer.
	Fix string
}

// Dialer is one way to get a byte stream to a guest's SSH server.
type Dialer struct {
	Name string
	Dial func(context.Context) (net.Conn, error)
	// AcceptsEarly marks a port that accepts connections before the guest is up.
	// While the guest boots, a silent connection is then dropped and made again.
	AcceptsEarly bool
}

// Identity tells the wanted machine from another one at its address.
type Identity struct {
	// Script runs in sh, and Check gets what it printed.
	Script string
	// Check may be nil. Its error wraps ErrWrongGuest, or is api.Refused.
	Check func(output string) error
}

// Direct is an SSH server that this process can dial itself, such as a forwarded port.
func Direct(address, user string, password api.Secret) Endpoint {
	dial := func(ctx context.Context) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "tcp", address) }
	return Endpoint{
		Address: address, LogIn: WithPassword(user, password),
		Dialers: []Dialer{{Name: string(api.DialDirect), Dial: dial, AcceptsEarly: true}},
	}
}

// ErrPassword means that the guest refused the user name or the password.
var ErrPassword = errors.New("the guest refused the login")

// WithPassword is the LogIn of a VM that is a clone of an image. Clones share one
// host key, which so proves nothing: the Endpoint needs an Identity instead.
func WithPassword(user string, password api.Secret) func(context.Context, net.Conn) (*ssh.Client, error) {
	config := &ssh.ClientConfig{
		User: user, HostKeyCallback: ssh.InsecureIgnoreHostKey(),
		Auth: []ssh.AuthMethod{
			ssh.Password(string(password)),
			ssh.KeyboardInteractive(func(_, _ string, questions []string, _ []bool) ([]string, error) {
				return slices.Repeat([]string{string(password)}, len(questions)), nil
			}),
		},
	}
	return func(_ context.Context, conn net.Conn) (*ssh.Client, error) {
		server, channels, requests, err := ssh.NewClientConn(conn, "guest", config)
		switch {
		case err == nil:
			return ssh.NewClient(server, channels, requests), nil
		case refusal.MatchString(err.Error()):
			return nil, api.Errorf(api.Failed, "%w of %q", ErrPassword, user).
				WithFix("set TART_USER and TART_PASS to the image's login, and run `tart-remote vm-up`")
		default:
			return nil, err
		}
	}
}

// refusal is how a wrong password reads, since the library has no type for it:
// its own words, its words when sshd then refuses keyboard-interactive outright
// (message 51), and those of the system's ssh.
var refusal = regexp.MustCompile(`unable to authenticate|unexpected message type 51|Permission denied \(`)
