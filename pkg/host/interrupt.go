package host

import (
	"context"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/lock"
	"tart-remote/pkg/wait"
)

// A vm-up keeps the VM's lock while it waits for a guest that may never come up.
// So it gives way to a command that is going to cut the power in any case.

// withLockToStop is withLock for a command that stops the VM. If urgent, it interrupts a boot.
func (h *Host) withLockToStop(ctx context.Context, target api.Target, urgent bool, stop func(found) error) error {
	f, err := h.find(ctx, target.VM)
	if err != nil || !urgent || !f.running() && f.State != api.Pending || f.mayDisturb(target) != nil || !lock.Held(f.folder.Lock) {
		return h.withLock(ctx, target.VM, stop)
	}
	request, err := lock.Wait(ctx, f.folder.StopLock)
	if err != nil {
		return err
	}
	defer request.Release()
	return h.withLock(ctx, target.VM, func(f found) error {
		request.Release() // or it would interrupt the next vm-up too
		return stop(f)
	})
}

// untilInterrupted ends the context when an urgent stop is waiting.
func (f found) untilInterrupted(ctx context.Context) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		if wait.Poll(ctx, 200*time.Millisecond, func() (bool, error) { return lock.Held(f.folder.StopLock), nil }) == nil {
			cancel(api.Errorf(api.NotRunning, "another command is stopping %s before it has come up", f.Name))
		}
	}()
	return ctx, func() { cancel(nil) }
}
