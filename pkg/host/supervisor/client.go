package supervisor

import (
	"context"
	"errors"
	"net"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"tart-remote/pkg/api"
	"tart-remote/pkg/daemon"
	"tart-remote/pkg/guest"
	"tart-remote/pkg/host/store"
	"tart-remote/pkg/lock"
	"tart-remote/pkg/machine"
	"tart-remote/pkg/wait"
	"tart-remote/pkg/wire"
)

const reportLimit = 3 * time.Second

// Client reaches the supervisor of one VM.
type Client struct {
	Name   api.Name
	Folder store.Folder
	// Args make this program call Run.
	Args []string
	// Self says that this process is the supervisor. It must never open its version
	// file, since closing that drops its lock.
	Self bool
}

// Connection calls the supervisor. If none runs, it starts one, provided that
// mayStart has no objection.
func (c Client) Connection(mayStart func(context.Context) error) wire.Client {
	process := daemon.Daemon{Socket: c.Folder.Socket, Args: c.Args, Log: c.Folder.SupervisorLog()}
	return wire.Client{Peer: "the supervisor of " + string(c.Name), Transport: wire.NewTransport(func(ctx context.Context) (net.Conn, error) {
		if err := c.replaceIfIncompatible(ctx); err != nil {
			return nil, err
		}
		if conn, err := process.Dial(ctx); err == nil {
			return conn, nil
		}
		if err := mayStart(ctx); err != nil {
			return nil, err
		}
		return process.Connect(ctx)
	})}
}

func (c Client) starting() wire.Client {
	return c.Connection(func(context.Context) error { return nil })
}

// Start starts a supervisor, unless one runs.
func (c Client) Start(ctx context.Context) error {
	conn := c.starting()
	defer conn.Close()
	_, err := callReport.Do(ctx, conn, api.None{})
	return err
}

// AwaitReady returns once the VM is usable.
func (c Client) AwaitReady(ctx context.Context, req Readiness) error {
	conn := c.starting()
	defer conn.Close()
	_, err := callReady.Do(ctx, conn, req)
	return err
}

// Sync makes the guest write what it holds in memory to its disk.
func (c Client) Sync(ctx context.Context) error {
	conn := c.starting()
	defer conn.Close()
	_, err := callSync.Do(ctx, conn, api.None{})
	return err
}

// SaveRecording moves any recording out of the guest.
func (c Client) SaveRecording(ctx context.Context) error {
	return c.ifRecordingInGuest(ctx, callSaveRecording)
}

// DiscardRecording deletes any recording in the guest.
func (c Client) DiscardRecording(ctx context.Context) error {
	return c.ifRecordingInGuest(ctx, callDiscardRecording)
}

func (c Client) ifRecordingInGuest(ctx context.Context, call wire.Call[api.None, api.None]) error {
	if !machine.HasRecordingInGuest(c.Folder.Path) {
		return nil
	}
	conn := c.starting()
	defer conn.Close()
	_, err := call.Do(ctx, conn, api.None{})
	return err
}

// ErrNone means that the VM has no supervisor now.
var ErrNone = errors.New("no supervisor runs")

// Report asks the supervisor, but neither starts nor replaces one.
func (c Client) Report(ctx context.Context) (Report, error) {
	ctx, cancel := context.WithTimeout(ctx, reportLimit)
	defer cancel()
	return askIfAlive(ctx, c, callReport)
}

// Probe has the supervisor reach its guest. Like Report it starts none, and
// does not reset the idle timer.
func (c Client) Probe(ctx context.Context) (guest.System, error) {
	return askIfAlive(ctx, c, callProbe)
}

func askIfAlive[Answer any](ctx context.Context, c Client, call wire.Call[api.None, Answer]) (answer Answer, err error) {
	if _, alive := c.pid(); !alive {
		return answer, ErrNone
	}
	conn := wire.Client{Peer: "the supervisor", Transport: wire.NewTransport(daemon.Daemon{Socket: c.Folder.Socket}.Dial)}
	defer conn.Close()
	return call.Do(ctx, conn, api.None{})
}

// Stop ends the supervisor and its calls, if it is another process. Once begun,
// it is finished.
func (c Client) Stop(ctx context.Context) error {
	if c.Self {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	defer daemon.Clear(c.Folder.Socket)
	if c.signalAndWait(ctx, syscall.SIGTERM, 2*exitLimit) || c.signalAndWait(ctx, syscall.SIGKILL, 2*exitLimit) {
		return nil
	}
	return api.Errorf(api.Failed, "the supervisor of %s does not exit", c.Name).WithFix("read %s", c.Folder.SupervisorLog())
}

// replaceIfIncompatible asks a supervisor that speaks another protocol to exit.
func (c Client) replaceIfIncompatible(ctx context.Context) error {
	if c.Self {
		return nil
	}
	protocol, _ := os.ReadFile(c.Folder.SupervisorVersion())
	if len(protocol) == 0 || string(protocol) == wire.Protocol || c.signalAndWait(ctx, exitIfIdleSignal, exitLimit) {
		return nil
	}
	return api.Errorf(api.Refused, "%s is in use by another version of tart-remote, whose protocol is %s and not %s", c.Name, protocol, wire.Protocol).
		WithFix("try again when its commands and any recording have ended")
}

// signalAndWait reports whether the supervisor is gone.
func (c Client) signalAndWait(ctx context.Context, signal syscall.Signal, limit time.Duration) bool {
	pid, alive := c.pid()
	if !alive {
		return true
	}
	_ = syscall.Kill(pid, signal) // the wait below tells whether it worked
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return nil == wait.Poll(ctx, 2*time.Millisecond, func() (bool, error) {
		now, alive := c.pid()
		return !alive || now != pid, nil
	})
}

func (c Client) pid() (pid int, alive bool) {
	if c.Self {
		return os.Getpid(), true
	}
	pid, alive, _ = lock.Holder(c.Folder.SupervisorVersion())
	return pid, alive && pid > 0
}

// writeVersionFile tells other processes, of any version, this supervisor's protocol,
// and through the lock its process id. Opening the file again in this process
// would drop the lock.
func writeVersionFile(folder store.Folder) (*os.File, error) {
	file, err := os.OpenFile(folder.SupervisorVersion(), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	// Written in place, so that a full disk does not keep a supervisor from starting.
	_, err = file.WriteString(wire.Protocol)
	err = errors.Join(err, file.Truncate(int64(len(wire.Protocol))),
		unix.FcntlFlock(file.Fd(), unix.F_SETLKW, &unix.Flock_t{Type: unix.F_WRLCK}))
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
