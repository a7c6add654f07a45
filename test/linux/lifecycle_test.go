package linux_test

import (
	"image"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
)

func TestUpIsSafeToRepeatAndPrintsTheForwardedPort(t *testing.T) {
	guest := sharedVM(t)
	qemu := guest.Processes("qemu-system")

	address := guest.Run("vm-up").OK(t).Line()

	assert.Regexp(t, `^127\.0\.0\.1:\d+$`, address)
	assert.Equal(t, address, guest.Run("vm-ip").OK(t).Line())
	assert.Equal(t, "qemu", guest.Status("backend"))
	assert.Len(t, qemu, 1)
	assert.Equal(t, qemu, guest.Processes("qemu-system"))
	assert.NotZero(t, guest.Run("vm-up", "--memory", "2048").Code, "a setting that differs is not ignored")
}

func TestTheDesktopHasTheSizeThatTheVMWasGiven(t *testing.T) {
	guest := sharedVM(t)
	screen := testkit.PNG(t, byConsole(guest, "screenshot", "-").OK(t).Stdout)
	assert.Equal(t, image.Rect(0, 0, screenWidth, screenHeight), screen.Bounds())
}

func TestQEMUListensOnlyOnLoopback(t *testing.T) {
	guest := sharedVM(t)
	owner := "pid=" + guest.Processes("qemu-system")[0] + ","

	var addresses []string
	for line := range strings.Lines(testkit.Run(t, exec.Command("ss", "--listening", "--tcp", "--udp", "--numeric", "--processes")).OK(t).Stdout) {
		if strings.Contains(line, owner) {
			addresses = append(addresses, strings.Fields(line)[4])
		}
	}

	assert.Equal(t, []string{guest.Run("vm-ip").OK(t).Line()}, addresses)
}

func TestTheImageIsOpenOnlyForReading(t *testing.T) {
	guest := sharedVM(t)
	image, err := filepath.EvalSymlinks(testkit.DesktopImage(t))
	require.NoError(t, err)
	descriptors, err := filepath.Glob("/proc/" + guest.Processes("qemu-system")[0] + "/fd/*")
	require.NoError(t, err)

	// The mode of a link in /proc is that with which its file was opened.
	var modes []string
	for _, descriptor := range descriptors {
		if target, _ := os.Readlink(descriptor); target == image {
			link, err := os.Lstat(descriptor)
			require.NoError(t, err)
			modes = append(modes, link.Mode().Perm().String())
		}
	}

	assert.Equal(t, []string{"-r-x------"}, modes)
}
