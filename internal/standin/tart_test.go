package standin_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/standin"
	tartmodel "tart-remote/internal/standin/tart"
	"tart-remote/internal/testkit"
)

func TestAFirstCloneInheritsTheImagesMACAndItsStaleLease(t *testing.T) {
	mac := newMac(t, standin.Options{NoImage: true, StaleLeases: true})
	assert.Contains(t, mac.Tart("clone", standin.Image, "first").OK(t).Stdout, "\x1b[J100%")
	assert.Empty(t, mac.Tart("clone", standin.Image, "second").OK(t).Stdout)
	assert.Contains(t, mac.ReadFile("~/.tart/vms/first/config.json"), tartmodel.ImageMAC)
	assert.NotContains(t, mac.ReadFile("~/.tart/vms/second/config.json"), tartmodel.ImageMAC)

	neighbour := mac.Boot("second")
	assert.Contains(t, neighbour.Run("ifconfig en0").OK(t).Stdout, "inet "+mac.Tart("ip", "first").OK(t).Line()+" ")
}

func TestCloneOverwritesAndOtherCommandsRefuse(t *testing.T) {
	mac := newMac(t, standin.Options{})
	mac.Tart("clone", standin.Image, "a").OK(t)
	mac.Tart("set", "a", "--cpu", "6", "--display", "widex900").OK(t)
	mac.WriteFile("~/.tart/vms/a/ours", "")
	mac.Tart("clone", "a", "b").OK(t)
	assert.Contains(t, mac.Tart("get", "b", "--format", "json").OK(t).Stdout, `"Display":"1024x900","State":"stopped","CPU":6`)
	assert.False(t, mac.Exists("~/.tart/vms/b/ours"))

	mac.Tart("clone", standin.Image, "a").OK(t)
	assert.Contains(t, mac.Tart("get", "a", "--format", "json").OK(t).Stdout, `"CPU":4`)
	mac.Tart("rename", "a", "b").Exits(t, 64, "already exists")
	mac.Tart("stop", "a").Exits(t, 2, `VM "a" is not running`)
	mac.Tart("set", "nope").Exits(t, 2, `the specified VM "nope" does not exist`)
	mac.Tart("set", "a", "--memory", "1024").Exits(t, 1, "at minimum")
	mac.Tart("set", "a", "--cpus", "2").Exits(t, 64, "Unknown option")
	mac.Tart("clone", "ghcr.io/cirruslabs/nope:latest", "c").Exits(t, 1, "404")
}

func TestAThirdVMIsRefusedAndSlotsCanLeak(t *testing.T) {
	mac := newMac(t, standin.Options{LeakedSlots: 1})
	mac.Boot("a")
	mac.Tart("clone", standin.Image, "b").OK(t)
	mac.Tart("run", "b", "--no-graphics").Exits(t, 1, "The number of VMs exceeds the system limit (other running VMs: a)")
	mac.Tart("run", "a", "--no-graphics").Exits(t, 2, "already running!")
	mac.Tart("delete", "a").Exits(t, 2, "does not exist")
	assert.True(t, mac.Exists("~/.tart/vms/a/disk.img"))
}

func TestAPowerOffLosesWhatWasNotSynced(t *testing.T) {
	mac := newMac(t, standin.Options{})
	first := mac.Boot("a")
	first.Run("touch kept /tmp/scratch; sync; touch lost").OK(t)
	address := mac.Tart("ip", "a").OK(t).Line()
	mac.Tart("stop", "a").OK(t)
	assert.False(t, first.Running())
	assert.Equal(t, address, mac.Tart("ip", "a").OK(t).Line(), "the lease outlives the boot")

	mac.Tart("clone", "a", "b").OK(t)
	clone := mac.Boot("b")
	assert.True(t, clone.Exists("~/kept"))
	assert.False(t, clone.Exists("~/lost"))
	assert.False(t, clone.Exists("/tmp/scratch"))
	mac.Restart()
	testkit.Eventually(t, "the guest has ended", func() bool { return !clone.Running() })
}

func TestSSHComesAfterTheAddressAndListingBreaksABoot(t *testing.T) {
	mac := newMac(t, standin.Options{SSHDelay: time.Hour})
	mac.Tart("clone", standin.Image, "a").OK(t)
	run := testkit.Start(t, mac.Command(tart+" run --no-graphics a"))
	mac.Run("nc -z $("+tart+" ip a --wait 300) 22").Exits(t, 1)
	mac.Tart("list", "--source", "local", "--format", "json").OK(t)
	assert.Contains(t, run.Wait().OK(t).Stdout, "guest has stopped the virtual machine due to error")
}

func TestTheDesktopComesAfterSSH(t *testing.T) {
	mac := newMac(t, standin.Options{LoginDelay: time.Hour})
	mac.Tart("clone", standin.Image, "a").OK(t)
	testkit.Start(t, mac.Command(tart+" run --no-graphics a"))
	testkit.Eventually(t, "sshd answers", func() bool { return mac.Run("nc -z -G 1 192.168.64.2 22").Code == 0 })
	guest := mac.Guest("a")
	assert.Equal(t, "root", guest.Run("stat -f %Su /dev/console").OK(t).Line())
	guest.Run("pgrep -x Dock").Exits(t, 1)
	guest.Run("screencapture -x shot.png").Exits(t, 1, "could not create image from display")
}

func TestSuspendKeepsWindowsButIsEasilyLost(t *testing.T) {
	mac := newMac(t, standin.Options{Cliclick: true})
	awaitEnd := func() {
		testkit.Eventually(t, "tart run has ended", func() bool { return len(mac.Find("tart run")) == 0 })
	}
	mac.Boot("a", "--suspendable").Run("touch unsynced; /opt/homebrew/bin/cliclick t:hi").OK(t)
	mac.Tart("suspend", "a").OK(t)
	awaitEnd()
	for _, clone := range []string{"twin", "changed", "stopped"} {
		mac.Tart("clone", "a", clone).OK(t)
	}
	mac.Tart("set", "changed", "--random-mac").OK(t)
	mac.Tart("run", "changed", "--no-graphics").Exits(t, 1, "failed to restore")
	mac.Tart("stop", "stopped").OK(t)
	assert.False(t, mac.Exists("~/.tart/vms/stopped/state.vzvmsave"))

	resumed := mac.Boot("a")
	assert.Equal(t, "hi", resumed.Text())
	assert.True(t, resumed.Exists("~/unsynced"))
	twin := mac.Boot("twin")
	assert.Empty(t, twin.Text(), "a second VM with the MAC address loses its memory")
	require.NotEqual(t, resumed.VM.MAC, twin.VM.MAC)
}

func TestSuspendKillsAVMThatIsNotSuspendable(t *testing.T) {
	mac := newMac(t, standin.Options{})
	guest := mac.Boot("a")
	mac.Tart("suspend", "a").OK(t)
	testkit.Eventually(t, "the guest has ended", func() bool { return !guest.Running() })
	assert.False(t, mac.Exists("~/.tart/vms/a/state.vzvmsave"))
}

func TestSharesAreParsedAsTartParsesThem(t *testing.T) {
	mac := newMac(t, standin.Options{})
	mac.WriteFile("~/a b:c/file", "shared")
	const dir = standin.Home + "/a b:c"
	guest := mac.Boot("a", "--dir=look:"+dir+":ro", "--dir", "touch:"+dir)
	assert.Equal(t, "shared", guest.ReadFile("/Volumes/My Shared Files/look/file"))
	guest.Run("sudo touch '/Volumes/My Shared Files/look/new'").Exits(t, 1, "Read-only")
	guest.Run("touch '/Volumes/My Shared Files/touch/new' && sync").OK(t)
	assert.True(t, mac.Exists(dir+"/new"))

	mac.Tart("clone", standin.Image, "b").OK(t)
	mac.Tart("run", "b", "--no-graphics", "--dir=x:/missing").Exits(t, 1, "directory sharing")
	mac.Tart("run", "b", "--no-graphics", "--dir=x:/tmp:rw").Exits(t, 1, "directory sharing")
	mac.Tart("run", "b", "--no-graphics", "--dir=x:/tmp", "--dir=/tmp").Exits(t, 64, "should be named")
}
