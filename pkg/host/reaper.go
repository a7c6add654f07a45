package host

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/daemon"
	"tart-remote/pkg/lock"
	"tart-remote/pkg/wait"
)

// A leased VM must go even if its job is killed while the VM has no supervisor: before
// it runs, amid a snapshot, or after a crash. So it has a reaper, a detached process
// that starts before anything is made and is stopped after everything has gone.

// ReapCommand is the hidden command that calls RunReaper.
const ReapCommand = "reap"

const (
	reaperPoll      = time.Second
	reaperExitLimit = 5 * time.Second
)

// reaperClient starts and stops a VM's reaper. The caller holds the VM's lock.
type reaperClient interface {
	Start(ctx context.Context) error
	Stop(ctx context.Context)
}

type reaperProcess struct{ daemon.Daemon }

func (h *Host) reaperProcess(name api.Name) reaperClient {
	return reaperProcess{daemon.Daemon{
		Socket: h.store.VM(name).ReaperSocket, Log: h.store.ReaperLog(),
		Args: h.commandFor(ReapCommand, name),
	}}
}

func (r reaperProcess) Start(ctx context.Context) error {
	conn, err := r.Connect(ctx)
	if err != nil {
		return err
	}
	return conn.Close()
}

// Stop sends a byte, and waits for the process's exit to close the connection. A reaper
// that misses this ends by itself, as its VM has gone.
func (r reaperProcess) Stop(ctx context.Context) {
	defer daemon.Clear(r.Socket)
	conn, err := r.Dial(context.WithoutCancel(ctx))
	if err != nil {
		return
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(reaperExitLimit))
	_, _ = conn.Write([]byte{0})
	_, _ = io.Copy(io.Discard, conn)
}

// ownReaper is the reaper as its own process sees it.
type ownReaper func()

func (ownReaper) Start(context.Context) error { return nil }
func (stop ownReaper) Stop(context.Context)   { stop() }

// RunReaper is the body of a leased VM's reaper process.
func (h *Host) RunReaper(ctx context.Context, name api.Name) error {
	socket := h.store.VM(name).ReaperSocket
	listener, release, err := daemon.Listen(socket)
	if errors.Is(err, lock.ErrHeld) {
		return nil
	} else if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	stop := sync.OnceFunc(func() {
		_ = listener.Close() // nothing is being sent
		release()
		cancel()
	})
	defer stop()
	h.reaper = func(api.Name) reaperClient { return ownReaper(stop) }
	go func() {
		awaitByte(listener)
		stop()
	}()

	for pause := reaperPoll; wait.Sleep(ctx, pause) == nil; {
		if _, err := os.Stat(socket); err != nil { // someone has removed the state folder
			break
		}
		if !h.reapIfDue(ctx, name) {
			pause *= 2
		}
	}
	return nil
}

// awaitByte returns when a client has sent a byte, and leaves its connection open.
func awaitByte(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		if _, err := conn.Read(make([]byte, 1)); err == nil {
			return
		}
		_ = conn.Close() // it has only checked that the reaper runs
	}
}
