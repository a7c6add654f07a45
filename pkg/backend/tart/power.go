package tart

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/daemon"
	"tart-remote/pkg/wait"
)

const (
	pollEvery = 20 * time.Millisecond
	logLimit  = 2 << 10
)

// Start implements backend.Backend. Tart takes its lock before the boot has
// succeeded, so a failure can still follow; WhyStopped then tells it.
func (h *Hypervisor) Start(ctx context.Context, spec backend.Spec) error {
	if h.isRunning(ctx, spec.Name) {
		return nil
	}
	// The last log, which is about to go, says whether saved memory is whole.
	if err := h.dropPartialMemory(ctx, spec); err != nil {
		return err
	}
	if err := h.checkResumable(ctx, spec.Name); err != nil {
		return err
	}
	if err := os.MkdirAll(spec.CacheDir, 0o755); err != nil {
		return api.Errorf(api.Failed, "cannot make the IDE cache's folder: %w", err).WithFix("set TART_CACHE_DIR")
	}
	tart, err := Executable()
	if err != nil {
		return err
	}
	log, err := os.OpenFile(spec.Log, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	run := exec.Command(tart, runArgs(spec)...)
	child, err := daemon.Detach(run, log)
	if err != nil {
		return err
	}
	daemon.KeepAwake(run.Process.Pid)

	// Giving up before Tart has the lock would leave a VM that runs unseen.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commandLimit)
	defer cancel()
	return wait.Poll(ctx, pollEvery, func() (bool, error) {
		select {
		case <-child.Exited:
			return false, h.WhyStopped(ctx, spec)
		default:
			info, err := h.Inspect(ctx, spec.Name)
			return info.State == api.Running, err
		}
	})
}

func runArgs(spec backend.Spec) []string {
	// By default Tart gives the guest the host's clipboard and microphone.
	args := []string{"run", string(spec.Name), "--no-graphics", "--no-clipboard", "--no-audio"}
	if spec.Suspendable {
		args = append(args, "--suspendable")
	}
	cache := api.Share{Name: api.CacheShare, Path: spec.CacheDir, ReadOnly: true}
	for _, share := range append(slices.Clone(spec.Shares), cache) {
		args = append(args, "--dir="+shareArg(share))
	}
	return args
}

// shareArg writes NAME:PATH[:OPTIONS]. Tart has no word for writable.
func shareArg(share api.Share) string {
	var options []string
	if share.ReadOnly {
		options = append(options, "ro")
	}
	if share.Tag != "" {
		options = append(options, "tag="+share.Tag)
	}
	arg := share.Name + ":" + share.Path
	switch {
	case len(options) > 0:
		return arg + ":" + strings.Join(options, ",")
	case strings.ContainsAny(share.Path, ":,"):
		return arg + "/" // so that the path's end is not read as an option
	default:
		return arg
	}
}

// WhyStopped implements backend.ExitExplainer. Tart exits 0 after some errors, so only
// its output tells.
func (*Hypervisor) WhyStopped(_ context.Context, spec backend.Spec) error {
	// Tart can drop its lock just before it prints why.
	for range time.Second / pollEvery {
		if said := daemon.LogTail(spec.Log, logLimit); strings.Contains(said, "VZErrorDomain Code=12") {
			return errResume(spec, said)
		} else if said != "" {
			return explain("run", said)
		}
		time.Sleep(pollEvery)
	}
	return api.Errorf(api.Failed, "tart run exited with no output: it was killed, or the guest shut down").
		WithFix("run `tart-remote vm-up`")
}

// Stop implements backend.Stopper.
func (h *Hypervisor) Stop(ctx context.Context, spec backend.Spec) error {
	name := spec.Name
	// On a suspended VM, `tart stop` deletes the saved memory.
	info, err := h.Inspect(ctx, name)
	if err != nil || info.State != api.Running {
		return err
	}
	// Giving up halfway would leave a VM that seems to run, and is about to stop.
	ctx = context.WithoutCancel(ctx)
	if info.PID > 0 && h.hasSavedMemory(name) {
		// Tart is loading or saving it, and the VM may be a suspended one by the time that `tart stop` looks.
		err = syscall.Kill(info.PID, syscall.SIGKILL)
	} else {
		err = h.tart(ctx, "stop", string(name), "-t", "30")
	}
	if err != nil && h.isRunning(ctx, name) {
		return err
	}
	return h.awaitExit(ctx, name, commandLimit)
}

func (h *Hypervisor) isRunning(ctx context.Context, name api.Name) bool {
	info, err := h.Inspect(ctx, name)
	return err != nil || info.State == api.Running
}

func (h *Hypervisor) awaitExit(ctx context.Context, name api.Name, limit time.Duration) error {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, api.Errorf(api.TimedOut, "%s still runs after %s", name, limit))
	defer cancel()
	return wait.Poll(ctx, pollEvery, func() (bool, error) { return !h.isRunning(ctx, name), nil })
}
