package cluster

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
)

//go:embed vetu.sh
var vetuScript string

// vetu serves the commands that real workers give their hypervisor.
type vetu struct {
	hypervisor *hypervisor
	// env is a worker's environment, in which vetu is vetu.sh.
	env []string
	vms sync.Map // of *vetuVM, by name
}

type vetuVM struct {
	image string
	// address is its own on loopback, since a worker dials the guest's port as it is.
	address string
	// life ends when the VM is stopped.
	life context.Context
	stop context.CancelFunc
}

func newVetu(t testing.TB, h *hypervisor) *vetu {
	t.Helper()
	dir := testkit.ShortDir(t)
	socket := filepath.Join(dir, "socket")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "vetu"), []byte(vetuScript), 0o755))
	v := &vetu{hypervisor: h, env: []string{"PATH=" + dir + ":" + os.Getenv("PATH"), "HOME=" + dir, "VETU_SOCKET=" + socket}}
	listener, err := net.Listen("unix", socket)
	require.NoError(t, err)
	server := &http.Server{Handler: v}
	go func() { _ = server.Serve(listener) }() // it ends when it is closed
	t.Cleanup(func() { server.Close() })
	return v
}

func (v *vetu) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	line, _ := io.ReadAll(r.Body) // half a line is an unknown command
	output, err := v.command(strings.Fields(string(line)))
	if err != nil {
		w.Header().Set("Vetu-Error", "Error: "+err.Error())
		w.WriteHeader(http.StatusInternalServerError)
	}
	fmt.Fprintln(w, output)
}

func (v *vetu) command(args []string) (output string, err error) {
	if len(args) < 2 {
		return "", errors.New("too few arguments")
	}
	name := args[len(args)-1]
	switch args[0] {
	case "list":
		return "[]", nil
	case "fqn":
		return fullName(name), nil
	case "pull", "set":
		return "", nil
	case "clone":
		return "", v.clone(args[1], name)
	}
	value, exists := v.vms.Load(name)
	if !exists {
		return "", fmt.Errorf("no such VM %s", name)
	}
	vm := value.(*vetuVM)
	switch args[0] {
	case "run":
		return "", v.run(name, vm)
	case "ip":
		return vm.address, nil
	case "stop", "delete":
		vm.stop()
		return "", nil
	}
	return "", fmt.Errorf("unknown command %s", args[0])
}

func (v *vetu) clone(image, name string) error {
	vm := &vetuVM{image: image, address: fmt.Sprintf("127.%d.%d.%d", 1+rand.N(254), rand.N(256), 1+rand.N(254))}
	vm.life, vm.stop = context.WithCancel(v.hypervisor.ctx)
	v.vms.Store(name, vm)
	cloned, err := v.hypervisor.clone(image, false)
	if err != nil {
		return err
	}
	select {
	case <-cloned:
		return nil
	case <-vm.life.Done():
		return vm.life.Err()
	}
}

// run lasts until the VM is stopped, so a guest outlives a killed worker.
func (v *vetu) run(name string, vm *vetuVM) error {
	v.hypervisor.powerOn(name, vm.image)
	defer v.hypervisor.powerOff(name)
	g := v.hypervisor.guest(name)
	if g == nil {
		return errors.New("the test has ended")
	}
	<-g.booted
	listener, err := net.Listen("tcp4", fmt.Sprint(vm.address, ":", sshPort))
	if err != nil {
		return err
	}
	defer listener.Close()
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			go v.join(near, name)
		}
	}()
	<-vm.life.Done()
	return nil
}

func (v *vetu) join(near net.Conn, name string) {
	defer near.Close()
	far, err := v.hypervisor.dial(name, sshPort)
	if err != nil {
		return
	}
	go func() {
		defer far.Close()
		_, _ = io.Copy(far, near)
	}()
	_, _ = io.Copy(near, far)
}
