package orchard

import (
	"context"
	"errors"
	"fmt"
	"net"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
)

// Diagnose implements backend.Doctor.
func (b Backend) Diagnose(ctx context.Context, _ backend.Spec, _ bool) []api.Finding {
	info, err := get[struct {
		Version string `json:"version"`
	}](ctx, b.client, infoPath)
	var cluster survey
	if err == nil {
		cluster, err = b.survey(ctx)
	}
	if err == nil {
		err = b.checkMayWrite(ctx)
	}
	if err != nil {
		return []api.Finding{api.FindingOf("orchard", api.Broken, err)}
	}
	controller := api.Finding{Check: "orchard", Health: api.Healthy,
		Detail: fmt.Sprintf("the controller at %s, version %s, lets %q read and write", &b.url, info.Version, b.account)}
	if host := b.url.Hostname(); b.url.Scheme == "http" && host != "localhost" && !net.ParseIP(host).IsLoopback() {
		controller.Health, controller.Fix = api.Doubtful, "use https://, or the token and the way into every guest are open to the network"
	}
	return append([]api.Finding{controller}, cluster.findings()...)
}

// checkMayWrite writes to a VM that cannot exist. The controller checks the role first.
func (b Backend) checkMayWrite(ctx context.Context) error {
	if err := post(ctx, b.client, eventsPath(backend.ReservedPrefix+"doctor"), []event{}); !errors.Is(err, errNotFound) {
		return err
	}
	return nil
}

func (s survey) findings() (findings []api.Finding) {
	for _, w := range s.workers {
		running := len(only(s.vms, func(v vm) bool { return v.Worker == w.Name && v.holdsResources() }))
		finding := api.Finding{Check: "worker", Health: api.Healthy, Detail: fmt.Sprintf("%s has %d VMs", describeWorkers([]worker{w}), running)}
		if slots := w.Resources[slotResource]; slots > 0 {
			finding.Detail = fmt.Sprintf("%s has %d of its %d slots in use", describeWorkers([]worker{w}), running, slots)
		}
		if trouble := w.trouble(s.now); trouble != "" {
			finding.Health, finding.Detail, finding.Fix = api.Doubtful, trouble, "see `orchard list workers`, and that machine's own log and clock"
			if w.silence(s.now) == "" {
				finding.Fix = "when it is ready, run `orchard resume worker " + w.Name + "`"
			}
		}
		findings = append(findings, finding)
	}
	if queued := len(only(s.vms, vm.isQueued)); queued > 0 {
		findings = append(findings, api.Finding{Check: "queue", Health: api.Doubtful, Detail: fmt.Sprintf("VMs that wait for a worker: %d", queued),
			Fix: "`tart-remote ls` shows why, and `tart-remote vm-gc` deletes those that have expired"})
	}
	return findings
}
