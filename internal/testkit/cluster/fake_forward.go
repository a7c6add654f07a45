package cluster

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/coder/websocket"
)

const pingEvery = 30 * time.Second

// forward waits for the VM to run and then for its port to answer, both within the one `wait`.
func (f *fake) forward(w http.ResponseWriter, r *http.Request) answer {
	port, badPort := strconv.ParseUint(r.URL.Query().Get("port"), 10, 16)
	seconds, badWait := strconv.ParseUint(cmp.Or(r.URL.Query().Get("wait"), "10"), 10, 16)
	if badPort != nil || badWait != nil || port == 0 {
		return answer{status: http.StatusBadRequest}
	}
	wait, cancel := context.WithTimeout(r.Context(), time.Duration(seconds)*time.Second)
	defer cancel()
	vm, fault := f.awaitRunning(wait, r.PathValue("name"))
	if vm == nil {
		return fault
	}
	// From here on, a VM that fails or is deleted looks like a closed port.
	worker := f.workers[vm.Worker]
	for ; wait.Err() == nil; pause(wait, tick) {
		if !worker.alive() {
			continue
		}
		if guest, err := f.hypervisor.dial(vm.LocalName, port); err == nil {
			f.setDate(w)
			worker.carry(w, r, guest)
			return streamed
		}
	}
	return answer{status: http.StatusInternalServerError}
}

func (f *fake) awaitRunning(wait context.Context, name string) (*vmRecord, answer) {
	for {
		vm, exists := f.record(name)
		switch {
		case !exists:
			return nil, notFound
		case vm.Status == failed:
			return nil, refusal(http.StatusExpectationFailed, "VM is in a terminal state '%s'", vm.Status)
		case vm.Status == running:
			return &vm, answer{}
		case !pause(wait, tick):
			return nil, refusal(http.StatusRequestTimeout, "VM is not running on '%s' worker", vm.Worker)
		}
	}
}

func (f *fake) record(name string) (record vmRecord, exists bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if vm := f.vms[name]; vm != nil {
		return vm.vmRecord, true
	}
	return record, false
}

// carry joins a caller's WebSocket to a guest, until either ends or the worker is killed.
func (w *fakeWorker) carry(response http.ResponseWriter, r *http.Request, guest net.Conn) {
	defer guest.Close()
	socket, err := websocket.Accept(response, r, nil)
	if err != nil {
		return
	}
	frames := websocket.MessageBinary
	if r.UserAgent() == "" {
		frames = websocket.MessageText
	}
	caller := websocket.NetConn(context.Background(), socket, frames)
	defer caller.Close()

	open, end := context.WithCancel(w.life)
	defer end()
	go func() {
		_, _ = io.Copy(whileAlive{guest, w}, caller)
		end()
	}()
	go func() {
		_, _ = io.Copy(whileAlive{caller, w}, guest)
		if !w.frozen.Load() {
			end()
		}
	}()
	for pause(open, pingEvery) {
		go func() { _ = socket.Ping(open) }() // a missed pong ends nothing
	}
}

// whileAlive loses what a dead or frozen worker would have carried.
type whileAlive struct {
	to     io.Writer
	worker *fakeWorker
}

func (a whileAlive) Write(data []byte) (int, error) {
	if !a.worker.alive() {
		return len(data), nil
	}
	return a.to.Write(data)
}
