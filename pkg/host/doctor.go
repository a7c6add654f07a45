package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/daemon"
	"tart-remote/pkg/guest"
	"tart-remote/pkg/host/doctor"
	"tart-remote/pkg/host/supervisor"
)

const probeLimit = 30 * time.Second

// Doctor implements api.Host.
func (h *Host) Doctor(ctx context.Context, req api.DoctorRequest) (api.Diagnosis, error) {
	if err := checkName(req.VM); err != nil {
		return api.Diagnosis{}, err
	}
	patient, refusal := h.patient(req)
	diagnosis := api.Diagnosis{Findings: doctor.Examine(ctx, patient)}
	if refusal != nil {
		diagnosis.Findings = append(diagnosis.Findings, api.FindingOf("settings", api.Broken, refusal))
	}
	vms := h.usableBy(req.Target)
	perVM := make([][]api.Finding, len(vms))
	var probes sync.WaitGroup
	for i, f := range vms {
		probes.Go(func() { perVM[i] = h.examine(ctx, f, req.Target) })
		if req.Logs {
			diagnosis.Logs = append(diagnosis.Logs, f.logs(req.Password)...)
		}
	}
	probes.Wait()
	diagnosis.Findings = append(diagnosis.Findings, slices.Concat(perVM...)...)
	return diagnosis, context.Cause(ctx)
}

// patient says what the caller means to run, and why vm-up would refuse it.
func (h *Host) patient(req api.DoctorRequest) (doctor.Patient, error) {
	given, err := absolutePaths(req.Settings)
	if f, _ := h.find(req.VM); f.managed() && given.Image == "" && given.ISO == "" {
		given, _ = overlay(f.settings(), given)
	}
	settings, defaultsErr := withDefaults(given)
	backend := backendOf(settings)
	_, refusal := h.hypervisor(backend).Complete(settings)
	return doctor.Patient{
		Tart: h.tart, QEMU: h.qemu, StateDir: string(h.store),
		Backend: backend, Settings: settings, Chosen: given.Image != "",
	}, cmp.Or(err, defaultsErr, refusal, checkShares(settings.Shares), daemon.CheckSocketPath(h.store.VM(req.VM).Socket))
}

// usableBy leaves out others' VMs, and those that cannot be listed, which the
// hypervisor's own findings explain.
func (h *Host) usableBy(target api.Target) []found {
	var vms []found
	for _, hypervisor := range h.hypervisors() {
		infos, _ := hypervisor.List()
		for _, info := range infos {
			if f := h.join(hypervisor, info); target.MayUse(f.Name, f.record.Owner) == nil {
				vms = append(vms, f)
			}
		}
	}
	return vms
}

// examine makes an error only of the VM that the caller named. It does not log
// in to a VM that tart-remote has never been pointed at.
func (h *Host) examine(ctx context.Context, f found, target api.Target) []api.Finding {
	check, ifBad := "vm "+string(f.Name), api.Doubtful
	if f.Name.Key() == target.VM.Key() {
		ifBad = api.Broken
	}
	switch {
	case f.unreadable != nil:
		return []api.Finding{api.FindingOf(check, ifBad, f.unreadable)}
	case f.Problem != "":
		return []api.Finding{{Check: check, Health: ifBad, Detail: f.Problem, Fix: "if it is yours, run `tart-remote vm-gc --force --vm " + string(f.Name) + "`"}}
	case !f.running() || !f.recorded() || f.record.Settings.NoSSH:
		return nil
	}
	system, from, err := h.probe(ctx, f)
	if err != nil {
		finding := api.FindingOf(check, ifBad, fmt.Errorf("from %s: %w", from, err))
		finding.Fix = cmp.Or(finding.Fix, "run `tart-remote vm-down --force` and `tart-remote vm-up`")
		return []api.Finding{finding}
	}
	name := strings.TrimSpace(system.String() + " " + system.Version)
	return []api.Finding{{Check: check, Health: api.Healthy, Detail: fmt.Sprintf("%s answers %s at %s", name, from, system.Address)}}
}

// probe prefers the supervisor's route, since Local Network Privacy can cut that
// off while it spares a command whose login is alive.
func (h *Host) probe(ctx context.Context, f found) (system guest.System, from string, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, probeLimit, api.Errorf(api.TimedOut, "no answer in %s", probeLimit))
	defer cancel()
	if system, err = h.supervisor(f.Name).Probe(ctx); !errors.Is(err, supervisor.ErrNone) {
		return system, "its supervisor", err
	}
	conn := guest.New(guest.Config{
		Locate: func(ctx context.Context) (backend.Endpoint, error) { return f.hypervisor.Locate(ctx, f.Name) },
		User:   f.record.Settings.User, Password: f.record.Password, Dial: f.record.Settings.Dial,
	})
	defer conn.End()
	system, err = conn.Probe(ctx)
	return system, "this command", err
}
