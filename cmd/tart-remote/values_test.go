package main

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
)

func (n *fakeHost) Create(_ context.Context, req api.UpRequest) error {
	n.created = req
	return nil
}

func TestSettingsAsPeopleWriteThem(t *testing.T) {
	created := func(flag, value string) api.UpRequest {
		host, _, err := runOnFakeHost(t, "", "vm-create", flag, value)
		assert.NoError(t, err, value)
		return host.created
	}
	for text, want := range map[string]int{"8192": 8192, "8G": 8192, "8 gb": 8192, "1.5GiB": 1536, "512M": 512, "32MB": 32, "64": 64} {
		assert.Equal(t, want, created("--memory", text).Settings.MemoryMiB, text)
	}
	for text, want := range map[string]int{"80": 80, "80G": 80, "1T": 1024, "2048M": 2} {
		assert.Equal(t, want, created("--disk", text).Settings.DiskGiB, text)
	}
	for text, want := range map[string]time.Duration{
		"1d": 24 * time.Hour, "1.5D": 36 * time.Hour, "1d12h": 36 * time.Hour, "30 min": 30 * time.Minute, "2 hours": 2 * time.Hour,
		"1h 30m": 90 * time.Minute, "90sec": 90 * time.Second, "1500ms": 1500 * time.Millisecond,
	} {
		assert.Equal(t, want, created("--ttl", text).TTL, text)
	}
	for _, text := range []string{"1600×900", "1600 × 900", "1600*900"} {
		assert.Equal(t, api.Size{Width: 1600, Height: 900}, created("--display", text).Settings.Display, text)
	}
}

func TestASettingWithTwoMeaningsOrNoneNamesItsCause(t *testing.T) {
	for line, want := range map[string]string{
		"--memory 8":       "write 8G",
		"--memory 32":      "write 32G",
		"--memory lots":    "such as 8G",
		"--memory 0G":      "must be from 1",
		"--memory 9999T":   "must be from 1",
		"--disk 500M":      "not a whole number of GiB",
		"--ttl 1month":     "not a length of time",
		"--ttl 1h30":       "not a length of time",
		"--ttl 999999999d": "not a length of time",
	} {
		_, err := parseCommandLine(strings.Fields("vm-up " + line))
		require.ErrorContains(t, err, want, line)
		assert.True(t, api.Usage.Is(err), line)
	}
}

func TestAnUnsetShellVariableIsNeverTakenForTheDefault(t *testing.T) {
	refused := func(want string, words ...string) {
		t.Helper()
		_, err := parseCommandLine(words)
		if assert.ErrorContains(t, err, want, words) {
			assert.True(t, api.Usage.Is(err), words)
		}
	}
	for _, flag := range []string{"--vm", "--host", "--owner", "--state-dir", "--image", "--from", "--ttl", "--ssh"} {
		refused(flag+" is empty", "vm-up", flag, "")
		refused(flag+" is empty", "vm-up", flag, " ")
	}
	for _, words := range [][]string{{"do", ""}, {"screenshot", ""}, {"record", "stop", ""}, {"pull", "a", ""}} {
		refused("is empty", words...)
	}

	t.Setenv("TART_VM", "")
	t.Setenv("TART_SSH", "")
	refused("--vm is empty", "vm-gc", "--vm", "")
	refused("--ssh is empty", "vm-up", "--vm", "a", "--ssh", "")
	refused("TART_VM is set, and empty", "vm-gc")
	refused("TART_VM is set, and empty", "guest", "true")
	for _, line := range []string{"vm-gc --vm a", "vm-up --vm a", "ls", "with -- true", "vm-gc --help"} {
		_, err := parseCommandLine(strings.Fields(line))
		assert.NoError(t, err, line)
	}
}
