package supervisor

import (
	"context"
	"io"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/builds"
	"tart-remote/pkg/cache"
	"tart-remote/pkg/desktop"
	"tart-remote/pkg/desktop/console"
	"tart-remote/pkg/desktop/helper"
	"tart-remote/pkg/desktop/ocr"
	"tart-remote/pkg/desktop/recorder"
	"tart-remote/pkg/desktop/stock"
	"tart-remote/pkg/guest"
	"tart-remote/pkg/host/store"
	"tart-remote/pkg/lock"
	"tart-remote/pkg/provision"
	"tart-remote/pkg/provision/ide"
	"tart-remote/pkg/trace"
)

// machine puts a VM's parts together as an api.Machine.
type machine struct {
	*desktop.Desktop
	spec        backend.Spec
	folder      store.Folder
	guest       *guest.Conn
	provisioner *provision.Provisioner
	trace       *trace.Recorder
}

var _ api.Machine = (*machine)(nil)

func newMachine(ctx context.Context, config Config) *machine {
	m := &machine{spec: config.Spec, folder: config.Folder}
	m.guest = guest.New(guest.Config{
		Locate: func(ctx context.Context) (backend.Endpoint, error) {
			if config.Spec.NoSSH {
				return backend.Endpoint{}, m.needsSSH()
			}
			return config.Hypervisor.Locate(ctx, config.Spec.Name)
		},
		User: config.Spec.User, Password: config.Record.Password, Dial: config.Spec.Dial,
	})
	m.Desktop = desktop.New(desktopOf(ctx, config, m.guest))
	m.provisioner = provision.New(provision.Config{Guest: m.guest, Desktop: m.Desktop, Settings: config.Spec.Settings})
	m.trace = trace.NewRecorder(config.Folder.Path, m.Desktop)
	return m
}

// screenOnly offers a driver's screen and nothing else of it.
type screenOnly struct {
	desktop.Driver
	desktop.Screen
}

// desktopOf lists what this kind of VM has to offer, the best first.
func desktopOf(ctx context.Context, config Config, conn *guest.Conn) desktop.Config {
	offer := desktop.Config{Only: config.Spec.Driver, Reader: ocr.NewTesseract(), RefsFile: config.Folder.Refs()}
	if !config.Spec.NoSSH {
		offer.Drivers = append(offer.Drivers, helper.New(conn, builds.Find))
	}
	if config.Info.MacOS {
		offer.Drivers = append(offer.Drivers, stock.New(conn))
		offer.Reader, offer.Recorder = stock.NewReader(conn), stock.New(conn).Recorder()
	}
	if hypervisor, ok := config.Hypervisor.(backend.Console); ok {
		driver := console.New(hypervisor.ConsoleSocket(config.Spec.Name))
		driver.Recover(ctx)
		// QEMU has the picture at hand, where a guest must copy and encrypt it.
		offer.Drivers = append(append([]desktop.Driver{screenOnly{driver, driver}}, offer.Drivers...), driver)
		offer.Recorder = recorder.New(driver, hypervisor.ConsoleSocket(config.Spec.Name)+".mp4")
	}
	return offer
}

func (m *machine) needsSSH() error {
	return api.Errorf(api.Failed, "this needs SSH, and %s was made with --iso or --no-ssh", m.spec.Name).
		WithFix("use the console: screenshot, text, click, type and key")
}

func (m *machine) close() {
	if !m.Recording() {
		// After a restore the connection is dead, and closing the drivers over it
		// would wait for answers. The helper ends, keys up, when its connection does.
		m.guest.End()
	}
	// The process is about to end, and its connections with it.
	_ = m.Close()
	m.guest.End()
}

// Touch does nothing, since every call counts as use.
func (*machine) Touch(context.Context) error { return nil }

func (m *machine) Perform(ctx context.Context, batch api.Batch, done func(api.Outcome) error) error {
	return m.trace.Perform(ctx, batch, done)
}

func (m *machine) Exec(ctx context.Context, cmd api.Command, stdio api.Stdio) (int, error) {
	code, err := m.trace.Exec(ctx, m.guest, cmd, stdio)
	return code, m.keepWrites(ctx, err)
}

// keepWrites syncs the guest after work that has succeeded while another command
// is changing the VM. That one may have synced already, and be about to cut the power.
func (m *machine) keepWrites(ctx context.Context, workErr error) error {
	if workErr != nil || !lock.Held(m.folder.Lock) {
		return workErr
	}
	return m.guest.Sync(ctx)
}

func (m *machine) Forward(ctx context.Context, port uint16, in io.Reader, out io.Writer) error {
	return m.guest.Forward(ctx, port, in, out)
}

func (m *machine) Push(ctx context.Context, path string, archive io.Reader) error {
	defer m.trace.Omit(ctx, "push to "+path)
	return m.keepWrites(ctx, m.guest.Push(ctx, path, archive))
}

func (m *machine) Pull(ctx context.Context, path string, archive io.Writer) error {
	return m.guest.Pull(ctx, path, archive)
}

func (m *machine) Provision(ctx context.Context, req api.ProvisionRequest) error {
	if err := m.keepWrites(ctx, m.provisioner.Provision(ctx, req)); err != nil {
		return err
	}
	return m.folder.SetProvisioned(true)
}

func (m *machine) SetPermission(ctx context.Context, change api.PermissionChange) error {
	defer m.trace.Omit(ctx, "permission "+string(change.Verdict)+" "+change.Service+" "+change.BundleID)
	return m.keepWrites(ctx, m.provisioner.SetPermission(ctx, change))
}

func (m *machine) Open(ctx context.Context, target string) error {
	return m.trace.Open(ctx, target, m.provisioner.Open)
}

func (m *machine) StartIDE(ctx context.Context, launch api.IDELaunch) error {
	defer m.trace.Omit(ctx, "start-ide "+launch.Project)
	return ide.Start(ctx, m.guest, cache.New(m.spec.CacheDir), launch, false)
}

func (m *machine) StartTrace(ctx context.Context) error { return m.trace.StartTrace(ctx) }

func (m *machine) ReadTrace(ctx context.Context, each func(api.TraceEntry) error) error {
	return m.trace.ReadTrace(ctx, each)
}

func (m *machine) EndTrace(ctx context.Context) error { return m.trace.EndTrace(ctx) }
