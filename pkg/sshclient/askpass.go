package sshclient

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"tart-remote/pkg/api"
)

// askpassScript answers only the ssh whose process id is LOGIN_PID, if that is
// set, since a jump host's ssh asks the same program. It opens the FIFO for
// writing too for a moment, or it could wait for a writer that has gone.
const askpassScript = `#!/bin/sh
case $1 in *[Pp]assword*) ;; *) exit 1 ;; esac
[ "${LOGIN_PID:-$PPID}" = "$PPID" ] || exit 1
fifo=${0%/*}/password
exec 3<>"$fifo" <"$fifo" 3<&-
IFS= read -r password && printf '%s\n' "$password"
`

// NewAskpass makes a program for SSH_ASKPASS that gives ssh a password. ssh closes
// inherited files, so the password waits in a FIFO, which keeps it off the disk,
// the command line and the environment. Call remove once the login has ended.
func NewAskpass(parentDir string, password api.Secret) (program string, remove func(), err error) {
	dir, err := os.MkdirTemp(parentDir, "tart-remote-")
	if err != nil {
		return "", nil, err
	}
	program, path := filepath.Join(dir, "askpass"), filepath.Join(dir, "password")
	var fifo *os.File
	if err = errors.Join(os.WriteFile(program, []byte(askpassScript), 0o700), unix.Mkfifo(path, 0o600)); err == nil {
		fifo, err = os.OpenFile(path, os.O_RDWR, 0)
	}
	if err == nil {
		// Once for the password method, and once for keyboard-interactive.
		_, err = fmt.Fprintf(fifo, "%[1]s\n%[1]s\n", string(password))
	}
	remove = func() { fifo.Close(); os.RemoveAll(dir) }
	if err != nil {
		remove()
		return "", nil, err
	}
	return program, remove, nil
}
