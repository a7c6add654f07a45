package bench_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/relay"
	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/caller"
	"tart-remote/pkg/qmp"
)

// bootGuest boots the guest of test/linux, so that its benchmarks can share it. As there,
// TEST_STATE_DIR keeps the guest from one run to the next.
func bootGuest(b *testing.B) testkit.VM {
	image := testkit.DesktopImage(b)
	guest := testkit.VM{T: b, State: os.Getenv("TEST_STATE_DIR"), Name: "desktop"}
	if guest.State == "" {
		guest = testkit.NewVM(b, guest.Name)
	}
	guest.Run("vm-up", "--image", image, "--cpu", "1", "--memory", "1024", "--tpm", "--ttl", "30m", "--display", "1280x800").OK(b)
	return guest
}

// terminal is a window full of text, which echoes each key and click and notes it in a file.
const terminal = `head -c 2500 /etc/ssh/sshd_config; ls -C /usr/bin | head -n 12
printf '\033[?9h'; stty -icanon; exec cat >/tmp/received`

func openTerminal(guest testkit.VM) {
	pid := guest.Shell("rm -f /tmp/received; xterm -geometry 200x55+0+0 -e sh -c " + shellescape.Quote(terminal) + " >/dev/null 2>&1 & echo $!")
	guest.T.Cleanup(func() { guest.Shell("kill " + pid) })
	guest.Shell("until [ -e /tmp/received ] && xdotool getactivewindow; do sleep 0.2; done")
}

// linuxCourse reaches this machine through a real sshd.
func linuxCourse(b *testing.B, guest testkit.VM) *course {
	sshd := testkit.StartSSHD(b)
	for name, content := range map[string]string{
		".bashrc": "export TART_STATE_DIR=" + shellescape.Quote(guest.State), "address": guest.Status("ip"),
	} {
		require.NoError(b, os.WriteFile(filepath.Join(sshd.Home, name), []byte(content), 0o644))
	}
	between := relay.New(b, fmt.Sprintf("127.0.0.1:%d", sshd.Port), loopback)
	from := caller.New(b, caller.SystemSSH, sshd.Config(b, caller.Host, between.Port)).With("TART_VM=" + guest.Name)
	return newCourse(b, from, between, "linux")
}

// monitor returns a way to give QEMU a command.
func monitor(b *testing.B, guest testkit.VM) func(command string, args qmp.Args) func() {
	sockets, _ := filepath.Glob(filepath.Join(guest.State, "run", "*.ctl"))
	require.Len(b, sockets, 1)
	conn, err := qmp.Dial(b.Context(), sockets[0])
	require.NoError(b, err)
	b.Cleanup(func() { conn.Close() })
	return func(command string, args qmp.Args) func() {
		return func() { require.NoError(b, conn.Run(b.Context(), command, args)) }
	}
}

// tap is the arguments of input-send-event that press and release a key or a button.
func tap(kind string, data func(down bool) qmp.Args) qmp.Args {
	return qmp.Args{"events": []qmp.Args{{"type": kind, "data": data(true)}, {"type": kind, "data": data(false)}}}
}

func realGuest(b *testing.B, guest testkit.VM) {
	openTerminal(guest)
	c, qemu := linuxCourse(b, guest), monitor(b, guest)
	click := action{[]string{"click"}, qemu("input-send-event", tap("btn", func(down bool) qmp.Args {
		return qmp.Args{"button": "right", "down": down}
	}))}
	key := action{[]string{"key", "a"}, qemu("input-send-event", tap("key", func(down bool) qmp.Args {
		return qmp.Args{"key": qmp.Args{"type": "qcode", "data": "b"}, "down": down}
	}))}
	screenshot := action{[]string{"screenshot"}, qemu("screendump", qmp.Args{"filename": filepath.Join(guest.State, "floor.ppm")})}
	guest.Run("move", "--driver", "console", "300", "300").OK(b)
	// A screen that has not changed is not encoded again, which would flatter tart-remote.
	change := func() { key.bare(); time.Sleep(50 * time.Millisecond) }

	near := newRaceTable("Real guest, loopback")
	clicks, keys := c.race(race{rounds: 20, before: settle}, click), c.race(race{rounds: 20, before: settle}, key)
	requireReceived(guest, len(clicks.ours)+1, len(keys.ours)+1)
	near.addRace("click", clicks, 10)
	near.addRace("key", keys, 10)
	shots := c.race(race{rounds: 20, before: change}, screenshot)
	near.addRace("screenshot", shots, 10)
	near.print(b)

	raw := newTable("Real guest, a screenshot against QEMU's own", "Screenshot", "Runs", "tart-remote, ms", "`screendump`, ms", "Ratio", "Target")
	raw.addAgainstFloor("with `--host`", shots.ours, shots.floor)
	local := race{rounds: 40, before: change}.run(func() { output(b, guest.Command("screenshot")) }, screenshot.bare)
	raw.addAgainstFloor("on the host", local[0], local[1])
	raw.print(b)

	c.set(distant)
	far := newRaceTable("Real guest, relay")
	far.addRace("click", c.race(race{rounds: 10, before: settle}, click), 0)
	far.addRace("key", c.race(race{rounds: 10, before: settle}, key), 0)
	far.addRace("screenshot", c.race(race{rounds: 5, before: change}, screenshot), 0)
	far.addRace("act and look: a click, then a screenshot", c.race(race{rounds: 20, warm: true}, click, screenshot), 5)
	far.print(b)
}

func (t *table) addAgainstFloor(work string, ours, floor samples) {
	ratio := ours.median() / floor.median()
	t.add(work, count(len(ours)), ours.String(), floor.String(), times(ratio), within(3, ratio))
}

// requireReceived checks that the terminal got so many clicks and keys from tart-remote and from
// the baseline. The floor uses another button and key.
func requireReceived(guest testkit.VM, clicks, keys int) {
	const leftClick = "\x1b[M "
	received := guest.Shell("cat /tmp/received")
	require.Equal(guest.T, 2*clicks, strings.Count(received, leftClick), "%q", received)
	require.Equal(guest.T, 2*keys, strings.Count(received, "a"), "%q", received)
}
