package firmware_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
)

func TestX86UEFIBootsAnISOAndThenItsShell(t *testing.T) {
	t.Parallel()
	guest := testkit.NewVM(t, "pc")
	iso := uefiISO(t, "x86_64", password)
	up(guest, "--iso", iso, "--arch", "x86_64", "--tpm").OK(t)
	see(guest, "Installer ready")
	enter(guest, password)

	guest.Run("vm-down", "--force").OK(t)
	assert.Empty(t, guest.Processes(""), "swtpm ends with QEMU")
	require.NoError(t, os.Remove(iso))
	guest.Run("vm-up").Exits(t, 1, "is gone", "eject")
	guest.Run("eject").OK(t)
	guest.Run("vm-up").OK(t)

	see(guest, "Interactive Shell")
}

func TestARMUEFIBootsAnISOAndTakesKeys(t *testing.T) {
	t.Parallel()
	guest := testkit.NewVM(t, "arm")
	up(guest, "--iso", uefiISO(t, "aarch64", password), "--arch", "aarch64", "--tpm").OK(t)
	see(guest, "Installer ready")

	guest.Run("snapshot", "save", "live").Exits(t, 1, "cannot save this guest's memory", "vm-down")
	assert.Empty(t, files(guest, "qemu/snapshots"))

	enter(guest, password)
	guest.Run("eject").OK(t)
}

func TestTheDiskBootsBeforeTheInstallerOnceItHoldsASystem(t *testing.T) {
	t.Parallel()
	guest := biosGuest(t, "--disk", "500")
	enter(guest, password)

	guest.Run("vm-down").OK(t) // by the power button
	guest.Run("vm-up").OK(t)

	see(guest, "System ready")
	for _, path := range files(guest, "qemu") {
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Less(t, info.Sys().(*syscall.Stat_t).Blocks*512, int64(10<<20), "the disk is sparse")
	}
}

func TestAnEjectedISOIsNotBootedAgain(t *testing.T) {
	t.Parallel()
	guest := biosGuest(t)

	guest.Run("eject").OK(t)
	guest.Run("eject").OK(t)
	guest.Run("vm-down").OK(t)
	guest.Run("vm-up").OK(t)

	see(guest, "No bootable device")

	t.Run("and its BIOS, which ignores the power button, is stopped only by --force", func(t *testing.T) {
		guest := guest.In(t)
		down := guest.Start("vm-down")
		testkit.Eventually(t, "vm-down waits", func() bool { return strings.Contains(down.Stderr(), "--force cuts the power") })
		down.Signal(os.Interrupt)
		down.Wait()
		assert.Equal(t, "yes", guest.Status("running"))

		guest.Run("vm-down", "--force").Exits(t, 0, "cutting the power")
		assert.Equal(t, "no", guest.Status("running"))
	})
}

func TestARawBIOSDiskBootsUnaskedAndIsNeverWritten(t *testing.T) {
	t.Parallel()
	guest := testkit.NewVM(t, "pc")
	image := biosDisk(t, password)
	before, err := os.Stat(image)
	require.NoError(t, err)
	link := filepath.Join(t.TempDir(), "latest.img")
	require.NoError(t, os.Symlink(image, link))

	up(guest, "--image", link, "--no-ssh").OK(t)
	see(guest, "System ready")
	enter(guest, password) // which writes to the disk
	guest.Run("vm-down").OK(t)

	after, err := os.Stat(image)
	require.NoError(t, err)
	assert.Equal(t, before.ModTime(), after.ModTime())

	require.NoError(t, os.Truncate(image, 32<<20))
	guest.Run("vm-up").Exits(t, 1, "has changed since")
}

func TestAGuestWithoutSSHRefusesWhatItCannotDo(t *testing.T) {
	t.Parallel()
	guest := biosGuest(t)

	guest.Run("guest", "true").Exits(t, 125, "SSH")
	guest.Run("push", "testdata", "x").Exits(t, 1, "SSH")
	guest.Run("type", "Grüße").Exits(t, 1, "only ASCII")
	guest.Run("key", "a f16").Exits(t, 1, "no f16 key")

	enter(guest, password) // so no part of those was sent
}
