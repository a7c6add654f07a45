// Package remote is the outer hop: it makes a host that is reached over SSH an
// api.Host.
//
// A command talks to the link, a detached process on its own machine. The link
// keeps one SSH connection, and relays calls unread to `tart-remote serve` at
// the other end, which is this very build, pushed there on first use.
package remote

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"sync"

	"tart-remote/pkg/api"
	"tart-remote/pkg/builds"
	"tart-remote/pkg/daemon"
	"tart-remote/pkg/remote/install"
	"tart-remote/pkg/sshclient"
	"tart-remote/pkg/wire"
)

// Config says which host to reach. Its paths are absolute.
type Config struct {
	// Host is [ssh://][USER@]NAME[:PORT].
	Host string
	// SSHConfig replaces ssh's usual configuration files, if it is not empty.
	SSHConfig string
	// StateDir is this machine's. The host uses its own.
	StateDir string
	// Ask gets a password or a passphrase from the user. With none, nothing prompts.
	Ask sshclient.Asker
	// Private asks for a link that no other command shares.
	Private bool
}

// Host is a host at the other end of a link.
type Host struct {
	api.Host
	client wire.Client
	link   func() (linkAddress, error)
}

// Connect names a host. It connects at the first call, and again after a break.
func Connect(config Config) *Host {
	link := sync.OnceValues(config.link)
	client := wire.Client{Peer: "the link to " + config.Host, Transport: &viaLink{config, link}}
	return &Host{Host: wire.Host(client), client: client, link: link}
}

// Disconnect logs the link out, and returns once its SSH connection has ended.
// That cuts off whoever shares the link, so it is for a Private one.
func (h *Host) Disconnect(ctx context.Context) error {
	link, err := h.link()
	if err == nil {
		_, err = callDisconnect.Do(ctx, link.client, api.None{})
	}
	return err
}

// DefaultOwner is USER@MACHINE, for a caller that names no owner.
func DefaultOwner() api.Owner {
	name := fmt.Sprint(os.Getuid())
	if account, err := user.Current(); err == nil {
		name = account.Username
	}
	machine, _ := os.Hostname()
	// A laptop's domain changes with its network.
	machine, _, _ = strings.Cut(machine, ".")
	return api.Owner(name + "@" + machine)
}

// Install sets the host up for plain `ssh HOST tart-remote`.
func (h *Host) Install(ctx context.Context, req install.Request) error {
	if err := h.supply(ctx, builds.Platforms()...); err != nil {
		return err
	}
	_, err := callInstall.Do(ctx, h.client, req)
	return err
}

// linkAddress is a link process, and the ssh that it uses.
type linkAddress struct {
	client wire.Client
	ssh    string
}

func (c Config) link() (linkAddress, error) {
	if err := (sshclient.Request{Host: c.Host, SSHConfig: c.SSHConfig}).Check(); err != nil {
		return linkAddress{}, err
	}
	executable, err := builds.Executable()
	if err != nil {
		return linkAddress{}, err
	}
	info, err := os.Stat(executable)
	if err != nil {
		return linkAddress{}, err
	}
	ssh, _ := exec.LookPath("ssh") // with none, the built-in client is used
	// Each build has its own link. Size and time tell builds apart without reading them.
	key := fmt.Sprintln(c.Host, c.SSHConfig, ssh, executable, info.Size(), info.ModTime().UnixNano())
	if c.Private {
		key += rand.Text()
	}
	folder := filepath.Join(c.StateDir, "links")
	socket := daemon.SocketPath(folder, key)
	link := daemon.Daemon{Socket: socket, Args: []string{"link", "--", socket, c.Host}, Log: filepath.Join(folder, "link.log")}
	return linkAddress{wire.Client{Peer: "the link to " + c.Host, Transport: wire.NewTransport(link.Connect)}, ssh}, nil
}

// viaLink has the link connect before each call. That costs no round trip when
// it is connected already, and it keeps a failure to connect, after which nothing
// has happened, apart from a call that was cut off.
type viaLink struct {
	config Config
	link   func() (linkAddress, error)
}

func (v *viaLink) RoundTrip(call *http.Request) (*http.Response, error) {
	link, err := v.link()
	if err == nil {
		err = v.open(call.Context(), link)
	}
	if errors.Is(err, wire.ErrBroken) { // the link was just ending
		err = v.open(call.Context(), link)
	}
	if err != nil {
		call.Body.Close()
		return nil, api.AsError(err)
	}
	response, err := link.client.Transport.RoundTrip(call)
	if err != nil {
		return nil, plainly(err)
	}
	response.Body = plainBody{response.Body}
	return response, nil
}

func (v *viaLink) open(ctx context.Context, link linkAddress) error {
	dir, _ := os.Getwd()
	if _, err := os.Stat(dir + "/."); err != nil {
		dir = "" // ssh could not start in it, as after sudo -u
	}
	req := openRequest{SSHConfig: v.config.SSHConfig, SSH: link.ssh, Dir: dir, Env: os.Environ(), CanAsk: v.config.Ask != nil}
	if !req.CanAsk {
		_, err := callOpen.Do(ctx, link.client, req)
		return err
	}
	answers, answer := io.Pipe()
	defer answer.Close()
	return callOpen.Stream(ctx, link.client, req, api.Stdio{In: answers}, func(question string) error {
		secret, err := v.config.Ask(ctx, question)
		if err == nil {
			_, err = fmt.Fprintln(answer, string(secret))
		}
		return err
	})
}

// plainly replaces HTTP/2's words for a call that the link had to abort.
func plainly(err error) error {
	if err != nil && strings.HasPrefix(err.Error(), "stream error") {
		return errors.New("the host hung up or fell silent")
	}
	return err
}

type plainBody struct{ io.ReadCloser }

func (b plainBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	return n, plainly(err)
}
