package bench_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"tart-remote/internal/relay"
	"tart-remote/internal/standin"
	"tart-remote/internal/standin/spec"
	"tart-remote/internal/testkit/caller"
)

// retinaMac has the costliest screen: 3200x1800 pixels of a photograph.
var retinaMac = standin.Options{Retina: true, Photo: true, Cliclick: true}

// bootToEditor leaves the Mac's guest provisioned, with an editor in front.
func bootToEditor(b *testing.B, from caller.Caller) {
	from.Run("vm-up").OK(b)
	from.Run("provision").OK(b)
	from.Run("open", "TextEdit").OK(b)
}

func standInMac(b *testing.B) {
	mac := standin.New(b, retinaMac)
	from, between := caller.OfMac(b, caller.SystemSSH, mac, loopback)
	bootToEditor(b, from)
	guest, c := mac.Guest("x"), newCourse(b, from, between, "mac")
	shell := keptShell(b, guest.Command("exec sh"))
	bare := func(line string) func() { return func() { shell(line) } }
	click := action{[]string{"click", "300", "300"}, bare(spec.HomebrewBin + "/cliclick c:300,300")}
	key := action{[]string{"key", "space"}, bare(spec.HomebrewBin + "/cliclick kp:space")}
	command := action{[]string{"exec", "true"}, bare("/usr/bin/true")}
	screenshot := action{[]string{"screenshot"}, bare("screencapture -x /tmp/floor.png")}
	// A screen that has not changed is not encoded again, which would flatter tart-remote.
	change := bare(spec.HomebrewBin + "/cliclick t:x")

	near, quick := newRaceTable("Stand-in Mac, stock tools, loopback"), race{rounds: 20, before: settle}
	guest.ClearEvents()
	clicks, keys := c.race(quick, click), c.race(quick, key)
	require.Len(b, guest.Events(spec.Down), 3*(len(clicks.ours)+1))
	require.Len(b, guest.Events(spec.KeyDown), 3*(len(keys.ours)+1))
	near.addRace("click", clicks, 2.5)
	near.addRace("key", keys, 2.5)
	near.addRace("`exec -- true`", c.race(quick, command), 2.5)
	near.addRace("screenshot of a 2x photo", c.race(race{rounds: 3, before: change}, screenshot), 0)
	near.print(b)

	costs := newTable("Counts for each action, tart-remote / baseline", "Work", "Round trips", "Processes on the host", "Processes in the guest", "Bytes on the link", "Target")
	for _, a := range []action{click, key, command} {
		ours, theirs := c.cost(mac, c.ourWay(a)), c.cost(mac, c.baselineWay(a))
		costs.addCosts(a.args[0], c.roundTrips(a), ours, theirs, "")
	}
	ours, theirs := c.cost(mac, c.ourWay(screenshot)), c.cost(mac, c.baselineWay(screenshot))
	costs.addCosts("screenshot of a 2x photo", "", ours, theirs, verdict("a third of the bytes", 3*ours.bytes <= theirs.bytes))

	c.set(distant)
	far := newRaceTable("Stand-in Mac, stock tools, relay")
	quick.rounds = 7
	far.addRace("click", c.race(quick, click), 0)
	far.addRace("key", c.race(quick, key), 0)
	far.addRace("`exec -- true`", c.race(quick, command), 0)
	far.addRace("screenshot of a 2x photo", c.race(race{rounds: 3, before: change, warm: true}, screenshot), 2)
	far.print(b)
	costs.print(b)
}

// roundTrips is how many times each way pays for the link's delay, which is long here so that it
// drowns the rest.
func (c *course) roundTrips(a action) string {
	slow, r := relay.Network{RoundTrip: 150 * time.Millisecond}, race{rounds: 3, warm: true}
	near := r.run(c.ourWay(a), c.baselineWay(a))
	c.set(slow)
	defer c.set(loopback)
	far := r.run(c.ourWay(a), c.baselineWay(a))
	trips := func(i int) int {
		return int(math.Round((far[i].median() - near[i].median()) / float64(slow.RoundTrip.Milliseconds())))
	}
	return pair(trips(0), trips(1))
}

func pair(ours, baseline int) string { return fmt.Sprintf("%d / %d", ours, baseline) }

// cost is what an action takes on any machine.
type cost struct{ onHost, inGuest, bytes int }

// cost counts the second of two runs in a row.
func (c *course) cost(mac *standin.Mac, way func()) cost {
	carried := func() int { up, down := c.between.Bytes(); return int(up + down) }
	// The host's count takes in its guests'.
	inGuest, everywhere := countProcesses(c.b, &mac.Guest("x").Machine), countProcesses(c.b, &mac.Machine)
	read := func() cost {
		time.Sleep(100 * time.Millisecond) // a process is counted as it ends
		return cost{everywhere() - inGuest(), inGuest(), carried()}
	}
	way()
	before := read()
	way()
	after := read()
	return cost{after.onHost - before.onHost, after.inGuest - before.inGuest, after.bytes - before.bytes}
}

// countProcesses turns on the kernel's process accounting in a machine, which writes one record
// for each process that ends, and none for a thread.
func countProcesses(b *testing.B, machine *standin.Machine) (ended func() int) {
	const log, recordBytes = "/tmp/accounting", 64
	machine.RunAsRoot(fmt.Sprintf(`: >%[1]s; perl -e 'syscall(%[2]d, $ARGV[0]) == 0 or die "acct: $!"' %[1]s`, log, unix.SYS_ACCT)).OK(b)
	return func() int {
		records := machine.ReadFile("/private" + log)
		// The stand-in's tools run sqlite3 to ask for their grants, where a Mac's ask a daemon.
		return len(records)/recordBytes - strings.Count(records, "sqlite3\x00")
	}
}

func (t *table) addCosts(work, roundTrips string, ours, theirs cost, target string) {
	t.add(work, roundTrips, pair(ours.onHost, theirs.onHost), pair(ours.inGuest, theirs.inGuest), pair(ours.bytes, theirs.bytes), target)
}
