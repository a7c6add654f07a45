// Package supervisor is the one detached process of a running VM. It holds the
// VM's SSH connection and console, orders its input, and watches its time to
// live. The VM does not depend on it: if it dies, the next command starts another.
package supervisor

import (
	"context"
	"errors"
	"net/http"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"syscall"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/daemon"
	"tart-remote/pkg/host/store"
	"tart-remote/pkg/lock"
	"tart-remote/pkg/wire"
)

const (
	watchEvery = time.Second
	// restAfter is how long a supervisor is idle before it rests, and then how often it wakes.
	restAfter = 5 * time.Second
	// How long the calls that are cut off get to clean up in the guest.
	leaveLimit = 3 * time.Second
)

// Config is the VM to supervise.
type Config struct {
	Hypervisor backend.Hypervisor
	// Info is the running VM. The supervisor ends when that process does.
	Info   backend.Info
	Spec   backend.Spec
	Record store.Record
	Folder store.Folder
	// Reap deletes the VM if its time to live has run out.
	Reap func(context.Context)
}

type supervisor struct {
	Config
	machine *machine
	use     *use
	warm    atomic.Bool
	// life ends, with the reason as its cause, when the supervisor must leave.
	life  context.Context
	leave context.CancelCauseFunc
}

// Run supervises until the VM stops or ctx ends.
func Run(ctx context.Context, config Config) error {
	listener, release, err := daemon.Listen(config.Folder.Socket)
	if errors.Is(err, lock.ErrHeld) {
		return nil
	} else if err != nil {
		return err
	}
	defer release()
	defer listener.Close()
	retire := make(chan os.Signal, 1)
	signal.Notify(retire, retireSignal)
	card, err := showCard(config.Folder)
	if err != nil {
		return err
	}
	defer card.Close()

	s := &supervisor{Config: config, machine: newMachine(ctx, config), use: newUse(config.Folder, config.Record)}
	s.life, s.leave = context.WithCancelCause(context.WithoutCancel(ctx))
	defer s.machine.close()
	mux := http.NewServeMux()
	wire.HandleMachines(mux, s.lend)
	s.handleControl(mux)
	server := wire.NewServer(mux)
	go func() { s.leave(server.Serve(listener)) }()

	api.Logf(ctx, "supervising %s since %s", config.Spec.Name, time.Now().Format(time.RFC3339))
	s.watch(ctx, retire)
	api.Logf(ctx, "leaving: %v", context.Cause(s.life))
	farewell, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveLimit)
	defer cancel()
	_ = server.Shutdown(farewell) // whoever is left sees the connection break
	return nil
}

// retireSignal asks a supervisor of any version to leave if it is idle.
const retireSignal = syscall.SIGUSR1

func (s *supervisor) watch(ctx context.Context, retire <-chan os.Signal) {
	ticker := time.NewTicker(watchEvery)
	defer ticker.Stop()
	for {
		select {
		case <-s.life.Done():
			return
		case <-ctx.Done():
			s.leave(api.Errorf(api.NotRunning, "%s was stopped, restored or set up anew by another command", s.Spec.Name).
				WithFix("see `tart-remote vm-status`"))
		case <-retire:
			if !s.use.busy() && !s.machine.Recording() {
				s.leave(errors.New("another version of tart-remote took over"))
			}
		case <-s.use.roused:
			ticker.Reset(watchEvery)
		case <-ticker.C:
			if s.checkVM() != nil {
				return
			}
			if s.machine.Recording() {
				s.use.begin(!s.Record.Leased)()
			}
			if err := s.use.save(); err != nil {
				api.Warnf(ctx, "cannot note the VM's last use: %v", err)
			}
			if s.use.expired() {
				s.Reap(ctx)
			}
			if s.use.cameToRest() {
				// Go would keep a screenshot's memory for minutes. Pools take two collections to empty.
				runtime.GC()
				debug.FreeOSMemory()
			}
			ticker.Reset(s.use.nextLook())
		}
	}
}

// checkVM ends every call once the VM has stopped.
func (s *supervisor) checkVM() error {
	info, err := s.Hypervisor.Inspect(s.Spec.Name)
	switch {
	case err != nil || info.Problem != "" && info.State == api.Running:
		// Not knowing is no reason to cut anyone off.
	case info.State == api.Stopped:
		why := s.Hypervisor.WhyStopped(s.Spec)
		s.leave(api.Errorf(api.NotRunning, "%s has stopped: %w", s.Spec.Name, why))
	case info.State != api.Running:
		s.leave(api.ErrNotRunning(s.Spec.Name, info.State))
	case info.PID != s.Info.PID:
		s.leave(api.Errorf(api.NotRunning, "%s has been restarted", s.Spec.Name).WithFix("run the command again"))
	}
	return context.Cause(s.life)
}

// lend is the gate of every call to the machine.
func (s *supervisor) lend(ctx context.Context, target api.Target, use func(context.Context, api.Machine) error) error {
	if err := target.MayUse(s.Spec.Name, s.Record.Owner); err != nil {
		return err
	}
	return s.during(ctx, s.Record.RenewedBy(target), func(ctx context.Context) error { return use(ctx, s.machine) })
}

// during counts work as use, and cuts it off when the supervisor must leave.
func (s *supervisor) during(ctx context.Context, renews bool, work func(context.Context) error) error {
	if err := s.checkVM(); err != nil {
		return err
	}
	defer s.use.begin(renews)()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.life, func() { cancel(context.Cause(s.life)) })()
	err := work(ctx)
	if err != nil && s.checkVM() != nil {
		return context.Cause(s.life) // the real reason for a lost connection
	}
	return err
}
