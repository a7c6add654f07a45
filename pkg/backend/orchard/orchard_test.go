package orchard

import (
	"encoding/json"
	"maps"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
)

func TestAVMOfFormat1OpensAndIsStillWritten(t *testing.T) {
	data, err := os.ReadFile("testdata/vm-format-1.json")
	require.NoError(t, err)
	var v vm
	require.NoError(t, json.Unmarshal(data, &v))

	info := Backend{client: &client{}}.infoOf(v)

	made := backend.Made{
		Created: time.Date(2026, 12, 31, 21, 17, 28, 0, time.UTC), Owner: "ann=a@b", TTL: 90 * time.Second, Leased: true,
		Settings: api.Settings{
			Image: "example.test/base:latest", OS: api.Darwin, Arch: api.AArch64, Labels: api.Labels{"model": "m4"}, CPU: 2, MemoryMiB: 4096, DiskGiB: 50,
			Display: api.Size{Width: 1280, Height: 800}, User: "admin", Driver: api.DriverAuto,
		},
	}
	assert.Equal(t, backend.ID("ABC"), info.ID)
	assert.Equal(t, &made, info.Made)
	maps.DeleteFunc(v.Resources, func(name string, _ int) bool { return name == slotResource })
	assert.Equal(t, v.Resources, marksFor(backend.Spec{ID: info.ID, Settings: made.Settings, Owner: made.Owner, TTL: made.TTL, Leased: true, Password: "secret"}))
}

func TestEveryDiskSizeComesBackAsItWasGiven(t *testing.T) {
	for gib := range 64 << 10 {
		require.Equal(t, gib, diskGiB(diskGB(gib)))
	}
}

func TestWorkersOfOneKindAreChosen(t *testing.T) {
	mac := worker{Name: "mac", Arch: "arm64", Runtime: tartRuntime}
	downMac := worker{Name: "down-mac", Arch: "arm64", Runtime: tartRuntime, Paused: true}
	arm := worker{Name: "arm", Arch: "arm64", Runtime: "vetu"}
	downArm := worker{Name: "down-arm", Arch: "arm64", Runtime: "vetu", Paused: true}
	intel := worker{Name: "intel", Arch: "amd64", Runtime: "vetu", Labels: api.Labels{"site": "b"}}
	for name, c := range map[string]struct {
		all      []worker
		settings api.Settings
		want     []worker
		refusal  string
	}{
		"Macs come first":              {all: []worker{intel, mac, downMac}, want: []worker{mac, downMac}},
		"also while they are down":     {all: []worker{intel, downMac}, want: []worker{downMac}},
		"Linux on its own workers":     {all: []worker{mac, intel}, settings: api.Settings{OS: api.Linux}, want: []worker{intel}},
		"Linux on a Mac":               {all: []worker{mac, intel}, settings: api.Settings{OS: api.Linux, Arch: api.AArch64}, want: []worker{mac}},
		"a label outranks the system":  {all: []worker{mac, intel}, settings: api.Settings{Labels: api.Labels{"site": "b"}}, want: []worker{intel}},
		"two processors":               {all: []worker{arm, intel}, refusal: "several kinds"},
		"one of which is down":         {all: []worker{downArm, intel}, want: []worker{intel}},
		"a processor that nobody has":  {all: []worker{mac}, settings: api.Settings{Arch: api.X8664}, refusal: "has the processor x86_64"},
		"no workers":                   {refusal: "has no workers"},
		"a controller that is too old": {all: []worker{{Name: "old"}}, refusal: "too old"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := chooseWorkers(c.all, c.settings, func(w worker) bool { return !w.Paused })
			assert.Equal(t, c.want, got)
			if c.refusal != "" {
				assert.ErrorContains(t, err, c.refusal)
			}
		})
	}
}
