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
	"tart-remote/pkg/host/supervisor"
)

const probeLimit = 30 * time.Second

// Doctor implements api.Host.
func (h *Host) Doctor(ctx context.Context, req api.DoctorRequest) (api.Diagnosis, error) {
	if err := checkName(req.VM); err != nil {
		return api.Diagnosis{}, err
	}
	diagnosis := api.Diagnosis{Findings: h.checkHost(ctx, req)}
	vms := h.usableBy(ctx, req.Target)
	perVM := make([][]api.Finding, len(vms))
	var probes sync.WaitGroup
	for i, f := range vms {
		probes.Go(func() { perVM[i] = h.checkVM(ctx, f, req.Target) })
		if req.Logs {
			diagnosis.Logs = append(diagnosis.Logs, f.logs(req.Password)...)
		}
	}
	probes.Wait()
	diagnosis.Findings = append(diagnosis.Findings, slices.Concat(perVM...)...)
	return diagnosis, context.Cause(ctx)
}

// checkHost checks what vm-up would need with the request's settings. It changes nothing.
func (h *Host) checkHost(ctx context.Context, req api.DoctorRequest) []api.Finding {
	settings, refusal := absolutePaths(req.Settings)
	given := backend.Spec{Name: req.VM, Settings: settings, Password: req.Password}
	// The VM's own settings and password apply, unless the caller means another machine.
	f, _ := h.find(ctx, req.VM)
	if own, changes := backend.Overlay(f.settings(), settings); f.managed() && f.mayUse(req.Target) == nil && !anyOf(changes, backend.Never) {
		given.ID, given.Settings, given.Password = f.ID, own, cmp.Or(given.Password, f.record.Password)
	}
	chosen, err := h.backendFor(given.Settings)
	if err != nil {
		return []api.Finding{api.FindingOf("settings", api.Broken, err)}
	}
	findings := diagnose(ctx, chosen, given, true)
	// If the default back end cannot run here, the caller must mean another.
	othersNeeded := len(findings) == 0
	for _, b := range h.backends {
		if b != chosen {
			findings = append(findings, diagnose(ctx, b, given, othersNeeded)...)
		}
	}
	if !slices.ContainsFunc(findings, func(f api.Finding) bool { return f.Check == "system" }) {
		findings = slices.Insert(findings, 0, api.Finding{Check: "system", Health: api.Healthy, Detail: backend.Output(ctx, "uname", "-srm")})
	}
	if h.cluster == nil {
		findings = append(findings, backend.SleepFindings(ctx)...)
	}
	_, err = chosen.Complete(ctx, given)
	if err := cmp.Or(refusal, err, checkShares(given.Shares), daemon.CheckSocketPath(h.store.VM(req.VM).Socket)); err != nil &&
		!slices.ContainsFunc(findings, func(f api.Finding) bool { return f.Health == api.Broken && f.Detail == err.Error() }) {
		findings = append(findings, api.FindingOf("settings", api.Broken, err))
	}
	return findings
}

func diagnose(ctx context.Context, b backend.Backend, given backend.Spec, needed bool) []api.Finding {
	if doctor, ok := b.(backend.Doctor); ok {
		return doctor.Diagnose(ctx, given, needed)
	}
	return nil
}

// usableBy leaves out others' VMs, and those that cannot be listed, which the
// back end's own findings explain.
func (h *Host) usableBy(ctx context.Context, target api.Target) []found {
	var vms []found
	for _, b := range h.backends {
		infos, _ := b.List(ctx)
		for _, info := range infos {
			if f := h.addRecord(ctx, b, info); target.MayUse(f.Name, f.record.Owner) == nil {
				vms = append(vms, f)
			}
		}
	}
	lost, _ := h.outOfSight(ctx)
	return append(vms, slices.DeleteFunc(lost, func(f found) bool { return target.MayUse(f.Name, f.storedOwner()) != nil })...)
}

// checkVM makes an error only of the VM that the caller named. It does not log
// in to a VM that tart-remote has never been pointed at.
func (h *Host) checkVM(ctx context.Context, f found, target api.Target) []api.Finding {
	check, ifBad := "vm "+string(f.Name), api.Doubtful
	if f.Name.Key() == target.VM.Key() {
		ifBad = api.Broken
	}
	switch {
	case f.unusable != nil:
		return []api.Finding{api.FindingOf(check, ifBad, f.unusable)}
	case !f.running() || !f.stored() || f.record.Settings.NoSSH:
		return nil
	}
	system, from, err := h.probe(ctx, f)
	if err != nil {
		finding := api.FindingOf(check, ifBad, fmt.Errorf("from %s: %w", from, err))
		finding.Fix = cmp.Or(finding.Fix, backend.RestartFix(f.Name))
		if !f.managed() || !f.record.Owner.Is(target.Owner) {
			finding.Fix = ifItIsYours(f.record.Owner) + ", " + finding.Fix
		}
		return []api.Finding{finding}
	}
	name := strings.TrimSpace(system.String() + " " + system.Version)
	return []api.Finding{{Check: check, Health: api.Healthy, Detail: fmt.Sprintf("%s answers %s at %s", name, from, system.Address)}}
}

// probe prefers the supervisor's route, since macOS can cut a detached process off
// from the network while this command still has it.
func (h *Host) probe(ctx context.Context, f found) (system guest.System, from string, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, probeLimit, api.Errorf(api.TimedOut, "no answer in %s", probeLimit))
	defer cancel()
	if system, err = h.supervisor(f.Name).Probe(ctx); !errors.Is(err, supervisor.ErrNone) {
		return system, "its supervisor", err
	}
	conn := guest.New(guest.Config{
		Name:     f.Name,
		Connect:  func(ctx context.Context) (guest.Endpoint, error) { return f.backend.Connect(ctx, f.spec()) },
		Attached: f.Attached,
	})
	defer conn.End()
	system, err = conn.Probe(ctx)
	return system, "this command", err
}
