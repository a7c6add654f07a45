package linux

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func processes(t *testing.T, environments ...string) string {
	proc := t.TempDir()
	for i, environment := range environments {
		folder := filepath.Join(proc, strconv.Itoa(i+1))
		require.NoError(t, os.Mkdir(folder, 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(folder, "environ"), []byte(strings.ReplaceAll(environment, " ", "\x00")), 0o600))
	}
	return proc
}

func TestTheDesktopIsFoundThroughTheUsersOwnProcesses(t *testing.T) {
	proc := processes(t, "TERM=xterm", "DISPLAY=localhost:10.0", "DISPLAY=:1.0 XAUTHORITY=/run/a DBUS_SESSION_BUS_ADDRESS=unix:path=/bus", "DISPLAY=:1 XAUTHORITY=/run/a")
	others := environmentsOf(os.Getuid(), proc)
	assert.Equal(t, []environment{{display: ":0"}, {display: ":1", authority: "/run/a"}}, candidateDisplays(environment{}, others))
	assert.Equal(t, []string{"unix:path=/bus"}, buses(":1", others))
	assert.Empty(t, buses(":0", others))
	assert.Empty(t, environmentsOf(os.Getuid()+1, proc))
	assert.Equal(t, []environment{{display: ":7"}}, candidateDisplays(environment{display: ":7"}, others), "a display that was chosen is the only one")
}

func TestOfSeveralDisplaysOnlyOneOnARealScreenIsChosen(t *testing.T) {
	for want, cases := range map[int][][]uint32{0: {{0}, {7}, {2, 0}}, 1: {{0, 2, 0}}, -1: {{0, 0}, {2, 0, 3}}} {
		for _, terminals := range cases {
			assert.Equal(t, want, onlyRealDisplay(terminals), terminals)
		}
	}
}
