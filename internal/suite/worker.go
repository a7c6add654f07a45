package suite

import (
	"context"
	"errors"
	"fmt"

	"tart-remote/internal/lease"
	"tart-remote/internal/results"
	"tart-remote/pkg/api"
)

// worker runs tests one after another, on one VM at a time.
type worker struct {
	*runner
	target api.Target
	// vm is nil for a machine that was attached before the run.
	vm       *lease.VM
	attached bool
	// snapshot is the VM after the set-up, or empty.
	snapshot api.Name
	// used says that the VM is no longer as the set-up left it.
	used bool
}

// join adds a VM to the run if it gets one while tests are left.
func (w *worker) join(ctx context.Context) {
	var err error
	if w.snapshot == "" {
		err = w.boot(w.noneLeft, w.Request, w.ProvisionScript)
	} else {
		req := w.Request
		req.From, req.Settings = w.snapshot, api.Settings{Dial: req.Settings.Dial, Driver: req.Settings.Driver}
		err = w.boot(w.noneLeft, req, nil)
	}
	switch {
	case w.noneLeft.Err() != nil:
	case err != nil:
		w.note(ctx, "going on with fewer VMs than were asked for: "+err.Error())
		w.deleteVM(ctx)
		return
	case w.snapshot == "":
		if err := w.setUp(ctx); err != nil {
			w.stop(err)
		}
	}
	w.work(ctx)
}

// work runs tests until none is left, and deletes the VM.
func (w *worker) work(ctx context.Context) {
	defer w.deleteVM(ctx)
	for {
		test, repetition, ok := w.take()
		if !ok {
			return
		}
		if err := w.runTest(ctx, test, repetition); err != nil {
			w.stop(err)
		}
	}
}

func (w *worker) runTest(ctx context.Context, test *results.Test, repetition int) error {
	scripts := []string{test.Name}
	if w.attached && w.Setup != "" {
		scripts = []string{w.Setup, test.Name}
	}
	for try := 1; try <= 1+w.Retries; try++ {
		passed, err := w.play(ctx, test, Turn{Scripts: scripts, Repetition: repetition, Try: try}, func() error {
			defer func() { w.used = true }()
			return w.reset(ctx)
		})
		if passed || err != nil {
			return err
		}
	}
	return nil
}

// play records an attempt, and reports whether it passed. One that has lost its VM does not
// count, and is played again. getClean comes before each.
func (w *worker) play(ctx context.Context, test *results.Test, turn Turn, getClean func() error) (passed bool, err error) {
	for losses := 0; ; losses++ {
		if err := getClean(); err != nil {
			return false, err
		}
		turn.Name, turn.Target, turn.IsLastTry = test.Name, w.target, turn.Try > w.Retries
		attempt := w.Play(ctx, turn)
		switch failure := attempt.Failure; {
		case failure != nil && ctx.Err() != nil:
			return false, context.Cause(ctx)
		case failure == nil || losses == maxLosses || !w.isLoss(failure.Err):
			w.record(test, turn, attempt)
			return failure == nil, nil
		default:
			w.note(ctx, fmt.Sprintf("%s lost its VM %s at %s, and is run again: %v", test.Name, w.target.VM, failure.Place, failure.Err))
		}
	}
}

// reset brings back what the set-up left: by snapshot, or else on a new VM.
func (w *worker) reset(ctx context.Context) error {
	if !w.used || w.attached {
		return nil
	}
	if w.snapshot != "" {
		err := w.Host.RestoreSnapshot(ctx, w.snapshotRequest(w.snapshot))
		if err == nil || ctx.Err() != nil {
			return context.Cause(ctx)
		}
		api.Warnf(ctx, "cannot reset %s, so a new VM takes its place: %v", w.target.VM, err)
	}
	return w.prepare(ctx)
}

// prepare gives the worker a machine that is ready for a test.
func (w *worker) prepare(ctx context.Context) error {
	if w.vm == nil && w.isAttachedAlready(ctx) {
		w.target, w.attached = w.Request.Target, true
	} else if err := w.boot(ctx, w.Request, w.ProvisionScript); err != nil {
		return err
	}
	if w.attached {
		return w.prepareAttached(ctx)
	}
	if err := w.setUp(ctx); err != nil {
		return err
	}
	return w.saveSnapshot(ctx)
}

// isAttachedAlready reports whether the request names an attached machine, and asks for no
// other. Queueing for that machine would wait for the user's own claim on it.
func (w *worker) isAttachedAlready(ctx context.Context) bool {
	asked := w.Request.Settings
	if w.Request.From != "" || asked.Image != "" || asked.ISO != "" {
		return false
	}
	status, err := w.Host.Status(ctx, w.Request.VM)
	return err == nil && status.Attached && status.Running && (asked.SSH == "" || asked.SSH == status.Settings.SSH)
}

func (w *worker) prepareAttached(ctx context.Context) error {
	note := "nothing is reset between tests on an attached machine"
	if w.Setup != "" {
		note += "; the set-up runs before each test"
	}
	if w.Jobs > 1 {
		note += "; they run one at a time"
	}
	w.note(ctx, note)
	if w.vm != nil {
		return nil
	}
	machine := w.Host.Machine(w.target)
	if w.ProvisionScript != nil {
		return machine.Provision(ctx, api.ProvisionRequest{Script: w.ProvisionScript, ScriptOnly: true})
	}
	return machine.Touch(ctx) // someone else's machine fails the run, and not each test
}

// boot replaces the worker's VM.
func (w *worker) boot(ctx context.Context, req api.UpRequest, provisionScript []byte) (err error) {
	for losses := 0; ; losses++ {
		w.deleteVM(ctx)
		w.vm, err = lease.Start(ctx, w.Host, req, provisionScript)
		w.target, w.attached, w.used = w.vm.Target, w.vm.Status.Attached, false
		if err == nil || ctx.Err() != nil || losses == maxLosses || !w.wasLostBooting(ctx, err) {
			return err
		}
		w.note(ctx, fmt.Sprintf("%s was lost before it was ready, and a new VM takes its place: %v", w.target.VM, err))
	}
}

func (w *worker) deleteVM(ctx context.Context) {
	if w.vm != nil {
		w.vm.Delete(ctx)
		w.vm = nil
	}
}

var errSetupFailed = errors.New("the set-up failed")

// setUp runs the set-up on the VM that has just booted, and each retry on a new one.
func (w *worker) setUp(ctx context.Context) error {
	if w.Setup == "" {
		return nil
	}
	repetition := int(w.setups.Add(1))
	isNew := true
	getNewVM := func() error {
		if isNew {
			isNew = false
			return nil
		}
		return w.boot(ctx, w.Request, w.ProvisionScript)
	}
	for try := 1; try <= 1+w.Retries; try++ {
		passed, err := w.play(ctx, &w.setup, Turn{Scripts: []string{w.Setup}, Repetition: repetition, Try: try}, getNewVM)
		if passed || err != nil {
			return err
		}
	}
	return errSetupFailed
}

func (w *worker) saveSnapshot(ctx context.Context) error {
	w.snapshot = ""
	// After a set-up it is saved even for one test, which must meet the same guest as in a
	// whole suite: a save may restart it.
	if w.noSnapshots.Load() || w.Setup == "" && w.total() == 1 && w.Retries == 0 {
		return nil
	}
	req := w.snapshotRequest(w.target.VM)
	req.Temporary, req.Memory = true, w.vm.Status.Settings.Suspendable
	err := w.Host.SaveSnapshot(ctx, req)
	if err == nil || ctx.Err() != nil {
		w.snapshot = req.Snapshot
		return context.Cause(ctx)
	}
	w.noSnapshots.Store(true)
	w.note(ctx, fmt.Sprintf("each test gets a new VM, because no snapshot can be saved: %v", err))
	w.used = !api.Usage.Is(err) // any other failure may have left the guest stopped
	return nil
}

func (w *worker) snapshotRequest(name api.Name) api.SnapshotRequest {
	return api.SnapshotRequest{Target: w.target, Snapshot: name, Keychain: w.Request.Keychain}
}
