package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"testing"

	"tart-remote/internal/standin"
	"tart-remote/internal/testkit/native"
)

// The images that workers have. A clone of any other fails. A guest's sshd answers once its desktop is up.
const (
	// Image is a native desktop of 1920x1200, where native.User logs in with Password.
	Image = "example.test/desktop:latest"
	// BareImage is Image without the desktop, and boots sooner.
	BareImage = "example.test/bare:latest"
	// SlowImage is Image, but its clone takes until Cluster.FinishCloning.
	SlowImage = "example.test/slow:latest"
	// MacImage is a guest of the stand-in Mac with no shared folders, where admin logs in with admin.
	// Only a Mac worker has it.
	MacImage = "example.test/macos:latest"
)

// Password is native.User's password.
const Password = "guest-pass-7f3a"

const (
	macGuestName = "guest"
	sshPort      = 22
)

var errRefused = errors.New("connection refused")

// hypervisor runs the guests of all workers. It knows a guest by its VM's localName.
type hypervisor struct {
	t             testing.TB
	ctx           context.Context
	slowClone     chan struct{}
	finishCloning func()
	running       sync.WaitGroup

	mu     sync.Mutex
	guests map[string]*guest
}

// guest is one boot of a VM.
type guest struct {
	powerOff context.CancelFunc
	// booted is closed once the fields below are set. If the boot failed, none is.
	booted chan struct{}
	native *native.Machine
	mac    *standin.Mac
	// dialSSH connects to its sshd.
	dialSSH func() (net.Conn, error)
}

func newHypervisor(t testing.TB) *hypervisor {
	ctx, cancel := context.WithCancel(context.Background())
	h := &hypervisor{t: t, ctx: ctx, slowClone: make(chan struct{}), guests: map[string]*guest{}}
	h.finishCloning = sync.OnceFunc(func() { close(h.slowClone) })
	t.Cleanup(func() {
		h.mu.Lock()
		cancel()
		h.mu.Unlock()
		h.running.Wait()
	})
	return h
}

// clone returns a channel that is closed once a copy of the image is ready.
func (h *hypervisor) clone(image string, onMac bool) (<-chan struct{}, error) {
	switch {
	case image == SlowImage:
		return h.slowClone, nil
	case image == Image, image == BareImage, image == MacImage && onMac:
		done := make(chan struct{})
		close(done)
		return done, nil
	}
	return nil, fmt.Errorf("no such image %s", image)
}

// powerOn returns before the guest has booted.
func (h *hypervisor) powerOn(name, image string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ctx.Err() != nil {
		return
	}
	ctx, cancel := context.WithCancel(h.ctx)
	g := &guest{powerOff: cancel, booted: make(chan struct{})}
	h.guests[name] = g
	h.running.Go(func() {
		life := &scope{TB: h.t}
		defer life.end()
		g.boot(life, image)
		<-ctx.Done()
	})
}

func (g *guest) boot(t testing.TB, image string) {
	defer close(g.booted)
	if image == MacImage {
		mac := standin.New(t, standin.Options{NoTartRemote: true})
		inside := mac.Boot(macGuestName)
		g.mac, g.dialSSH = mac, func() (net.Conn, error) { return inside.Dial(fmt.Sprint("127.0.0.1:", sshPort)) }
		return
	}
	g.native = native.New(t, native.Options{Width: 1920, Height: 1200, NoDesktop: image == BareImage, Password: Password})
	g.dialSSH = func() (net.Conn, error) { return net.Dial("tcp4", fmt.Sprint("127.0.0.1:", g.native.Port)) }
}

// powerOff returns before the guest has ended.
func (h *hypervisor) powerOff(name string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if g := h.guests[name]; g != nil {
		g.powerOff()
		delete(h.guests, name)
	}
}

func (h *hypervisor) guest(name string) *guest {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.guests[name]
}

// dial connects to a port of a guest. Only that of SSH is open.
func (h *hypervisor) dial(name string, port uint64) (net.Conn, error) {
	g := h.guest(name)
	if g == nil || port != sshPort || !isClosed(g.booted) || g.dialSSH == nil {
		return nil, errRefused
	}
	return g.dialSSH()
}

// fullName is an image's name with its digest.
func fullName(image string) string { return image + "@sha256:0000" }
