package faults_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/relay"
	"tart-remote/internal/standin"
	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/caller"
)

const (
	vmName, owner             = "x", "faults"
	screenWidth, screenHeight = 800, 600
	// baseSnapshot is there from the start, and holds the note "base".
	baseSnapshot = "base"
)

// rig is a Mac with one VM, and the clients that share it.
type rig struct {
	mac     *standin.Mac
	clients []*client
	// parcel is the tree that every client and the guest have under that name.
	parcel map[string]string
	// snapshots maps those that exist to the note in each.
	snapshots map[string]string
}

// client runs tart-remote with --host, or else by plain ssh, over a network of its own.
type client struct {
	name    string
	linked  bool
	caller  caller.Caller
	network *relay.Relay
	// folder is where the command's own files are: on the caller, or by plain ssh on the Mac.
	folder string
}

func newRig(t *testing.T) *rig {
	mac := standin.New(t, standin.Options{Cliclick: true, CharacterTime: 20 * time.Millisecond})
	r := &rig{mac: mac, snapshots: map[string]string{baseSnapshot: baseSnapshot}}
	for _, transport := range caller.Transports() {
		c, network := caller.OfMac(t, transport, mac, relay.Network{RoundTrip: 4 * time.Millisecond})
		giveOwnDisk(t, c)
		r.clients = append(r.clients, &client{string(transport), true, c.With("TART_OWNER=" + owner), network, c.Path("work")})
	}
	c, network := caller.OfMac(t, caller.SystemSSH, mac, relay.Network{RoundTrip: 4 * time.Millisecond})
	plain := &client{"plain-ssh", false, c, network, mac.Path("~/work")}
	r.clients = append(r.clients, plain)
	mac.Run("mkdir -p work/out").OK(t)
	for _, c := range r.clients {
		writeParcel(t, c.folder)
	}
	r.parcel = testkit.Tree(t, filepath.Join(plain.folder, "parcel"))

	testkit.Run(t, plain.command("vm-up", "--display", fmt.Sprintf("%dx%d", screenWidth, screenHeight))).OK(t)
	for _, c := range r.clients {
		testkit.Run(t, c.command("push", c.path("parcel"), ".")).OK(t)
	}
	testkit.Run(t, plain.command("guest", "mkdir in && printf "+baseSnapshot+" >note")).OK(t)
	testkit.Run(t, plain.command("snapshot", "save", baseSnapshot)).OK(t)
	return r
}

// writeParcel makes a folder that takes several frames to carry, and "out" for what comes back.
func writeParcel(t *testing.T, folder string) {
	random := rand.NewChaCha8([32]byte{})
	for _, dir := range []string{"parcel/inner", "out"} {
		require.NoError(t, os.MkdirAll(filepath.Join(folder, dir), 0o755))
	}
	for name, size := range map[string]int{"large": 1 << 20, "inner/small": 1 << 10} {
		content := make([]byte, size)
		_, _ = random.Read(content) // it never fails
		require.NoError(t, os.WriteFile(filepath.Join(folder, "parcel", name), content, 0o644))
		random.Seed([32]byte{})
	}
}

// command prepares tart-remote with exactly these arguments.
func (c *client) command(args ...string) *exec.Cmd {
	if c.linked {
		return c.caller.Command(args...)
	}
	line := fmt.Sprintf("TART_VM=%s TART_OWNER=%s ~/bin/tart-remote %s", vmName, owner, shellescape.QuoteCommand(args))
	// Without these options ssh itself waits for ever on a frozen network.
	return exec.Command("ssh", "-F", c.caller.Path("ssh_config"), "-o", "ServerAliveInterval=4", "-o", "ConnectTimeout=16", caller.Host, line)
}

// path is what the client's commands call a file in its folder.
func (c *client) path(name string) string {
	if c.linked {
		return filepath.Join("work", name)
	}
	return filepath.Join(standin.Home, "work", name)
}

// namesIn lists a folder, which need not exist.
func namesIn(folder string) []string {
	entries, _ := os.ReadDir(folder)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// is reports whether a process is a program, whatever its folder, with these first arguments.
func is(p standin.Process, words string) bool {
	return strings.HasPrefix(strings.Join(append([]string{filepath.Base(p.Args[0])}, p.Args[1:]...), " ")+" ", words+" ")
}
