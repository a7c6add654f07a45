package native_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/native"
)

func overSSH(t *testing.T, m *native.Machine, command string) testkit.Result {
	return testkit.Run(t, exec.Command("ssh", "-F", m.SSHConfig, "-o", "BatchMode=yes", native.Alias, command))
}

func TestAnSSHLoginIsAnOrdinaryUserOutsideTheDesktopSession(t *testing.T) {
	t.Parallel()
	m := native.New(t, native.Options{Width: 900, Height: 700})

	assert.Equal(t, "tester /home/tester native", overSSH(t, m, `echo $(id -un) $PWD $(hostname)`).OK(t).Line())
	assert.NotRegexp(t, "DISPLAY|XAUTHORITY|DBUS", overSSH(t, m, "env").OK(t).Stdout)
	overSSH(t, m, "DISPLAY=:0 xprop -root").Exits(t, 1, "Authorization required")

	assert.Equal(t, "900 700\n", m.Shell("xdotool getdisplaygeometry"))
	assert.Contains(t, m.Shell("gdbus call -e -d org.a11y.Bus -o /org/a11y/bus -m org.a11y.Bus.GetAddress"), "unix:")
	typescript := m.Witness().OpenTypescript()
	m.Shell("xdotool type hello")
	m.Witness().AwaitFile(typescript, "hello")
}

func TestMachinesShareNoFileProcessOrNetwork(t *testing.T) {
	t.Parallel()
	one, other := native.New(t, native.Options{}), native.New(t, native.Options{NoDesktop: true})

	for _, folder := range []string{"/etc", "/usr", "/tmp", "/run", "/dev/shm", "/home"} {
		file := folder + "/written-by-a-native-test"
		one.RunAsRoot("touch " + file).OK(t)
		assert.FileExists(t, one.Path(file))
		assert.NoFileExists(t, other.Path(file))
		assert.NoFileExists(t, file)
	}
	one.Run("pgrep Xvfb").OK(t)
	other.Run("pgrep Xvfb").Exits(t, 1)
	assert.NotEqual(t, one.ReadFile("/etc/machine-id"), other.ReadFile("/etc/machine-id"))
	url := one.Serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "page") }))
	assert.Equal(t, "page", one.Shell("curl -s "+url))
	other.Run("curl -s "+url).Exits(t, 7)
}

func TestAPasswordCanBeTheOnlyLogin(t *testing.T) {
	t.Parallel()
	m := native.New(t, native.Options{NoDesktop: true, Password: "it's secret", NoKey: true})
	overSSH(t, m, "true").Exits(t, 255, "Permission denied (password)")

	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(m.HostKey))
	require.NoError(t, err)
	client, err := ssh.Dial("tcp", fmt.Sprint("127.0.0.1:", m.Port), &ssh.ClientConfig{
		User: native.User, Auth: []ssh.AuthMethod{ssh.Password("it's secret")},
		HostKeyCallback: ssh.FixedHostKey(key), HostKeyAlgorithms: []string{key.Type()},
	})
	require.NoError(t, err)
	defer client.Close()
	testkit.Eventually(t, "sshd has logged it", func() bool { return strings.Contains(m.ReadFile(native.SSHLog), "Accepted password") })
}

func TestTheMachineEndsWhenItsTestIsKilled(t *testing.T) {
	t.Parallel()
	testkit.SkipIfShort(t, "a native desktop")
	if os.Getenv("TEST_AWAIT_KILL") != "" {
		fmt.Println(native.New(t, native.Options{}).Path("/"))
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	cmd := exec.Command(os.Args[0], "-test.run", t.Name())
	cmd.Env = append(os.Environ(), "TEST_AWAIT_KILL=1", "TMPDIR="+t.TempDir())
	_, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	test := testkit.Start(t, cmd)
	root, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	home := strings.TrimSpace(root) + native.Home
	require.DirExists(t, home)

	test.Kill()

	// The kernel kills the rest of a PID namespace when its first process ends.
	testkit.Eventually(t, "the first process has ended", func() bool {
		_, err := os.Stat(home)
		return err != nil
	})
}
