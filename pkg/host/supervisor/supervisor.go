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
	"tart-remote/pkg/guest"
	"tart-remote/pkg/host/store"
	"tart-remote/pkg/lock"
	"tart-remote/pkg/machine"
	"tart-remote/pkg/wait"
	"tart-remote/pkg/wire"
)

const (
	watchEvery = time.Second
	// idleAfter is how long a supervisor is unused before it frees memory, and then how often it wakes.
	idleAfter = 5 * time.Second
	// How long the calls that are cut off get to clean up in the guest.
	exitLimit = 3 * time.Second
)

// Config is the VM to supervise.
type Config struct {
	Backend backend.Backend
	// Info is the running VM. The supervisor ends when that process does.
	Info   backend.Info
	Spec   backend.Spec
	Record store.Record
	Folder store.Folder
	// Reap deletes the VM if its time to live has run out. It asks isIdle last, since a cluster's answer takes seconds.
	Reap func(ctx context.Context, isIdle func() bool)
}

type supervisor struct {
	Config
	machine *machine.Machine
	use     *usage
	// watched is what a cluster has last said of the VM, and nil for any other back end.
	watched atomic.Pointer[backend.Info]
	// nextReap keeps a VM that another machine is using from being asked about every second.
	nextReap time.Time
	// life ends, with the reason as its cause, when the supervisor must exit.
	life context.Context
	exit context.CancelCauseFunc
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
	cluster, inCluster := config.Backend.(backend.Cluster)
	if !inCluster {
		defer daemon.KeepAwake(os.Getpid())() // for an attached machine, or a VM that was started by hand
	}
	exitIfIdle := make(chan os.Signal, 1)
	signal.Notify(exitIfIdle, exitIfIdleSignal)
	versionFile, err := writeVersionFile(config.Folder)
	if err != nil {
		return err
	}
	defer versionFile.Close()

	s := &supervisor{Config: config, machine: machine.New(ctx, config.machine()), use: newUsage(config.Folder, config.Record)}
	s.life, s.exit = context.WithCancelCause(context.WithoutCancel(ctx))
	defer s.machine.End()
	if inCluster {
		s.follow(s.life, cluster)
	}
	mux := http.NewServeMux()
	wire.HandleMachines(mux, s.withMachine)
	s.handleControl(mux)
	server := wire.NewServer(mux)
	go func() { s.exit(server.Serve(listener)) }()

	if renewer, ok := config.Backend.(backend.Renewer); ok {
		go s.renew(s.life, renewer)
	}

	api.Logf(ctx, "supervising %s since %s", config.Spec.Name, time.Now().Format(time.RFC3339))
	s.watch(ctx, exitIfIdle)
	api.Logf(ctx, "exiting: %v", context.Cause(s.life))
	shutdown, cancel := context.WithTimeout(context.WithoutCancel(ctx), exitLimit)
	defer cancel()
	_ = server.Shutdown(shutdown) // whoever is left sees the connection break
	return nil
}

func (c Config) machine() machine.Config {
	config := machine.Config{
		Name: c.Spec.Name, Settings: c.Spec.Settings, MacOS: c.Info.MacOS, Dir: c.Folder.Path, RefsFile: c.Folder.Refs(),
		Guest: guest.Config{
			Connect: func(ctx context.Context) (guest.Endpoint, error) { return c.Backend.Connect(ctx, c.Spec) },
			Name:    c.Spec.Name, Password: c.Spec.Password, Attached: c.Info.Attached,
		},
		MayLosePower:    func() bool { return !c.Info.Attached && lock.Held(c.Folder.Lock) },
		MarkProvisioned: func() error { return c.Folder.SetProvisioned(true) },
	}
	if _, ok := c.Backend.(backend.Cluster); ok {
		config.MayLosePower, config.MadeByCluster = func() bool { return false }, !c.Record.Adopted
	}
	if console, ok := c.Backend.(backend.Console); ok {
		config.Console = console.ConsoleSocket(c.Spec.Name)
	}
	return config
}

func (s *supervisor) renew(ctx context.Context, renewer backend.Renewer) {
	for wait.Sleep(ctx, backend.RenewEvery) == nil {
		spec := s.Spec
		spec.TTL = s.use.currentTTL()
		if err := renewer.Renew(ctx, spec, s.machine.Guest); err != nil {
			api.Warnf(ctx, "cannot renew the lease on %s: %v", s.Spec.Name, err)
		}
	}
}

// exitIfIdleSignal asks a supervisor of any version to exit if it is idle.
const exitIfIdleSignal = syscall.SIGUSR1

func (s *supervisor) watch(ctx context.Context, exitIfIdle <-chan os.Signal) {
	ticker := time.NewTicker(watchEvery)
	defer ticker.Stop()
	for {
		select {
		case <-s.life.Done():
			return
		case <-ctx.Done():
			s.exit(api.Errorf(api.NotRunning, "%s was stopped, restored or reconfigured by another command", s.Spec.Name).
				WithFix("see `tart-remote vm-status`"))
		case <-exitIfIdle:
			if !s.use.busy() && !s.machine.Recording() {
				s.exit(errors.New("another version of tart-remote took over"))
			}
		case <-s.use.resumed:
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
			s.reapIfExpired(ctx)
			if s.use.becameIdle() {
				// Go would keep a screenshot's memory for minutes. Pools take two collections to empty.
				runtime.GC()
				debug.FreeOSMemory()
			}
			ticker.Reset(s.use.nextCheck())
		}
	}
}

func (s *supervisor) reapIfExpired(ctx context.Context) {
	if !s.use.expired() || time.Now().Before(s.nextReap) {
		return
	}
	s.Reap(ctx, s.use.expired)
	_ = s.checkVM() // if the VM has gone, this ends s.life
	if s.watched.Load() != nil {
		s.nextReap = time.Now().Add(backend.NoteUseEvery(s.Spec.TTL))
	}
}

func (s *supervisor) inspect() (backend.Info, error) {
	if info := s.watched.Load(); info != nil {
		return *info, nil
	}
	return s.Backend.Inspect(s.life, s.Spec.Name)
}

// checkVM ends every call once the VM has stopped.
func (s *supervisor) checkVM() error {
	info, err := s.inspect()
	switch {
	case err != nil || info.Problem != "" && info.State == api.Running:
		// Not knowing is no reason to cut anyone off.
	case info.State == api.Stopped:
		state := "has stopped"
		if info.Attached {
			state = "is detached"
		}
		s.exit(api.Errorf(api.NotRunning, "%s %s: %w", s.Spec.Name, state, backend.WhyStopped(s.life, s.Backend, s.Spec)))
	case info.State != api.Running:
		s.exit(api.Status{VM: s.Spec.Name, State: info.State, Worker: info.Worker, Reason: info.Reason}.ErrNotRunning())
	case info.PID != s.Info.PID:
		s.exit(api.Errorf(api.NotRunning, "%s has been restarted", s.Spec.Name).WithFix("run the command again"))
	}
	return context.Cause(s.life)
}

// withMachine checks the owner, and renews the time to live.
func (s *supervisor) withMachine(ctx context.Context, target api.Target, use func(context.Context, api.Machine) error) error {
	if err := target.MayUse(s.Spec.Name, s.Record.Owner); err != nil {
		return err
	}
	return s.run(ctx, s.Record.RenewedBy(target), func(ctx context.Context) error { return use(ctx, s.machine) })
}

// run counts work as use, and cancels it when the supervisor must exit.
func (s *supervisor) run(ctx context.Context, renews bool, work func(context.Context) error) error {
	if err := s.checkVM(); err != nil {
		return err
	}
	defer s.use.begin(renews)()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.life, func() { cancel(context.Cause(s.life)) })()
	disconnects := s.machine.Guest.Disconnects()
	err := work(ctx)
	if err == nil {
		return nil
	}
	if s.watched.Load() != nil {
		err = s.explainInCluster(ctx, disconnects, err)
	}
	if s.checkVM() != nil {
		return context.Cause(s.life) // the real reason for a lost connection
	}
	return err
}
