package sshclient

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
)

func configFile(t *testing.T, text string) string {
	file := t.TempDir() + "/a config"
	require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
	return file
}

func TestTheBuiltInClientReadsAConfigurationAsSSHDoes(t *testing.T) {
	testkit.Needs(t, "ssh")
	included := configFile(t, "Port 7\nHost other\nPort 8\n")
	for _, text := range []string{
		"",
		"Host mac\n HostName %h.Example\n User me\n Port 2\nHost *\n Port 3\n User you",
		"\r\nHOST\tother\t\"mac\"\r\n\r\n\thostname=box # a comment\r\n\tPORT = 4\r\n",
		"Host m* !mac\n Port 5\nHost ma?\n Port 6",
		"Host mac\n Include \"" + included + "\"\n User after",
		"Host no\n Include \"" + included + "\"",
		"Host mac\n HostName box\nMatch host mac\n Port 9\nMatch host a,box\n Port 10",
		"Match originalhost mac user nobody\n Port 11\nMatch !user nobody\n Port 12\nMatch all\n User all",
		"ProxyCommand nc \"%h\" %p\nProxyJump gate",
		"ProxyJump gate,me@second:2\nProxyCommand nc",
		"ProxyJump none\nHost *\nProxyJump gate",
	} {
		for _, destination := range []string{"mac", "them@mac", "ssh://them@mac:99"} {
			file := configFile(t, text)
			said, err := exec.Command("ssh", "-G", "-F", file, destination).Output()
			require.NoError(t, err, text)
			want := map[string]string{}
			for line := range strings.Lines(string(said)) {
				key, value, _ := strings.Cut(strings.TrimSpace(line), " ")
				want[key] = value
			}

			host, err := readConfig(Request{SSHConfig: file}, destination)

			require.NoError(t, err, text)
			assert.Equal(t, []string{want["hostname"], want["port"], want["user"], want["proxyjump"], want["proxycommand"]},
				[]string{host.name(), host.port(), host.user(), host.proxy("proxyjump"), host.proxy("proxycommand")}, "%s in %q", destination, text)
		}
	}
}

func TestWhatTheBuiltInClientCannotReadIsReported(t *testing.T) {
	for text, says := range map[string]string{
		"Port 1\nMatch exec true\n": "line 2: it does not know `Match exec`",
		"User \"me\n":               "line 1",
	} {
		_, err := readConfig(Request{SSHConfig: configFile(t, text)}, "mac")
		assert.ErrorContains(t, err, says)
	}
}

func TestPathsAreExpanded(t *testing.T) {
	file := configFile(t, "\ufeffIdentityFile ~/%r@%h\nIdentityFile \"${KEYS}/100%% mine\"\n")
	host, err := readConfig(Request{SSHConfig: file, Env: []string{"HOME=/home/me", "KEYS=/keys"}}, "me@mac")
	require.NoError(t, err)
	assert.Equal(t, []string{"/home/me/me@mac", "/keys/100% mine"}, host.paths("identityfile"))
}
