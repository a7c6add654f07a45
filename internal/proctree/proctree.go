// Package proctree ends a command together with all that it has started.
package proctree

import (
	"context"
	"maps"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"tart-remote/pkg/wait"
)

// Tree is a command's processes. It has no process group of its own: that would
// take it off the terminal, and would still miss a child such as timeout, which
// makes another. Any process but the command itself that has started its own session
// is a daemon, as our supervisors and links are, and is no part of the tree.
type Tree struct {
	command  int
	variable string
	members  map[int]bool
}

// process is a process that is not a zombie.
type process struct{ id, parent int }

// New follows the process with that id. variable is a NAME=VALUE that only it was
// given, by which the tree knows those of its processes whose parent has ended.
func New(id int, variable string) *Tree {
	return &Tree{command: id, variable: variable, members: map[int]bool{id: true}}
}

// Signal sends a signal to each of the tree's processes for which skip is false.
func (t *Tree) Signal(signal syscall.Signal, skip func(id int) bool) {
	t.refresh()
	// Parents first, so that a script does not go on to its next command.
	for _, id := range slices.Sorted(maps.Keys(t.members)) {
		if !skip(id) {
			_ = syscall.Kill(id, signal) // it may have ended
		}
	}
}

// End waits for the tree's processes to end, and after grace kills them.
func (t *Tree) End(grace time.Duration) {
	// One that belongs to another user, as under sudo, cannot be killed.
	ctx, cancel := context.WithTimeout(context.Background(), 2*grace)
	defer cancel()
	began := time.Now()
	_ = wait.Poll(ctx, 50*time.Millisecond, func() (bool, error) {
		if time.Since(began) < grace {
			t.refresh()
		} else {
			t.Signal(syscall.SIGKILL, func(int) bool { return false })
		}
		return len(t.members) == 0, nil
	})
}

// refresh drops the processes that have ended, and adds those that were started.
func (t *Tree) refresh() {
	ours, _ := unix.Getsid(0)
	children := map[int][]int{}
	var found []int
	for _, p := range processes() {
		if session, err := unix.Getsid(p.id); err != nil || session != ours && session != t.command || p.id == os.Getpid() {
			continue
		}
		children[p.parent] = append(children[p.parent], p.id)
		if t.members[p.id] || slices.Contains(environmentOf(p.id), t.variable) {
			found = append(found, p.id)
		}
	}
	clear(t.members)
	for i := 0; i < len(found); i++ {
		if id := found[i]; !t.members[id] {
			t.members[id], found = true, append(found, children[id]...)
		}
	}
}
