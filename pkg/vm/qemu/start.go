package qemu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/vm"
	"tart-remote/pkg/vm/qemu/qmp"
)

// Start boots the VM, unless it runs.
func (h *Hypervisor) Start(ctx context.Context, spec vm.Spec) error {
	m := h.machine(spec.Name)
	rec, err := m.read()
	if err != nil {
		return err
	}
	if m.running() {
		return m.control(ctx, func(context.Context, *qmp.Conn) error { return nil })
	}
	return m.boot(ctx, spec, rec, nil)
}

// boot starts QEMU, from saved memory if there is any. After a failure nothing
// of it runs.
func (m machine) boot(ctx context.Context, spec vm.Spec, rec record, memory *savedMemory) (err error) {
	if err := m.checkBoot(rec); err != nil {
		return err
	}
	if err := errors.Join(m.cleanUp(ctx), os.MkdirAll(filepath.Dir(m.sockets), 0o700)); err != nil {
		return err
	}
	process, exited, err := m.launch(spec, rec, memory.board())
	if err == nil {
		if err = m.setRunning(ctx, spec, rec, memory, exited); err != nil {
			_ = process.Kill() // it may have gone already
			<-exited
		}
	}
	if err != nil {
		return errors.Join(err, m.cleanUp(context.WithoutCancel(ctx)))
	}
	return nil
}

func (m machine) checkBoot(rec record) error {
	if len(m.controlSocket()) > maxSocketPath {
		return api.Errorf(api.Failed, "the path %s is too long for a socket", m.controlSocket()).WithFix("use a shorter TART_STATE_DIR")
	}
	if rec.ISO != "" && !exists(rec.ISO) {
		return api.Errorf(api.Failed, "the ISO %s is gone", rec.ISO).WithFix("put it back, or run: tart-remote eject --vm %s", m.name)
	}
	return rec.checkBase()
}

// launch starts QEMU, and swtpm if the VM has a TPM. The channel closes when
// QEMU ends.
func (m machine) launch(spec vm.Spec, rec record, board string) (*os.Process, <-chan struct{}, error) {
	log, err := os.OpenFile(spec.Log, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return nil, nil, err
	}
	defer log.Close()
	cmd, err := emulator(spec.Arch).command(context.Background(), m.arguments(spec.Settings, rec, board)...)
	if err != nil {
		return nil, nil, err
	}
	cmd.Dir = "/"
	endTPM := func() {}
	if spec.TPM {
		channel, tpm, err := startTPM(m.state(rec, tpmDir), log)
		if err != nil {
			return nil, nil, err
		}
		defer channel.Close()
		cmd.ExtraFiles = []*os.File{channel}
		endTPM = func() { _ = tpm.Signal(syscall.SIGTERM) } // usually it has gone already
	}
	exited, err := detach(cmd, log, endTPM)
	return cmd.Process, exited, err
}

// startTPM returns QEMU's end of swtpm's control channel. swtpm ends when that
// closes, but can miss it if QEMU fails as it starts, and must then be told.
func startTPM(state string, log *os.File) (*os.File, *os.Process, error) {
	if err := os.MkdirAll(state, 0o700); err != nil {
		return nil, nil, err
	}
	// swtpm has no escape for a comma in a path, so it runs in its folder.
	cmd, err := tpmTool().command(context.Background(), "socket", "--tpm2", "--terminate",
		"--tpmstate", "dir=.,mode=0600", "--ctrl", "type=unixio,clientfd="+tpmDescriptor)
	if err != nil {
		return nil, nil, err
	}
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, nil, err
	}
	defer theirs.Close()
	cmd.Dir, cmd.ExtraFiles = state, []*os.File{theirs}
	if _, err := detach(cmd, log, func() {}); err != nil {
		ours.Close()
		return nil, nil, err
	}
	return ours, cmd.Process, nil
}

func socketPair() (a, b *os.File, err error) {
	syscall.ForkLock.RLock() // macOS has no SOCK_CLOEXEC
	defer syscall.ForkLock.RUnlock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, fmt.Errorf("making the TPM's channel: %w", err)
	}
	syscall.CloseOnExec(pair[0])
	syscall.CloseOnExec(pair[1])
	return os.NewFile(uintptr(pair[0]), "tpm"), os.NewFile(uintptr(pair[1]), "tpm"), nil
}

// detach starts a command in a session of its own. When it has ended or
// failed to start, afterwards runs, and then the channel closes.
func detach(cmd *exec.Cmd, log *os.File, afterwards func()) (<-chan struct{}, error) {
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		afterwards()
		return nil, err
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the log says why
		afterwards()
		close(exited)
	}()
	return exited, nil
}

// setRunning waits for a new QEMU, loads its memory, and lets it run.
func (m machine) setRunning(ctx context.Context, spec vm.Spec, rec record, memory *savedMemory, exited <-chan struct{}) error {
	conn, err := m.awaitControl(ctx, exited)
	if err == nil {
		defer conn.Close()
		if memory != nil {
			err = monitorSnapshot(ctx, conn, "loadvm", rec.Tag)
		}
	}
	if err == nil {
		err = conn.Run(ctx, "cont", nil)
	}
	if errors.Is(err, qmp.ErrClosed) {
		select { // its last words come after its sockets close
		case <-exited:
		case <-time.After(controlLimit):
		}
		return whyStopped(spec)
	} else if err != nil {
		return withLog(err, spec.Log)
	}
	if memory == nil && strings.Contains(strings.ToLower(vm.LogTail(spec.Log, logLimit)), "falling back to tcg") {
		api.Logf(ctx, "this host has no hardware virtualisation for %s, so QEMU emulates it, which is slower", spec.Arch)
	}
	return nil
}

func (m machine) awaitControl(ctx context.Context, exited <-chan struct{}) (*qmp.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, controlLimit)
	defer cancel()
	for {
		conn, err := qmp.Dial(ctx, m.controlSocket())
		if dial, ok := errors.AsType[*net.OpError](err); !ok || dial.Op != "dial" || ctx.Err() != nil {
			return conn, err
		}
		select {
		case <-exited:
			return nil, qmp.ErrClosed
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// WhyStopped gives QEMU's own reason.
func (*Hypervisor) WhyStopped(spec vm.Spec) error { return whyStopped(spec) }

func whyStopped(spec vm.Spec) error {
	reason := cmp.Or(complaints(spec.Log), "it gave no reason, so the guest switched itself off or QEMU was killed")
	return api.Errorf(api.Failed, "QEMU stopped running %s: %s", spec.Name, reason)
}

// withLog adds the details that QEMU logs while it answers with only an errno.
func withLog(err error, log string) error {
	if logged := complaints(log); logged != "" {
		return api.Errorf(api.AsError(err).Kind, "%w\n%s", err, logged)
	}
	return err
}

const logLimit = 4096

// routine matches what QEMU logs on its way to an accelerator that works, and
// what swtpm logs when QEMU has gone.
var routine = regexp.MustCompile(`(?i)invalid accelerator|falling back to|failed to initialize (kvm|hvf)|KVM kernel module|: warning: |client disconnected`)

func complaints(log string) string {
	lines := slices.DeleteFunc(strings.Split(vm.LogTail(log, logLimit), "\n"), routine.MatchString)
	return strings.Join(lines, "\n")
}
