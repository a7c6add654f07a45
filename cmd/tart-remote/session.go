package main

import (
	"cmp"
	"encoding/json"
	"io"
	"os"
	"strings"
	"sync"
	"unicode"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"tart-remote/internal/script"
	"tart-remote/pkg/api"
	"tart-remote/pkg/builds"
	"tart-remote/pkg/remote"
)

// streams are the process's stdin, stdout and stderr.
type streams struct {
	in       io.Reader
	out, err io.Writer
}

// terminalOf returns the terminal behind a stream, if there is one.
func terminalOf[Stream any](stream Stream) (fd int, ok bool) {
	if captured, ok := any(stream).(capturedStream); ok {
		return terminalOf(captured.to)
	}
	file, ok := any(stream).(*os.File)
	if !ok {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}

// globals are the settings that every command takes.
type globals struct {
	target    api.Target
	hostName  string
	sshConfig string
	stateDir  string
	json      bool
}

func globalFlags() []cli.Flag {
	const category = "Anywhere"
	text := func(name, usage, variable, fallback string) cli.Flag {
		return &cli.StringFlag{Name: name, Usage: usage, EnvVars: []string{variable}, DefaultText: fallback, Category: category}
	}
	toggle := func(name, usage string) cli.Flag {
		return &cli.BoolFlag{Name: name, Usage: usage, DisableDefaultText: true, Category: category}
	}
	return []cli.Flag{
		text("vm", "the VM's `NAME`", "TART_VM", string(api.DefaultVM)),
		text("host", "run the VM on this ssh `DESTINATION`, or on the cluster orchard://[CONTEXT]", "TART_HOST", "this machine"),
		text("ssh-config", "the ssh configuration `FILE` for --host, or without it for --ssh", "TART_SSH_CONFIG", ""),
		text("owner", "`WHO` you are; a VM made with an owner refuses everyone else", "TART_OWNER", "with --host, USER@MACHINE"),
		text("user", "the guest's login `NAME`; its password is TART_PASS", "TART_USER", api.DefaultUser),
		text("state-dir", "the `FOLDER` of this machine's records and sockets", "TART_STATE_DIR", api.DefaultStateDir),
		toggle("force", "act on a VM or snapshot that is someone else's, or that tart-remote did not create; stop a guest that has hung; take over an attached machine; let selftest drive one"),
		toggle("json", "report and log as JSON"),
	}
}

func readGlobals(c *cli.Context) (g globals, err error) {
	g = globals{
		target:   api.Target{VM: api.DefaultVM, User: setting(c, "user"), Force: c.Bool("force")},
		hostName: setting(c, "host"),
		json:     c.Bool("json"),
	}
	if g.stateDir, err = api.LocalPath(cmp.Or(setting(c, "state-dir"), api.DefaultStateDir)); err != nil {
		return g, err
	}
	if g.hostName != "" {
		g.target.Owner = remote.DefaultOwner()
	}
	return g, cmp.Or(
		parseFlag(c, "vm", &g.target.VM, parseName),
		parseFlag(c, "owner", &g.target.Owner, parseOwner),
		parseFlag(c, "ssh-config", &g.sshConfig, api.LocalPath),
	)
}

func parseOwner(text string) (api.Owner, error) {
	const most = 200
	if len(text) > most || strings.ContainsFunc(text, unicode.IsControl) {
		return "", api.Errorf(api.Usage, "an owner is one line of at most %d bytes", most)
	}
	return api.Owner(text), nil
}

// session is what a job runs with.
type session struct {
	streams
	globals
	keychainPassword api.Secret
	registryLogin    api.RegistryLogin
	// dir is where relative local paths start. Empty means the working folder.
	dir string
	// host is the machine that runs the VMs. It connects at its first call.
	host func() api.Host
}

func newSession(std streams, g globals, secrets secrets) *session {
	s := &session{streams: std, globals: g, keychainPassword: secrets.keychain, registryLogin: secrets.registry}
	s.target.Password = secrets.guest
	builds.SetStateDir(g.stateDir)
	s.host = sync.OnceValue(s.pickHost)
	return s
}

func (s *session) pickHost() api.Host {
	if s.hostIsOverSSH() {
		return remote.Connect(s.remoteConfig())
	}
	return s.inProcessHost()
}

func (s *session) machine() api.Machine { return s.host().Machine(s.target) }

// localPath makes the name of a file on this machine absolute.
func (s *session) localPath(name string) (string, error) {
	return api.LocalPath(script.FromDir(s.dir, name))
}

// report writes value as JSON under --json, and otherwise calls plain.
func report[T any](s *session, value T, plain func(io.Writer) error) error {
	if !s.json {
		return plain(s.out)
	}
	encoder := json.NewEncoder(s.out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// neverNil makes an empty list [] in JSON.
func neverNil[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
