package provision

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
)

// bootedHost reports one status, and keeps the requests to provision.
type bootedHost struct {
	api.Host
	status  api.Status
	machine *provisionedMachine
}

type provisionedMachine struct {
	api.Machine
	requests []api.ProvisionRequest
}

func (h bootedHost) Up(context.Context, api.UpRequest) (api.Status, error) { return h.status, nil }
func (h bootedHost) Machine(api.Target) api.Machine                        { return h.machine }

func (m *provisionedMachine) Provision(_ context.Context, req api.ProvisionRequest) error {
	m.requests = append(m.requests, req)
	return nil
}

func TestBootProvisionsOnlyWhatIsDue(t *testing.T) {
	script := []byte("true")
	for name, c := range map[string]struct {
		status api.Status
		script []byte
		want   []api.ProvisionRequest
	}{
		"a new VM":                       {api.Status{New: true, Managed: true}, nil, []api.ProvisionRequest{{}}},
		"a provisioned copy":             {api.Status{New: true, Managed: true, Provisioned: true}, nil, nil},
		"a provisioned copy, and script": {api.Status{New: true, Managed: true, Provisioned: true}, script, []api.ProvisionRequest{{Script: script}}},
		"a VM that has run the script":   {api.Status{Managed: true, Provisioned: true}, script, nil},
		"a guest without SSH":            {api.Status{New: true, Managed: true, Settings: api.Settings{NoSSH: true}}, nil, nil},
		"someone's own VM":               {api.Status{}, script, nil},
		"an attached machine":            {api.Status{New: true, Managed: true, Attached: true}, nil, nil},
		"an attached machine, and script": {
			api.Status{New: true, Managed: true, Attached: true}, script, []api.ProvisionRequest{{Script: script, ScriptOnly: true}},
		},
	} {
		host := bootedHost{status: c.status, machine: &provisionedMachine{}}
		_, err := Boot(t.Context(), host, api.UpRequest{}, c.script)
		require.NoError(t, err)
		assert.Equal(t, c.want, host.machine.requests, name)
	}
}
