// Package lock is a file lock that leaves no file behind. The kernel releases it
// when its process dies, and children do not inherit it.
package lock

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"tart-remote/pkg/wait"
)

// ErrHeld means that someone else has the lock.
var ErrHeld = errors.New("the lock is held")

const retryEvery = 20 * time.Millisecond

// Lock is a held lock.
type Lock struct{ file *flock.Flock }

// Try takes the lock at path, or returns ErrHeld. It makes the folder if need be.
func Try(path string) (*Lock, error) { return try(path, (*flock.Flock).TryLock) }

func try(path string, take func(*flock.Flock) (bool, error)) (*Lock, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	for {
		file := flock.New(path)
		if locked, err := take(file); err != nil {
			return nil, err
		} else if !locked {
			return nil, ErrHeld
		}
		// The last holder may have removed the file between our open and our lock.
		ours, oursErr := file.Stat()
		current, currentErr := os.Stat(path)
		if oursErr == nil && currentErr == nil && os.SameFile(ours, current) {
			return &Lock{file}, nil
		}
		if err := errors.Join(oursErr, file.Unlock()); err != nil {
			return nil, err
		}
	}
}

// Wait takes the lock as soon as it is free.
func Wait(ctx context.Context, path string) (*Lock, error) {
	return waitFor(ctx, path, (*flock.Flock).TryLock)
}

// WaitShared is Wait for a lock that others may share.
func WaitShared(ctx context.Context, path string) (*Lock, error) {
	return waitFor(ctx, path, (*flock.Flock).TryRLock)
}

func waitFor(ctx context.Context, path string, take func(*flock.Flock) (bool, error)) (*Lock, error) {
	for {
		if l, err := try(path, take); !errors.Is(err, ErrHeld) {
			return l, err
		}
		if err := wait.Sleep(ctx, retryEvery); err != nil {
			return nil, err
		}
	}
}

// Held reports whether a live process has the lock, and clears away the file of
// a dead one.
func Held(path string) bool {
	if _, err := os.Stat(path); err != nil {
		return false
	}
	l, err := Try(path)
	if err == nil {
		l.Release()
	}
	return errors.Is(err, ErrHeld)
}

// Release gives the lock up. It is safe to repeat.
func (l *Lock) Release() {
	if l.file.Locked() {
		// An unlocked file that stays behind is harmless.
		_ = os.Remove(l.file.Path())
		_ = l.file.Unlock()
	} else if l.file.RLocked() {
		_ = l.file.Unlock()
		Held(l.file.Path()) // the last to leave removes the file
	}
}
