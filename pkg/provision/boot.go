package provision

import (
	"context"
	"fmt"

	"tart-remote/pkg/api"
)

// Boot brings a VM up for a job, and provisions it if that is due. script, which
// may be nil, runs once in each new VM. The status is valid also when only the
// provisioning has failed.
func Boot(ctx context.Context, host api.Host, req api.UpRequest, script []byte) (api.Status, error) {
	status, err := host.Up(ctx, req)
	if err != nil {
		return status, err
	}
	// What tart-remote did not create is changed only by an explicit `provision`.
	ours := status.Managed && !status.Attached
	due := ours && !status.Provisioned && !status.Settings.NoSSH
	if !due && (script == nil || !status.New) {
		return status, nil
	}
	if err := host.Machine(req.Target).Provision(ctx, api.ProvisionRequest{Script: script, ScriptOnly: !ours}); err != nil {
		return status, fmt.Errorf("%s has started, but could not be made ready for GUI work: %w", status.VM, err)
	}
	return status, nil
}
