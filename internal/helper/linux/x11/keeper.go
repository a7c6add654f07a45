package x11

import (
	"context"
	"encoding/gob"
	"io"
	"os"
	"os/exec"
	"syscall"

	"github.com/jezek/xgb/xproto"

	"tart-remote/internal/helper/pace"
	"tart-remote/pkg/api"
)

// KeeperName is the name under which this program must run KeepSelection in place of the helper.
const KeeperName = "tart-remote-clipboard"

// keeper is a detached process that owns one selection, as xclip does, so that the contents outlast
// the helper. It takes the selection when its stdin ends, which also happens if the helper is killed.
type keeper struct {
	process *os.Process
	stdin   io.Closer
	// stdout gets a byte when the keeper is ready, and another when it has the selection.
	stdout io.ReadCloser
}

// keeperRequest is what a keeper reads from its stdin.
type keeperRequest struct {
	Display, Authority string
	Selection          xproto.Atom
	Formats            []format
}

func (d *Display) startKeeper(selection xproto.Atom, formats []format) (*keeper, error) {
	cmd := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{KeeperName, "helper"}, Dir: "/",
		Env: []string{"HOME=" + os.Getenv("HOME")}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, errKeeper(err)
	}
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, errKeeper(err)
	}
	go func() { _, _ = cmd.Process.Wait() }() // it only must not stay a zombie
	k := &keeper{cmd.Process, stdin, stdout}
	if err = gob.NewEncoder(stdin).Encode(keeperRequest{d.name, d.authority, selection, formats}); err == nil {
		_, err = stdout.Read(make([]byte, 1))
	}
	if err != nil {
		k.cancel()
		return nil, errKeeper(err)
	}
	return k, nil
}

func errKeeper(cause error) error {
	return api.Errorf(api.Failed, "the process that keeps the guest's clipboard failed: %w", cause)
}

// takeOver returns once the keeper owns the selection.
func (k *keeper) takeOver() error {
	defer k.stdout.Close()
	k.stdin.Close()
	if _, err := k.stdout.Read(make([]byte, 1)); err != nil {
		return errKeeper(err)
	}
	return nil
}

func (k *keeper) cancel() {
	_ = k.process.Kill() // it may have ended
	k.stdin.Close()
	k.stdout.Close()
}

// KeepSelection is the keeper's side. It returns when another program takes the selection.
func KeepSelection(ctx context.Context, in io.Reader, out io.Writer) error {
	var request keeperRequest
	if err := gob.NewDecoder(in).Decode(&request); err != nil {
		return err
	}
	d, err := connect(request.Display, request.Authority, (*Display).prepareClipboard)
	if err != nil {
		return err
	}
	defer d.Close()
	// The pipes fail only if the helper has died, and the selection needs an owner all the more.
	_, _ = out.Write([]byte{'\n'})
	_, _ = io.Copy(io.Discard, in)
	if err := d.own(request.Selection, request.Formats); err != nil {
		return err
	}
	_, _ = out.Write([]byte{'\n'})
	select {
	case <-d.clipboard.lost:
	case <-d.ended:
	case <-ctx.Done():
	}
	_, err = pace.Until(ctx, answerLimit, func() (bool, error) { return !d.clipboard.isSending(), nil })
	return err
}
