package agent

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"tart-remote/internal/lease"
	"tart-remote/pkg/api"
	"tart-remote/pkg/files"
	"tart-remote/pkg/lock"
)

// DefaultTTL is how long a run's own VM outlives a pause or a kill.
const DefaultTTL = time.Hour

// attachmentFolder is in the guest's home. macOS may keep SSH out of Downloads and Documents.
const attachmentFolder = "Attachments"

// Target is the task's VM, with the login of another target.
func (t Task) Target(login api.Target) api.Target {
	login.VM, login.Owner = t.VM, t.Owner
	return login
}

func (r *Run) target() api.Target {
	target := r.task.Target(r.Login.Target)
	target.Leaseholder = r.task.Disposable != nil
	return target
}

// holdVM makes the VM ready, and keeps it from expiring until release, which is never nil.
func (r *Run) holdVM(ctx context.Context) (release func(), err error) {
	r.machine = r.Host.Machine(r.target())
	if r.task.Disposable == nil {
		release, err = r.holdUsersVM(ctx)
	} else {
		release, err = r.holdOwnVM(ctx)
	}
	switch {
	case err == nil && r.guest != nil:
		// The input of a process that was killed may still be under way.
		err = r.machine.Perform(ctx, api.Batch{}, nil)
	case err == nil:
		err = r.prepareGuest(ctx)
	}
	switch {
	case err == nil || ctx.Err() != nil || r.end != nil:
		return release, err
	case r.guest == nil:
		return release, errors.Join(err, r.finish(Failed, err.Error()))
	}
	return release, fmt.Errorf("the run cannot go on: %w", err)
}

func (r *Run) holdUsersVM(ctx context.Context) (release func(), err error) {
	// Each run would act on the other's screen.
	name := fmt.Sprintf("%x.lock", sha256.Sum256([]byte(r.task.Host+"\n"+r.task.VM.Key())))
	held, err := lock.Try(filepath.Join(filepath.Dir(r.journal.dir), name))
	if errors.Is(err, lock.ErrHeld) {
		err = api.Errorf(api.Refused, "another run is working on %s", r.task.VM).WithFix("wait for it to end or pause, or use another VM")
	}
	if err != nil {
		return func() {}, err
	}
	renewing, cancel := context.WithCancel(ctx)
	stop := func() { cancel(); held.Release() }
	status, err := r.Host.Status(ctx, r.task.VM)
	switch {
	case err != nil:
		return stop, err
	case !status.Running:
		return stop, status.ErrNotRunning()
	case status.TTL > 0:
		go lease.Renew(renewing, r.machine, status.TTL.Duration())
	}
	return stop, r.machine.Touch(ctx)
}

func (r *Run) holdOwnVM(ctx context.Context) (release func(), err error) {
	own, req := r.task.Disposable, r.Login
	req.Target, req.TTL, req.Wait, req.Timeout = r.target(), own.TTL, own.Wait, own.BootTimeout
	var script []byte
	if r.guest == nil {
		req.Settings, req.From = own.Settings, own.From
		if script, err = r.ReadScript(own.Provision); err == nil && r.isResumed {
			err = r.Host.Delete(ctx, req.Target) // a kill may have left it half provisioned
		}
	} else {
		err = r.checkNotExpired(ctx)
	}
	if err != nil {
		return func() {}, err
	}
	vm, err := lease.Hold(ctx, r.Host, req, script)
	return func() {
		if r.end != nil || r.guest == nil {
			vm.Delete(ctx)
		} else {
			vm.Abandon()
		}
	}, err
}

// checkNotExpired ends the run if its VM has gone. A boot would make an empty one, of which the model knows nothing.
func (r *Run) checkNotExpired(ctx context.Context) error {
	_ = r.machine.Touch(ctx) // so that it does not expire before the boot; it may be stopped
	status, err := r.Host.Status(ctx, r.task.VM)
	if err != nil || status.Exists && status.Idle < status.TTL {
		return err
	}
	gone := api.Errorf(api.NotRunning, "the run's VM %s is gone: it was deleted, or the run was not resumed within %s", r.task.VM, r.task.Disposable.TTL).
		WithFix("start the task again; --ttl sets that time")
	return errors.Join(gone, r.finish(Failed, gone.Message))
}

// deleteVM is for a run that has ended.
func (r *Run) deleteVM(ctx context.Context) {
	if r.task.Disposable == nil || time.Since(r.last.Time) > r.task.Disposable.TTL {
		return
	}
	if status, err := r.Host.Status(ctx, r.task.VM); err == nil && status.Exists {
		_ = r.Host.Delete(ctx, r.target()) // it goes with its lease otherwise
	}
}

// prepareGuest learns what the model should know of the guest, and gives it the attachments.
func (r *Run) prepareGuest(ctx context.Context) error {
	var g guest
	status, err := r.Host.Status(ctx, r.task.VM)
	if err != nil {
		return err
	}
	if !status.Settings.NoSSH {
		var out strings.Builder
		if _, err := r.machine.Exec(ctx, api.Command{Line: `date +%s; uname -s; printf %s "$HOME"`}, api.Stdio{Out: &out}); err != nil {
			return err
		}
		if lines := strings.Split(out.String(), "\n"); len(lines) >= 3 {
			lines = lines[len(lines)-3:] // a profile may print something first
			g.Began, _ = strconv.ParseInt(lines[0], 10, 64)
			g.System, g.Home = clip(lines[1], 40), lines[2]
		}
	}
	for _, local := range r.task.Attachments {
		name := filepath.Base(local)
		to := path.Join(g.Home, attachmentFolder, name)
		taken, err := r.passes(ctx, `[ -e "$1" ] || [ -L "$1" ]`, to)
		if taken {
			to = path.Join(g.Home, attachmentFolder, string(r.id), name)
		}
		if err == nil {
			err = files.Push(ctx, r.machine, local, path.Dir(to)+"/")
		}
		if err != nil {
			return fmt.Errorf("cannot attach %s: %w", local, err)
		}
		g.Attachments = append(g.Attachments, to)
	}
	return r.record(record{Guest: &g})
}

// passes runs a test of the guest's shell on a path, which is $1.
func (r *Run) passes(ctx context.Context, test, path string) (bool, error) {
	code, err := r.machine.Exec(ctx, api.Command{Argv: []string{"sh", "-c", test, "sh", path}}, api.Stdio{})
	return err == nil && code == 0, err
}
