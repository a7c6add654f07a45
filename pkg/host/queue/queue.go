// Package queue hands out a host's slots, first come first served, with no
// server. A ticket is a locked file, so a waiter that dies leaves the queue.
package queue

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/lock"
)

// Queue is the line for one pool's slots.
type Queue struct {
	// Dir holds the tickets of every pool.
	Dir string
	backend.Pool
}

// mutexFile is locked by whoever reads or changes the tickets. Every release uses this name.
const mutexFile = "door"

// Ticket is a place in the line. Once admitted it holds a slot, until Leave.
type Ticket struct {
	queue Queue
	entry
	held *lock.Lock
}

// entry is a ticket as others see it: the file [POOL.]NUMBER.VM.
type entry struct {
	path   string
	number int
	vm     api.Name
	stage  stage
}

// stage is kept as the ticket's size, which can change even on a full disk.
type stage int64

const (
	waiting stage = iota
	admitted
	// retrying: the back end had no room although the count said it had.
	retrying
)

// Position is where a ticket stands in the line.
type Position struct {
	Admitted bool
	// Holders have the slots, and Ahead are the waiters that came earlier.
	Holders, Ahead []api.Name
}

// Join takes the last place.
func (q Queue) Join(ctx context.Context, vm api.Name) (*Ticket, error) {
	t := &Ticket{queue: q, entry: entry{vm: vm, number: 1}}
	return t, q.withEntries(ctx, func(entries []entry) (err error) {
		if len(entries) > 0 {
			t.number = entries[len(entries)-1].number + 1
		}
		t.path = filepath.Join(q.Dir, fmt.Sprintf("%s%012d.%s", q.prefix(), t.number, vm))
		t.held, err = lock.Try(t.path)
		return err
	})
}

// Try admits the ticket if there is a slot for it and for everyone ahead. A VM
// that runs already keeps its slot, which lets it restart without queueing.
func (t *Ticket) Try(ctx context.Context) (position Position, err error) {
	err = t.queue.withEntries(ctx, func(entries []entry) (err error) {
		// After the entries: a VM leaves the queue only once it runs.
		if position.Holders, err = t.queue.Running(ctx); err != nil {
			return err
		}
		blocked := false
		for _, e := range entries {
			earlier := e.number < t.number
			blocked = blocked || earlier && e.stage == retrying
			switch {
			case has(position.Holders, e.vm):
			case e.stage == admitted:
				position.Holders = append(position.Holders, e.vm)
			case earlier:
				position.Ahead = append(position.Ahead, e.vm)
			}
		}
		position.Admitted = has(position.Holders, t.vm) || !blocked && len(position.Holders)+len(position.Ahead) < t.queue.Slots
		if !position.Admitted || t.stage != waiting {
			return nil
		}
		return t.advance(admitted)
	})
	return position, err
}

// Retry notes that the back end had no room after all. Until this ticket
// leaves, no later one is admitted to take the slot that it waits for.
func (t *Ticket) Retry() error { return t.advance(retrying) }

func (t *Ticket) advance(to stage) error {
	t.stage = to
	return os.Truncate(t.path, int64(to))
}

// Leave gives the place up. It is safe to repeat.
func (t *Ticket) Leave() { t.held.Release() }

func (q Queue) prefix() string {
	if q.Name == "" {
		return ""
	}
	return q.Name + "."
}

// Tidy removes the tickets of processes that have died, in every pool.
func (q Queue) Tidy(ctx context.Context) error {
	return q.withEntries(ctx, func([]entry) error { return nil })
}

func has(names []api.Name, name api.Name) bool {
	return slices.ContainsFunc(names, func(other api.Name) bool { return other.Key() == name.Key() })
}

// withEntries calls use with the live tickets in order, while nobody can join or
// be admitted.
func (q Queue) withEntries(ctx context.Context, use func([]entry) error) error {
	mutex, err := lock.Wait(ctx, filepath.Join(q.Dir, mutexFile))
	if err != nil {
		return err
	}
	defer mutex.Release()
	files, err := os.ReadDir(q.Dir)
	if err != nil {
		return err
	}
	var entries []entry
	for _, file := range files {
		path := filepath.Join(q.Dir, file.Name())
		info, gone := file.Info()
		if gone != nil || file.Name() == mutexFile || !lock.Held(path) { // Held removes a file that nobody holds
			continue
		}
		ticket, inPool := strings.CutPrefix(file.Name(), q.prefix())
		digits, vm, _ := strings.Cut(ticket, ".")
		if number, err := strconv.Atoi(digits); inPool && err == nil {
			entries = append(entries, entry{path: path, number: number, vm: api.Name(vm), stage: stage(info.Size())})
		}
	}
	return use(entries)
}
