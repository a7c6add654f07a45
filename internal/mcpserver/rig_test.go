package mcpserver

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/tools"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
)

// fakeHost keeps a log of what it is asked. Its one desktop is the real one,
// over a driver with a 1600x900 screen and two buttons called Save.
type fakeHost struct {
	api.Host
	desktop *desktop.Desktop
	// Boots, stops, restores and the status of the VM "slow" wait until gate is closed.
	gate chan struct{}
	// shrunk makes the screen 800x600.
	shrunk atomic.Bool

	mu  sync.Mutex
	vms map[api.Name]api.Status
	ups []api.UpRequest
	log []string
}

func (h *fakeHost) note(format string, args ...any) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.log = append(h.log, fmt.Sprintf(format, args...))
	return nil
}

func (h *fakeHost) noted() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.log)
}

func (h *fakeHost) pass(ctx context.Context) error {
	select {
	case <-h.gate:
		return nil
	case <-ctx.Done():
		_ = h.note("cancelled")
		return ctx.Err()
	}
}

func (h *fakeHost) Status(ctx context.Context, vm api.Name) (api.Status, error) {
	if vm == "slow" {
		if err := h.pass(ctx); err != nil {
			return api.Status{}, err
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.vms[vm], nil
}

func (h *fakeHost) Up(ctx context.Context, req api.UpRequest) (api.Status, error) {
	_ = h.note("up")
	api.Progress(ctx, "pulling the image", 25, 100)
	if err := h.pass(ctx); err != nil {
		return api.Status{}, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.ups = append(h.ups, req)
	if vm := h.vms[req.VM]; vm.Owner != "" && !req.Force {
		return vm, api.Errorf(api.Refused, "%s belongs to %s", req.VM, vm.Owner).WithFix("add --force")
	} else if !vm.Exists || vm.TTL > 0 && vm.Idle >= vm.TTL {
		h.vms[req.VM] = api.Status{VM: req.VM, Exists: true, Managed: true, Provisioned: req.From != "", Backend: api.Tart, TTL: api.SecondsOf(req.TTL)}
		created := h.vms[req.VM]
		created.New = true
		return created, nil
	}
	return h.vms[req.VM], nil
}

func (h *fakeHost) Down(ctx context.Context, _ api.Target) error { return h.pass(ctx) }

func (h *fakeHost) Delete(_ context.Context, t api.Target) error { return h.note("delete %s", t.VM) }

func (h *fakeHost) RestoreSnapshot(ctx context.Context, req api.SnapshotRequest) error {
	if err := h.pass(ctx); err != nil {
		return err
	}
	return h.note("restore %s", req.Snapshot)
}

func (h *fakeHost) Machine(api.Target) api.Machine { return fakeMachine{Desktop: h.desktop, host: h} }

// unused lends fakeMachine the methods that no test calls.
type unused struct{ api.Machine }

type fakeMachine struct {
	unused
	api.Desktop
	host *fakeHost
}

func (m fakeMachine) Provision(_ context.Context, req api.ProvisionRequest) error {
	if string(req.Script) == "false" {
		return errors.New("the script failed")
	}
	return m.host.note("provision")
}

func (m fakeMachine) StopRecording(_ context.Context, out api.VideoOutput) error {
	_, _ = io.WriteString(out.Writer, string(out.Container))
	if out.Container == api.QuickTime {
		return io.ErrUnexpectedEOF
	}
	if err := out.Commit(); err != nil {
		return err
	}
	return m.host.note("stop recording")
}

func (m fakeMachine) Exec(ctx context.Context, cmd api.Command, stdio api.Stdio) (int, error) {
	if cmd.Line == "hang" {
		_, _ = io.WriteString(stdio.Out, "so far")
		<-ctx.Done()
		return 0, ctx.Err()
	}
	_, _ = io.WriteString(stdio.Out, "first"+strings.Repeat("é", 1<<20)+"last")
	_, _ = io.WriteString(stdio.Err, "complaint")
	return 7, nil
}

func (m fakeMachine) Push(_ context.Context, _ string, archive io.Reader) error {
	data, err := io.ReadAll(archive)
	_ = m.host.note("push %s", data)
	return err
}

func (m fakeMachine) Pull(_ context.Context, name string, archive io.Writer) error {
	w := tar.NewWriter(archive)
	_ = w.WriteHeader(&tar.Header{Name: path.Base(name), Mode: 0o644, Size: 6})
	_, _ = io.WriteString(w, "pulled")
	return w.Close()
}

type fakeDriver struct {
	desktop.Pointer
	desktop.Tree
	host *fakeHost
}

func (fakeDriver) Name() api.DriverName                     { return api.DriverHelper }
func (fakeDriver) Prove(context.Context, api.Ability) error { return nil }
func (fakeDriver) Close() error                             { return nil }

func (d fakeDriver) Size(context.Context) (api.Size, error) {
	if d.host.shrunk.Load() {
		return api.Size{Width: 800, Height: 600}, nil
	}
	return api.Size{Width: 1600, Height: 900}, nil
}

func (d fakeDriver) Capture(ctx context.Context, region *api.Rect) (desktop.Frame, error) {
	screen, err := d.Size(ctx)
	if region == nil {
		region = &api.Rect{Width: screen.Width, Height: screen.Height}
	}
	return desktop.Frame{Image: image.NewRGBA(image.Rect(0, 0, region.Width, region.Height)), Screen: screen}, err
}

func (d fakeDriver) Click(_ context.Context, c api.Click) error { return d.host.note("click %s", c.At) }

func (d fakeDriver) Drag(_ context.Context, drag api.Drag) error {
	return d.host.note("drag %s %s", drag.From, drag.To)
}

func (d fakeDriver) Find(ctx context.Context, query desktop.Query) (desktop.Found, error) {
	walk, err := d.Walk(ctx, desktop.WalkRequest{})
	matches := slices.DeleteFunc(walk.Nodes, func(n desktop.Node) bool { return n.Identity != query.Identity && n.Label != query.Locator.Label })
	for i := range matches {
		matches[i].Locator = api.Locator{Label: matches[i].Label, Nth: i + 1}
	}
	found := desktop.Found{Count: len(matches), Matches: matches}
	if found.Count == 1 {
		found.At = new(matches[0].Frame.Centre())
	}
	return found, err
}

func (fakeDriver) Walk(context.Context, desktop.WalkRequest) (desktop.Walk, error) {
	button := func(x int) desktop.Node {
		return desktop.Node{Identity: fmt.Sprint(x), InFrontWindow: true, Element: api.Element{
			Role: "button", Label: "Save", Frame: api.Rect{X: x - 50, Y: 490, Width: 100, Height: 20},
		}}
	}
	return desktop.Walk{App: "Editor", Nodes: []desktop.Node{button(500), button(1000)}}, nil
}

// rig is a client of a server over fakeHost.
type rig struct {
	*fakeHost
	t        *testing.T
	session  *mcp.ClientSession
	folder   string
	progress chan string
	served   chan error
}

func start(t *testing.T, options tools.Options, roots ...*mcp.Root) *rig {
	t.Helper()
	host := &fakeHost{gate: make(chan struct{}), vms: map[api.Name]api.Status{
		"mine":   {VM: "mine", Exists: true},
		"theirs": {VM: "theirs", Exists: true, Owner: "bob"},
	}}
	host.desktop = desktop.New(desktop.Config{Drivers: []desktop.Driver{fakeDriver{host: host}}})
	if options.Folder == "" {
		options.Folder = t.TempDir()
	}
	r := &rig{fakeHost: host, t: t, folder: options.Folder, progress: make(chan string, 100), served: make(chan error, 1)}
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	go func() {
		r.served <- Serve(t.Context(), host, "test", options, serverIn, serverOut)
		serverOut.Close()
	}()
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, n *mcp.ProgressNotificationClientRequest) { r.progress <- n.Params.Message },
	})
	client.AddRoots(roots...)
	var err error
	r.session, err = client.Connect(t.Context(), &mcp.IOTransport{Reader: clientIn, Writer: clientOut}, nil)
	require.NoError(t, err)
	t.Cleanup(func() { r.session.Close() })
	return r
}

type args = map[string]any

func (r *rig) call(tool string, arguments args) (string, *mcp.CallToolResult) {
	r.t.Helper()
	result, err := r.session.CallTool(r.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	require.NoError(r.t, err)
	require.Nil(r.t, result.StructuredContent, "clients drop content that comes with structuredContent")
	return result.Content[0].(*mcp.TextContent).Text, result
}

func (r *rig) ok(tool string, arguments args) string {
	r.t.Helper()
	text, result := r.call(tool, arguments)
	require.False(r.t, result.IsError, text)
	return text
}

func (r *rig) fails(tool string, arguments args) string {
	r.t.Helper()
	text, result := r.call(tool, arguments)
	require.True(r.t, result.IsError, text)
	return text
}
