package selftest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"tart-remote/pkg/api"
)

// The rows that others need.
const (
	rowUp        = "vm-up"
	rowExec      = "exec"
	rowProvision = "provision"
	rowEditor    = "open"
	rowClick     = "click by name"
)

const logLines = 30

func (r *run) hostChecks() []check {
	return []check{
		{name: "doctor", try: r.doctor},
		{name: rowUp, slow: true, try: r.boot},
		{name: rowExec, needs: rowUp, try: r.exec},
		{name: "detached", needs: rowExec, try: r.detached},
		{name: "push, pull", needs: rowExec, try: r.files},
		{name: "forward", needs: rowExec, try: r.forward},
		{name: "cache share", needs: rowExec, try: r.unlessAttached(needsHypervisor, r.cacheShare)},
		{name: rowProvision, needs: rowExec, slow: true, try: r.unlessAttached(changesSettings, r.provision)},
	}
}

func (r *run) laterChecks() []check {
	return []check{
		{name: "permission", try: r.unlessAttached(changesSettings, r.permission)},
		{name: "start-ide", slow: true, try: r.unlessAttached("it would leave an IDE and its files on the attached machine", r.startIDE)},
		{name: "snapshot", slow: true, try: r.unlessAttached(needsHypervisor, r.snapshot)},
	}
}

func (r *run) doctor(ctx context.Context) (string, error) {
	r.command("doctor")
	diagnosis, err := r.host.Doctor(ctx, api.DoctorRequest{Target: r.Up.Target, Settings: r.Up.Settings})
	r.report.Host = diagnosis.Findings
	for _, finding := range diagnosis.Findings {
		if finding.Health == api.Broken {
			return "", api.Errorf(api.Failed, "%s: %s", finding.Check, finding.Detail).WithFix("%s", finding.Fix)
		}
	}
	return fmt.Sprintf("%d findings, none an error", len(diagnosis.Findings)), err
}

func (r *run) boot(ctx context.Context) (string, error) {
	r.command("vm-up", "--vm", string(r.Up.VM), "--ttl", timeToLive.String())
	status, err := r.host.Up(ctx, r.Up)
	if api.Refused.Is(err) && r.Up.Settings.SSH != "" { // the fix of vm-up is --force, which here takes over no machine
		return "", api.AsError(err).WithFix("detach the name that holds it with `tart-remote vm-down --vm NAME`, or queue with --wait 20m; "+
			"if the holder has gone, `tart-remote with --ssh %s --force -- true` frees the machine", shellescape.Quote(r.Up.Settings.SSH))
	} else if err != nil {
		return "", err
	}
	if !status.Running || status.IP == "" {
		return "", fmt.Errorf("vm-up succeeded, but the VM is %s, at the address %q", status.State, status.IP)
	}
	r.backend, r.attached = status.Backend, status.Attached
	return fmt.Sprintf("%s under %s, at %s", status.VM, status.Backend, status.IP), nil
}

// detached looks for Local Network Privacy, by which macOS cuts the supervisor
// off from its guest once the login that started it has ended.
func (r *run) detached(ctx context.Context) (string, error) {
	if r.LogOut == nil {
		return "", notApplicable("only a --host that is reached by ssh has a login to end")
	}
	r.note("logging out of the host, and in again")
	if err := r.LogOut(ctx); err != nil {
		return "", err
	}
	answer, err := r.shell(ctx, "echo here")
	if err != nil {
		return "", err
	}
	return "the guest answers after the login that booted it has ended", same("the guest's answer", answer, "here\n")
}

func (r *run) provision(ctx context.Context) (string, error) {
	r.command("provision")
	if err := r.machine().Provision(ctx, api.ProvisionRequest{}); err != nil {
		return "", err
	}
	r.command("vm-status")
	status, err := r.host.Status(ctx, r.Up.VM)
	if err == nil && !status.Provisioned {
		err = errors.New("provision succeeded, but vm-status says provisioned=no")
	}
	var drivers []string
	for _, choice := range status.Drivers {
		drivers = append(drivers, fmt.Sprintf("%s=%s", choice.Ability, choice.Driver))
	}
	return strings.Join(drivers, " "), err
}

// snapshot comes last, because under Tart it restarts the guest.
func (r *run) snapshot(ctx context.Context) (string, error) {
	request := api.SnapshotRequest{Target: r.Up.Target, Snapshot: r.Up.VM, Keychain: r.Up.Keychain}
	if _, err := r.shell(ctx, "echo before >selftest-marker"); err != nil {
		return "", err
	}
	r.snapshotTried = true
	r.command("snapshot", "save", string(request.Snapshot))
	if err := r.host.SaveSnapshot(ctx, request); api.Usage.Is(err) { // the back end has none
		return "", notApplicable(err.Error())
	} else if err != nil {
		return "", err
	}
	if _, err := r.shell(ctx, "echo after >selftest-marker"); err != nil {
		return "", err
	}
	r.command("snapshot", "restore", string(request.Snapshot))
	if err := r.host.RestoreSnapshot(ctx, request); err != nil {
		return "", err
	}
	marker, err := r.shell(ctx, "cat selftest-marker")
	if err != nil {
		return "", err
	}
	return "a changed file came back as it was saved", same("the restored file", marker, "before\n")
}

// collectLogs keeps the ends of the VM's logs, which go when it does.
func (r *run) collectLogs(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	logs, err := r.host.Logs(ctx, r.Up.Target)
	if err != nil {
		api.Warnf(ctx, "cannot get the VM's logs: %v", err)
	}
	for _, log := range logs {
		lines := strings.Split(log.Text, "\n")
		log.Text = strings.Join(lines[max(len(lines)-logLines, 0):], "\n")
		r.report.Logs = append(r.report.Logs, log)
	}
}

func (r *run) cleanUp(ctx context.Context) (string, error) {
	err := errors.Join(r.deleteVM(ctx), r.deleteSnapshot(ctx))
	if err != nil {
		return "", api.Errorf(api.Failed, "%w", err).
			WithFix("run `tart-remote vm-gc --vm %[1]s`, and `tart-remote snapshot delete %[1]s` if `snapshot list` shows it", r.Up.VM)
	}
	switch {
	case r.attached:
		return "the machine is detached", nil
	case r.Up.Settings.SSH != "":
		return "the machine is not attached; vm-up may have left the helper in ~/" + helperFolder, nil
	}
	return "nothing is left", nil
}

func (r *run) deleteVM(ctx context.Context) error {
	r.command("vm-gc")
	if err := r.host.Delete(ctx, r.Up.Target); err != nil {
		return err
	}
	status, err := r.host.Status(ctx, r.Up.VM)
	if err == nil && status.Exists {
		return errors.New("vm-gc succeeded, but the VM is still there")
	}
	return err
}

func (r *run) deleteSnapshot(ctx context.Context) error {
	if !r.snapshotTried {
		return nil
	}
	r.command("snapshot", "delete", string(r.Up.VM))
	err := r.host.DeleteSnapshot(ctx, api.SnapshotRequest{Target: r.Up.Target, Snapshot: r.Up.VM})
	if err != nil && !api.NotRunning.Is(err) {
		return err
	}
	snapshots, err := r.host.ListSnapshots(ctx)
	if slices.ContainsFunc(snapshots, func(s api.Snapshot) bool { return s.Name == r.Up.VM }) {
		return errors.New("snapshot delete succeeded, but the snapshot is still there")
	}
	return err
}
