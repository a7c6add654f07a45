package mac_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/relay"
	"tart-remote/internal/standin"
	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/caller"
)

const (
	suiteSetup = "guest 'echo set-up >>log'\n"
	// cleanTest passes only on what one run of the set-up left, and leaves more behind.
	cleanTest = "guest 'test \"$(cat log)\" = set-up && echo test >>log'\n"
)

// suiteMac is a Mac with setup.steps and clean.steps in its home folder.
func suiteMac(t *testing.T, options standin.Options) vm {
	t.Helper()
	options.Cliclick = true
	v := newVM(t, standin.New(t, options), "ci", "TART_DISPLAY=1024x768")
	v.mac.WriteFile("~/setup.steps", suiteSetup)
	v.mac.WriteFile("~/clean.steps", cleanTest)
	return v
}

func suiteArgs(more ...string) []string {
	return append([]string{"test", "--setup", "setup.steps"}, more...)
}

// bootedNames names each VM that Tart was asked to run, once.
func bootedNames(mac *standin.Mac) (names []string) {
	for _, call := range tartCalls(mac, "run") {
		names = append(names, call[1])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// assertSuiteLeftNothing does not wait, unless for the children of Tart.
func assertSuiteLeftNothing(t *testing.T, mac *standin.Mac, vms ...string) {
	t.Helper()
	assert.Empty(t, mac.Find("--state-dir"), "supervisors and reapers")
	assert.Empty(t, namesIn(mac, "~/.tart-remote/snapshots"))
	requireNothingLeft(t, mac, vms...)
}

func TestASuiteSetsUpOnceAndUsesTheSlotsThatThereAre(t *testing.T) {
	t.Parallel()
	// Each boot takes longer than the lease.
	v := suiteMac(t, standin.Options{SSHDelay: 4 * time.Second, BusyDisk: true})

	v.run(suiteArgs("--jobs", "3", "--repeat", "4", "--ttl", "3s", "clean.steps")...).OK(t)

	assert.Len(t, bootedNames(v.mac), 2)
	fromImage := slices.DeleteFunc(tartCalls(v.mac, "clone"), func(call []string) bool { return call[1] != standin.Image })
	assert.Len(t, fromImage, 1)
	assertSuiteLeftNothing(t, v.mac)
}

func TestASuiteResumesFromMemoryInTheOneSlotThatIsFree(t *testing.T) {
	t.Parallel()
	v := suiteMac(t, standin.Options{})
	v.mac.Boot("by-hand")
	v.mac.WriteFile("~/setup.steps", suiteSetup+"clipboard set remembered\n")
	v.mac.WriteFile("~/clean.steps", cleanTest+"guest 'test \"$(pbpaste)\" = remembered'\nclipboard set changed\n")

	v.run(suiteArgs("--suspendable", "--jobs", "2", "--repeat", "2", "clean.steps")...).OK(t)

	assert.Len(t, bootedNames(v.mac), 2, "by-hand and one of the suite's")
	v.mac.Tart("stop", "by-hand").OK(t)
	assertSuiteLeftNothing(t, v.mac, "by-hand")
}

// waitingTest says through one file that it runs, and ends when it finds another.
const waitingTest = "guest 'touch waiting; until test -e go-on; do sleep 0.1; done'\n"

func awaitWaitingGuest(t *testing.T, mac *standin.Mac, suite *testkit.Process) (guest *standin.Guest) {
	t.Helper()
	testkit.Eventually(t, "a test waits", func() bool {
		require.True(t, suite.Running(), suite.Stderr())
		for _, name := range bootedNames(mac) {
			if mac.Booted(name) {
				if guest = mac.Guest(name); guest.Exists("~/waiting") {
					return true
				}
			}
		}
		return false
	})
	return guest
}

func TestTheFirstReleaseListsAndDeletesATemporarySnapshot(t *testing.T) {
	t.Parallel()
	v := suiteMac(t, standin.Options{})
	v.mac.Install(testkit.Released(t), "~/bin/released")
	v.mac.WriteFile("~/waiting.steps", waitingTest)
	suite := v.start(suiteArgs("waiting.steps")...)
	guest := awaitWaitingGuest(t, v.mac, suite)
	name := bootedNames(v.mac)[0]

	assert.Regexp(t, name+" .* temporary\n", v.run("snapshot", "list").OK(t).Stdout)
	assert.Contains(t, v.mac.SSH("~/bin/released snapshot list").OK(t).Stdout, name)
	v.mac.SSH("~/bin/released snapshot delete " + name).OK(t)
	assert.Equal(t, []string{name}, tartVMs(v.mac))

	guest.WriteFile("~/go-on", "")
	suite.Wait().OK(t)
	assertSuiteLeftNothing(t, v.mac)
}

func TestASuiteGoesOnAfterAGuestHasCrashedOrHung(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]func(*standin.Guest){"crash": (*standin.Guest).Crash, "hang": (*standin.Guest).Hang} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			v := suiteMac(t, standin.Options{})
			v.mac.WriteFile("~/waiting.steps", waitingTest)
			args := suiteArgs("waiting.steps", "clean.steps")
			if name == "crash" { // asking a hung guest for its video would only add a wait
				args = append(args, "--record")
			}
			suite := v.start(args...)

			fault(awaitWaitingGuest(t, v.mac, suite))

			suite.Wait().Exits(t, 1, "1 of 2 tests failed")
			assert.Len(t, bootedNames(v.mac), 1)
			assertSuiteLeftNothing(t, v.mac)
		})
	}
}

func TestAnInterruptedSuiteLeavesNothing(t *testing.T) {
	t.Parallel()
	// The second clone is the snapshot's, and the third a copy's.
	for signal, clones := range map[syscall.Signal]int{syscall.SIGINT: 2, syscall.SIGTERM: 3} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			v := suiteMac(t, standin.Options{})
			suite := v.start(suiteArgs("--jobs", "3", "--repeat", "100", "clean.steps")...)
			testkit.Eventually(t, "Tart clones", func() bool { return len(tartCalls(v.mac, "clone")) >= clones || !suite.Running() })

			v.mac.Signal("tart-remote test", signal)

			suite.Wait().Exits(t, 128+int(signal))
			assertSuiteLeftNothing(t, v.mac)
		})
	}
}

// TEST_KILLS sets the number of runs, and TEST_SEED picks their moments.
func TestAKilledSuiteLeavesNothingOnceItsLeaseRunsOut(t *testing.T) {
	t.Parallel()
	const changesInARun = 24
	random := rand.New(rand.NewPCG(uint64(testkit.Setting(t, "TEST_SEED", 1)), 15))
	args := suiteArgs("--jobs", "2", "--repeat", "3", "--ttl", "3s", "clean.steps")
	for round := range testkit.Setting(t, "TEST_KILLS", 2) {
		remote, changes, delay := round%2 == 1, 1+random.IntN(changesInARun), time.Duration(random.IntN(200))*time.Millisecond
		t.Run(fmt.Sprintf("%s after change %d, remote %t", delay, changes, remote), func(t *testing.T) {
			t.Parallel()
			v := suiteMac(t, standin.Options{})
			var suite *testkit.Process
			var client caller.Caller
			if remote {
				client, _ = caller.OfMac(t, caller.BuiltIn, v.mac, relay.Network{})
				client.WriteFile("setup.steps", suiteSetup)
				client.WriteFile("clean.steps", cleanTest)
				suite = client.Start(args...)
			} else {
				suite = v.start(args...)
			}
			testkit.Eventually(t, "the moment has come", func() bool { return tartChanges(v.mac) >= changes || !suite.Running() })
			time.Sleep(delay)

			if !remote {
				for _, process := range v.mac.Find("tart-remote test") {
					_ = syscall.Kill(process.PID, syscall.SIGKILL) // the run may have ended
				}
			}
			t.Log(suite.Kill())

			require.NotEmpty(t, tartCalls(v.mac, "clone"))
			testkit.Eventually(t, "the leases have run out", func() bool {
				return len(v.mac.Find("tart-remote reap"))+len(v.mac.Find("tart-remote supervise"))+len(namesIn(v.mac, "~/.tart-remote/vms")) == 0
			})
			if remote {
				client.EndLinks()
			}
			requireNothingLeft(t, v.mac)
			assert.Empty(t, namesIn(v.mac, "~/.tart-remote/snapshots"))
		})
	}
}

func tartChanges(mac *standin.Mac) (count int) {
	for _, verb := range []string{"clone", "set", "rename", "run", "stop", "delete"} {
		count += len(tartCalls(mac, verb))
	}
	return count
}
