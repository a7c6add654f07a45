package bench_test

import (
	"testing"

	"github.com/stretchr/testify/require"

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
	withHelper := retinaMac
	withHelper.Helper = true
	b.Run("helper", func(b *testing.B) { measureMac(b, "helper", withHelper) })
	b.Run("stock", func(b *testing.B) { measureMac(b, "stock", retinaMac) })
}

func measureMac(b *testing.B, driver string, options standin.Options) {
	mac := standin.New(b, options)
	from, between := caller.OfMac(b, caller.SystemSSH, mac, loopback)
	if options.Helper { // a real Mac's own build is its guests' too, so vm-up sends none
		from.Run("install").OK(b)
	}
	bootToEditor(b, from)
	guest, c := mac.Guest("x"), newCourse(b, from, between, "mac")
	shell := keptShell(b, guest.Command("exec sh"))
	bare := func(line string) func() { return func() { shell(line) } }
	click := action{[]string{"click"}, bare(spec.HomebrewBin + "/cliclick c:300,300")}
	key := action{[]string{"key", "tab"}, bare(spec.HomebrewBin + "/cliclick kp:tab")}
	// Space may press a button, so the next key waits for the app.
	space := action{[]string{"key", "space"}, bare(spec.HomebrewBin + "/cliclick kp:space")}
	command := action{[]string{"exec", "true"}, bare("/usr/bin/true")}
	screenshot := action{[]string{"screenshot"}, bare("screencapture -x /tmp/floor.png")}
	// A screen that has not changed is not encoded again, which would flatter tart-remote.
	change := bare(spec.HomebrewBin + "/cliclick t:x")

	near, quick := newRaceTable("Stand-in Mac, "+driver+" driver, loopback"), race{rounds: 20, before: settle}
	guest.ClearEvents()
	clicks, keys, spaces := c.race(quick, click), c.race(quick, key), c.race(quick, space)
	require.Len(b, guest.Events(spec.Down), 3*(len(clicks.ours)+1))
	require.Len(b, guest.Events(spec.KeyDown), 3*(len(keys.ours)+len(spaces.ours)+2))
	near.addRace("click", clicks, 2.5)
	near.addRace("key", keys, 2.5)
	near.addRace("Space after Space", spaces, 0)
	if !options.Helper { // which has no part in a command
		near.addRace("`exec -- true`", c.race(quick, command), 2.5)
	}
	near.addRace("screenshot of a 2x photo", c.race(race{rounds: 3, before: change}, screenshot), 0)
	near.print(b)

	counts := newCounts(c, mac, driver, change)
	if options.Helper {
		counts.addAction("click", click, oneTripAndNoProcess)
		counts.addAction("key", key, oneTripAndNoProcess)
		counts.addAction("Space after Space", space, oneTripAndNoProcess)
		counts.addAction("screenshot of a 2x photo", screenshot, oneTripAndNoProcess, aThirdOfTheBytes, aThirdOfTheGuestsBytes)
		// The host keeps one picture of a region, so after a small one it has no tile of a large one.
		allNew := counts
		allNew.change = func() { change(); c.ours("screenshot", "--region", "0,0,8,8") }
		allNew.addAction("the same, with every pixel new", action{args: []string{"screenshot", "--region", "0,0,1600,900"}},
			oneTripAndNoProcess, aThirdOfTheBytes, aThirdOfTheGuestsBytes)
	} else {
		counts.addAction("click", click)
		counts.addAction("key", key)
		counts.addAction("Space after Space", space)
		counts.addAction("`exec -- true`", command)
		counts.addAction("screenshot of a 2x photo", screenshot, aThirdOfTheBytes)
	}

	c.set(distant)
	far := newRaceTable("Stand-in Mac, " + driver + " driver, relay")
	quick.rounds = 7
	far.addRace("click", c.race(quick, click), 0)
	far.addRace("key", c.race(quick, key), 0)
	if !options.Helper {
		far.addRace("`exec -- true`", c.race(quick, command), 0)
	}
	far.addRace("screenshot of a 2x photo", c.race(race{rounds: 3, before: change, warm: true}, screenshot), 2)
	far.print(b)
	counts.print(b)
	status := from.Run("vm-status").OK(b).Stdout
	for _, ability := range []string{"screen", "pointer", "keys"} {
		require.Contains(b, status, "driver_"+ability+"="+driver)
	}
}
