package host

import (
	"cmp"
	"context"
	"path/filepath"

	"tart-remote/pkg/api"
	"tart-remote/pkg/daemon"
)

// reportedLog is how much of a log's end goes into a report, in bytes.
const reportedLog = 32 << 10

// Logs implements api.Host.
func (h *Host) Logs(ctx context.Context, target api.Target) ([]api.Log, error) {
	f, err := h.find(ctx, target.VM)
	if err := cmp.Or(err, f.mayUse(target)); err != nil {
		return nil, err
	}
	return f.logs(target.Password), nil
}

// logs should hold no password. Those that are known are hidden all the same.
func (f found) logs(given api.Secret) []api.Log {
	if !f.stored() {
		return nil
	}
	var logs []api.Log
	for _, path := range []string{f.folder.HypervisorLog(), f.folder.SupervisorLog()} {
		if text := daemon.LogTail(path, reportedLog); text != "" {
			logs = append(logs, api.Log{Name: string(f.Name) + "/" + filepath.Base(path), Text: given.Hide(f.record.Password.Hide(text))})
		}
	}
	return logs
}
