// Package machine is one running guest: its connection, desktop, provisioning and
// trace. It knows nothing of owners, locks or back ends.
package machine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"sync/atomic"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/builds"
	"tart-remote/pkg/desktop"
	"tart-remote/pkg/desktop/helper"
	"tart-remote/pkg/desktop/session"
	"tart-remote/pkg/guest"
	"tart-remote/pkg/provision"
	"tart-remote/pkg/provision/ide"
	"tart-remote/pkg/trace"
	"tart-remote/pkg/wait"
)

// Config describes the guest.
type Config struct {
	Name     api.Name
	Settings api.Settings
	Guest    guest.Config
	MacOS    bool
	// MadeByCluster says that nothing outside the guest has looked at its image, or sized its display.
	MadeByCluster bool
	// Console is the path of the guest's QMP socket, if it has one.
	Console string
	// Dir holds the trace, and whatever else must outlive this process.
	Dir string
	// RefsFile keeps a ref's number from being given again after a restart.
	RefsFile string
	// MayLosePower reports whether another command may be about to stop the guest.
	MayLosePower func() bool
	// MarkProvisioned stores that Provision has succeeded.
	MarkProvisioned func() error
}

// Machine puts a guest's parts together as an api.Machine.
type Machine struct {
	*desktop.Desktop
	Guest *guest.Conn

	config        Config
	guarded       api.Desktop
	shell         api.Shell
	display       *attachedDisplay // nil unless the guest is an attached Linux machine
	helper        *helper.Driver
	provisioner   *provision.Provisioner
	trace         *trace.Recorder
	feed          trace.Feed
	recorder      desktop.Recorder // nil if the screen cannot be recorded
	driversChosen atomic.Bool
}

var _ api.Machine = (*Machine)(nil)

// New makes a Machine, which logs in on first use.
func New(ctx context.Context, config Config) *Machine {
	if config.Settings.NoSSH {
		config.Guest.Connect = func(context.Context) (guest.Endpoint, error) {
			return guest.Endpoint{}, api.Errorf(api.Failed, "this needs SSH, and %s was made with --iso or --no-ssh", config.Name).
				WithFix("use the console: screenshot, text, click, type and key")
		}
	}
	m := &Machine{config: config, Guest: guest.New(config.Guest)}
	inGuest := helper.New(m.Guest, builds.Find)
	inGuest.Attached = config.Guest.Attached
	offer := desktopOf(ctx, config, m.Guest, inGuest)
	offer.BeforeInput = m.checkSession
	m.Desktop = desktop.New(offer)
	m.guarded = m.Desktop
	if config.Guest.Attached {
		m.guarded = session.Guard{Desktop: m.Desktop, Check: m.checkSession}
	}
	m.shell, m.helper = m.Guest, inGuest
	if config.Guest.Attached && !config.MacOS {
		m.display = &attachedDisplay{m.Guest, inGuest, config.Settings.XDisplay, filepath.Join(config.Dir, "x-display")}
		m.shell, inGuest.Display = m.display, m.display.current()
	}
	m.provisioner = provision.New(provision.Config{
		Guest: m.Guest, Desktop: m.Desktop, Helper: inGuest, Settings: config.Settings,
		Attached: config.Guest.Attached, SizesDisplay: config.MadeByCluster,
	})
	m.trace = trace.NewRecorder(config.Dir, m.guarded)
	m.recorder = offer.Recorder
	m.resumeRecording()
	return m
}

// checkSession says why input would not reach the apps of an attached machine's user.
// A VM is not checked: its login window or lock screen may be what a test drives.
func (m *Machine) checkSession(ctx context.Context) error {
	if !m.config.Guest.Attached {
		return nil
	}
	return m.provisioner.CheckSession(ctx)
}

// AwaitReady returns once the guest is usable.
func (m *Machine) AwaitReady(ctx context.Context) error {
	if m.config.Settings.NoSSH {
		return wait.Poll(ctx, 100*time.Millisecond, func() (bool, error) { return m.Prove(ctx, api.AbilityScreen) == nil, nil })
	}
	if !m.config.Guest.Attached { // which is not booting, so a failed login is final
		if err := m.Guest.Await(ctx); err != nil {
			return err
		}
	} else if _, err := m.Guest.Probe(ctx); err != nil {
		return err
	}
	if runs := m.Guest.LastSeen().OS; m.config.MadeByCluster && runs != m.config.Settings.OS {
		return api.Errorf(api.Usage, "%s was made for %s, and its image runs %s", m.config.Name, m.config.Settings.OS, runs).
			WithFix("delete it with `tart-remote vm-gc --vm %s`, and make it with --os %s", m.config.Name, runs)
	}
	if err := m.prepareDesktop(ctx); err != nil {
		return api.Errorf(api.AsError(err).Kind, "SSH answers, but the desktop is not usable: %w", err)
	}
	// Since the helper failed, its X server may have come back, or its build have arrived.
	if failed := m.helper.ForgetFailure(); !m.driversChosen.Swap(true) || failed {
		// Choosing the drivers now spares the first click that work. Whatever is
		// missing, such as cliclick before `provision`, is reported when it is needed.
		m.Reset()
		for _, ability := range []api.Ability{api.AbilityPointer, api.AbilityKeys} {
			_ = m.Prove(ctx, ability)
		}
	}
	return nil
}

func (m *Machine) prepareDesktop(ctx context.Context) error {
	if m.display != nil {
		if err := m.display.choose(ctx); err != nil {
			return err
		}
	}
	return m.provisioner.Prepare(ctx)
}

// End releases the guest for good, before the process exits.
func (m *Machine) End() {
	// After a restore the connection is dead, and closing the drivers over it
	// would wait for answers. The helper ends, keys up, when its connection does.
	m.Guest.End()
	_ = m.Close() // the process is about to end, and its connections with it
}

// Touch does nothing, since every call counts as use.
func (*Machine) Touch(context.Context) error { return nil }

// Perform implements api.Machine.
func (m *Machine) Perform(ctx context.Context, batch api.Batch, done func(api.Outcome) error) error {
	return m.feed.Perform(ctx, m.trace, batch, done)
}

// WatchActivity implements api.Machine.
func (m *Machine) WatchActivity(ctx context.Context, each func([]api.Activity) error) error {
	return m.feed.Watch(ctx, each)
}

// Elements implements api.Machine.
func (m *Machine) Elements(ctx context.Context, query api.ElementQuery) (api.Listing, error) {
	end := m.feed.Begin(ctx, "elements")
	listing, err := m.guarded.Elements(ctx, query)
	return listing, end(err)
}

// Text implements api.Machine.
func (m *Machine) Text(ctx context.Context, query api.TextQuery) (api.WindowText, error) {
	end := m.feed.Begin(ctx, "text")
	text, err := m.guarded.Text(ctx, query)
	return text, end(err)
}

// Clipboard implements api.Machine.
func (m *Machine) Clipboard(ctx context.Context) (string, error) { return m.guarded.Clipboard(ctx) }

// Exec implements api.Machine.
func (m *Machine) Exec(ctx context.Context, cmd api.Command, stdio api.Stdio) (int, error) {
	code, err := m.feed.Exec(ctx, cmd, func() (int, error) { return m.trace.Exec(ctx, m.shell, cmd, stdio) })
	if err == nil && m.config.MayLosePower() {
		// The command has run whatever follows, and an error would get it run again.
		warnUnsynced(ctx, m.Guest.Sync(ctx))
	}
	return code, err
}

// keepWrites syncs the guest after work that has succeeded while another command
// is changing the VM. That one may have synced already, and be about to cut the power.
// The work is safe to repeat, so it fails if the guest has gone in between.
func (m *Machine) keepWrites(ctx context.Context, workErr error) error {
	if workErr != nil || !m.config.MayLosePower() {
		return workErr
	}
	err := m.Guest.Sync(ctx)
	if _, answered := errors.AsType[*guest.ExitError](err); err != nil && !answered {
		return fmt.Errorf("the guest was lost before it had written this to its disk: %w", err)
	}
	warnUnsynced(ctx, err)
	return nil
}

func warnUnsynced(ctx context.Context, err error) {
	if err != nil {
		api.Warnf(ctx, "another command may stop the VM, and its recent writes could not be synced: %v", err)
	}
}

// Forward implements api.Machine.
func (m *Machine) Forward(ctx context.Context, port uint16, in io.Reader, out io.Writer) error {
	return m.Guest.Forward(ctx, port, in, out)
}

// Push implements api.Machine.
func (m *Machine) Push(ctx context.Context, path string, archive io.Reader) error {
	defer m.trace.Omit(ctx, "push to "+path)
	end := m.feed.Begin(ctx, "push", "…", path)
	return end(m.keepWrites(ctx, m.Guest.Push(ctx, path, archive)))
}

// Pull implements api.Machine.
func (m *Machine) Pull(ctx context.Context, path string, archive io.Writer) error {
	end := m.feed.Begin(ctx, "pull", path)
	return end(m.Guest.Pull(ctx, path, archive))
}

// Provision implements api.Machine.
func (m *Machine) Provision(ctx context.Context, req api.ProvisionRequest) error {
	if err := m.keepWrites(ctx, m.provisioner.Provision(ctx, req)); err != nil || req.ScriptOnly {
		return err
	}
	return m.config.MarkProvisioned()
}

// SetPermission implements api.Machine.
func (m *Machine) SetPermission(ctx context.Context, change api.PermissionChange) error {
	defer m.trace.Omit(ctx, "permission "+string(change.Verdict)+" "+change.Service+" "+change.BundleID)
	return m.keepWrites(ctx, m.provisioner.SetPermission(ctx, change))
}

// Open implements api.Machine.
func (m *Machine) Open(ctx context.Context, req api.OpenRequest) error {
	end := m.feed.Begin(ctx, trace.CommandLine(api.TraceEntry{Opened: req.Target, OpenedWith: req.Args})...)
	return end(m.trace.Open(ctx, req, func(ctx context.Context, req api.OpenRequest) error {
		if err := m.checkSession(ctx); err != nil {
			return err
		}
		return m.OpenInFront(ctx, req, m.provisioner.Open)
	}))
}

// StartIDE implements api.Machine.
func (m *Machine) StartIDE(ctx context.Context, launch api.IDELaunch) error {
	defer m.trace.Omit(ctx, "start-ide "+launch.Project)
	end := m.feed.Begin(ctx, "start-ide")
	if err := m.checkSession(ctx); err != nil {
		return end(err)
	}
	return end(ide.Start(ctx, m.Guest, m.config.Settings.CacheDir, launch, m.config.Guest.Attached))
}

// StartTrace implements api.Machine.
func (m *Machine) StartTrace(ctx context.Context) error { return m.trace.StartTrace(ctx) }

// ReadTrace implements api.Machine.
func (m *Machine) ReadTrace(ctx context.Context, after api.TracePosition, each func(api.TraceEntry) error) (api.TracePosition, error) {
	return m.trace.ReadTrace(ctx, after, each)
}

// EndTrace implements api.Machine.
func (m *Machine) EndTrace(ctx context.Context, saved api.TracePosition) error {
	return m.trace.EndTrace(ctx, saved)
}
